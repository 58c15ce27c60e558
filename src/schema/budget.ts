import { type Context, createContext, Script } from 'node:vm';

let runner: { script: Script; context: Context } | undefined;

/** Bounds the search for values that fit a target's schema. It reads the clock, so no judgement may use it. */
export function withinBudget<T>(budgetMs: number, work: () => T): { value: T } | { reason: string } {
  runner ??= { script: new Script('work()'), context: createContext() };
  runner.context.work = work;
  try {
    return { value: runner.script.runInContext(runner.context, { timeout: Math.max(1, Math.ceil(budgetMs)) }) as T };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      return { reason: `the search took more than ${budgetMs} ms (limits.schemaMs)` };
    if (error instanceof RangeError) return { reason: 'the schema nests or refers to itself too deeply' };
    if (error instanceof SyntaxError) return { reason: 'a pattern is not a JavaScript regular expression' };
    // The validator's own message would quote the schema.
    return { reason: 'the validator does not support this schema' };
  } finally {
    runner.context.work = undefined;
  }
}
