import type { Selector } from '../../model/case.ts';
import { type JsonObject, jsonText, mapScalars } from '../../model/json.ts';
import { yamlText } from '../../yaml/write.ts';
import { messageOf } from '../server/handlers/follow-ups.ts';
import { withValue } from '../server/handlers/places.ts';
import type { Failure } from './failures.ts';
import type { Step } from './steps.ts';

/** Braces in a case start a variable, unless a backslash is before them. */
const literally = <T>(value: T): T =>
  mapScalars(value, (scalar) =>
    typeof scalar === 'string' ? scalar.replace(/\{\{\s*[\w.[\]-]+\s*\}\}/g, '\\$&') : scalar,
  );

/** A failure as a case that `run --cases` replays. `hide` removes secrets. */
export function caseText(
  { name, era, rule, message, steps, blamed }: Failure,
  hide: (value: JsonObject) => JsonObject,
): string {
  const captures = new Map<number, Record<string, Selector>>();
  const variables = new Map<string, string>();
  const requestOf = ({ subject, values, links = [] }: Step) => {
    if (!subject) return { method: era === 'modern' ? 'server/discover' : 'ping' };
    let filled = literally(values);
    for (const { path, from, source } of links) {
      if (!('capture' in source) || !steps.some(({ id }) => id === from)) continue;
      const key = jsonText([from, source]);
      const variable = variables.get(key) ?? `created${variables.size || ''}`;
      variables.set(key, variable);
      captures.set(from, { ...captures.get(from), [variable]: source.capture });
      filled = withValue(filled, path, `{{${variable}}}`) as JsonObject;
    }
    const request = messageOf(subject.operation, filled);
    // Expanding a template escapes the braces of a variable.
    if (typeof request.params.uri === 'string')
      request.params.uri = request.params.uri.replace(/%7B%7B(created\d*)%7D%7D/g, '{{$1}}');
    return hide(request);
  };
  const requests = steps.map(requestOf);
  const written = steps.map(({ id, subject, overlaps, delayMs }, index) => ({
    request: requests[index],
    label: subject?.operation.method === 'resources/read' ? subject.operation.name : undefined,
    overlaps: index > 0 ? overlaps : undefined,
    delayMs,
    capture: captures.get(id),
    ...(id === blamed && { rule, expect: { reply: 'any' } }),
  }));
  const content = {
    name,
    description: message,
    era: 'both',
    ...(written.length > 1 ? { steps: written } : written[0]),
  };
  if (steps.some(({ subject }) => !subject)) content.era = era;
  return yamlText(content);
}

/** The calls of a failure on one line, in printable ASCII. */
export function inBrief({ steps }: Failure, hide: (value: JsonObject) => JsonObject): string {
  const calls = steps.flatMap(({ subject, values }) =>
    subject ? [{ name: subject.operation.name, arguments: values }] : [],
  );
  const texts = calls
    .map(hide)
    .map(({ name, arguments: values }) => (calls.length > 2 || !values ? name : `${name} ${jsonText(values)}`));
  return texts
    .join(', ')
    .slice(0, 200)
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
