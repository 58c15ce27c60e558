import type { RecordedStep } from '../model/case.ts';
import { dig, isObject, type Json, type JsonObject, type JsonPath, jsonText, objectsOf } from '../model/json.ts';
import { isResponse, type View } from '../protocol/view.ts';
import { type Variable, withVariables } from './captures.ts';
import type { Comparison } from './compare.ts';
import { changedWords } from './marks.ts';
import { isEnvelope, responseOf } from './recorded.ts';
import { opened, withSpans } from './select.ts';

/** One value in each of its forms. */
interface Forms {
  /** As the file has it, and with its variables filled in. */
  written: Json | undefined;
  expected: Json | undefined;
  /** As it came, and redacted. */
  actual: Json | undefined;
  stored: Json | undefined;
}

/** The new text, with a variable wherever a word changed just as that variable did, whatever the words around it. */
function inStep({ expected, stored }: Forms, variables: Variable[]): Json | undefined {
  if (typeof expected !== 'string' || typeof stored !== 'string') return stored;
  return withSpans(stored, changedWords(stored, expected) ?? [], ({ text, other }) => {
    const variable = variables.find(({ value, recorded }) => String(value) === text && String(recorded) === other);
    return variable && text !== stored ? `{{${variable.name}}}` : text;
  });
}

/** The value to write: the new one where they differ, and the written one wherever it still holds. */
export function accepted(
  forms: Forms,
  comparison: Comparison,
  variables: Variable[],
  path: JsonPath = [],
): Json | undefined {
  const { written, expected, actual, stored } = forms;
  if (comparison.agree(expected, actual, path)) return written;
  const inner = (old: string | number | undefined, fresh: string | number) => {
    const [before, after] = [
      (value: unknown) => (old === undefined ? undefined : dig(value, old)),
      (value: unknown) => dig(value, fresh),
    ];
    const members = {
      written: before(written),
      expected: before(expected),
      actual: after(actual),
      stored: after(stored),
    };
    return accepted(members, comparison, variables, [...path, old ?? fresh]);
  };
  if (isObject(expected) && isObject(actual) && isObject(stored)) {
    const keys = new Set([...Object.keys(expected), ...Object.keys(stored)]);
    return Object.fromEntries(
      [...keys].map((key) => [key, inner(key, key)]).filter(([, value]) => value !== undefined),
    );
  }
  if (Array.isArray(expected) && Array.isArray(actual) && Array.isArray(stored)) {
    const pairs = comparison.pairs(expected, actual, path).filter(([, fresh]) => fresh !== undefined) as [
      number | undefined,
      number,
    ][];
    if (!comparison.isUnordered(path)) pairs.sort(([, one], [, other]) => one - other);
    return pairs.map(([old, fresh]) => inner(old, fresh) as Json);
  }
  const [before, after] = [opened(expected), opened(stored)];
  if (typeof stored !== 'string' || after === stored || before === expected)
    return withVariables(inStep(forms, variables), variables, path);
  const inText = accepted(
    { written: before, expected: before, actual: opened(actual), stored: after },
    comparison,
    [],
    path,
  );
  return withVariables(jsonText(inText, /\n( +)/.exec(stored)?.[1]?.length), variables, path);
}

/** The step with this outcome in place of its own. `view` is the redacted exchange that had it. */
export function withOutcome(
  step: RecordedStep,
  old: View,
  { progress, ...outcome }: JsonObject,
  view: View,
): RecordedStep {
  const reply = view.reply && {
    ...old.reply,
    jsonrpc: '2.0',
    id: old.id ?? null,
    result: undefined,
    error: undefined,
    ...outcome,
  };
  const notifications = objectsOf(progress).map((params) => ({
    jsonrpc: '2.0',
    method: 'notifications/progress',
    params: { ...params, progressToken: old.meta.progressToken },
  }));
  const reframed = old.http && view.http && (old.status !== view.status || (!old.sse && notifications.length > 0));
  const base = reframed ? { ...step, ...responseOf(view.exchange) } : step;
  if (!reply) return base;
  if (!base.responseEvents && notifications.length === 0) return { ...base, responseBody: reply };
  // Each message takes the place of the one that it replaces, so that an event keeps its id.
  const events = (reframed ? [] : (base.responseEvents ?? [])).flatMap((event): Json[] => {
    const message = isEnvelope(event) ? event.data : event;
    const replaced = (fresh: Json | undefined) =>
      fresh ? [isEnvelope(event) ? { ...event, data: fresh } : fresh] : [];
    if (isResponse(message)) return [...notifications.splice(0), ...replaced(reply)];
    return dig(message, 'method') === 'notifications/progress' ? replaced(notifications.shift()) : [event];
  });
  const hasReply = !reframed && base.responseEvents && old.reply;
  return { ...base, responseBody: undefined, responseEvents: hasReply ? events : [...events, ...notifications, reply] };
}
