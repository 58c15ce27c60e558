import { messageOf, TargetError, UsageError } from '../model/errors.ts';
import type { Redactor } from '../redact/index.ts';
import { redactorFor, type Secrets } from '../redact/secrets.ts';

let redactor = (): Redactor => redactorFor({ words: process.argv.slice(2) });

/** From now on, error messages hide these secrets. */
export function hideInErrors(known: Secrets | Redactor): void {
  redactor = () => ('learnText' in known ? known : redactorFor(known));
}

export function redactMessage(text: string): string {
  const current = redactor();
  current.learnText(text);
  return current.text(text);
}

export function describeFault(fault: unknown): string {
  const expected = fault instanceof UsageError || fault instanceof TargetError;
  if (expected) return redactMessage(`mcp-conform: ${fault.message}`);
  const stack = process.argv.includes('--verbose') && fault instanceof Error && fault.stack;
  return redactMessage(`mcp-conform failed: ${stack || `${messageOf(fault)}\nRun it with --verbose to see where.`}`);
}
