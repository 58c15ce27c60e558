import type { Answer } from '../model/case.ts';
import { childPath, isObject, type Json, jsonText } from '../model/json.ts';
import { headerValue } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';
import { isToolError } from '../protocol/view.ts';
import { ANY, textMatches } from './wildcards.ts';

/**
 * The first place where `actual` lacks something that `wanted` holds. Arrays may not hold more.
 * Objects may, unless they have the member `"{{*}}": false`.
 */
export function firstDifference(wanted: Json | undefined, actual: Json | undefined, path = ''): string | undefined {
  if (typeof wanted === 'string') return textMatches(wanted, actual) ? undefined : path;
  if (typeof wanted !== 'object' || wanted === null) return wanted === actual ? undefined : path;
  const sameKind = Array.isArray(wanted) ? Array.isArray(actual) && actual.length === wanted.length : isObject(actual);
  if (!sameKind) return path;
  for (const [key, member] of Object.entries(wanted)) {
    if (key === ANY && member === false) {
      const extra = Object.keys(actual as object).find((name) => !Object.hasOwn(wanted, name));
      if (extra !== undefined) return childPath(path, extra);
      continue;
    }
    const inner = (actual as Record<string, Json>)[key];
    const found = firstDifference(member, inner, childPath(path, Array.isArray(wanted) ? Number(key) : key));
    if (found !== undefined) return found;
  }
  return undefined;
}

const REPLIES: Record<NonNullable<Answer['reply']>, [words: string, test: (view: View) => boolean]> = {
  result: ['a result', ({ reply }) => reply !== undefined && 'result' in reply],
  success: ['a result without isError', (view) => view.result !== undefined && !isToolError(view)],
  'tool-error': ['a result with isError', isToolError],
  'input-required': ['an input_required result', ({ result }) => result?.resultType === 'input_required'],
  refusal: ['any error', ({ error, status = 0 }) => error !== undefined || status >= 400],
  none: ['no JSON-RPC response', ({ reply, exchange }) => !reply && exchange.end !== 'reset'],
  stream: ['a stream', ({ sse, http, error, messages }) => (http ? sse : messages.length > 0) && !error],
  closed: ['a closed connection', ({ exchange }) => exchange.end === 'reset'],
  any: ['any JSON-RPC response', ({ reply }) => reply !== undefined],
};

function statusMatches(wanted: number | string, status: number | undefined): boolean {
  return typeof wanted === 'number' ? wanted === status : wanted[0] === String(status)[0];
}

export function eventsMatch(wanted: Json[], messages: Json[]): boolean {
  let next = 0;
  for (const message of messages)
    if (next < wanted.length && firstDifference(wanted[next], message) === undefined) next++;
  return next === wanted.length;
}

export function matches(answer: Answer, view: View): boolean {
  const { status, error, reply, body, headers, events } = answer;
  // A bare status describes an HTTP refusal, which no stdio reply can be.
  if (!view.http && [error, reply, body, events].every((part) => part === undefined)) return false;
  const headerMatches = ([name, wanted]: [string, string | boolean]): boolean => {
    const value = headerValue(view.exchange.response?.headers, name);
    return typeof wanted === 'boolean' ? wanted === (value !== undefined) : wanted === value;
  };
  return (
    (status === undefined || !view.http || [status].flat().some((wanted) => statusMatches(wanted, view.status))) &&
    (error === undefined ||
      (error === 'any' ? view.error !== undefined : [error].flat().includes(view.code as number))) &&
    (reply === undefined || REPLIES[reply][1](view)) &&
    (body === undefined || firstDifference(body, view.reply) === undefined) &&
    (!view.http || Object.entries(headers ?? {}).every(headerMatches)) &&
    (events === undefined || eventsMatch(events, view.messages))
  );
}

export function describeAnswer({ status, error, reply, body, headers, events }: Answer, http: boolean): string {
  return [
    http && status !== undefined && `HTTP ${[status].flat().join('/')}`,
    error !== undefined && (error === 'any' ? 'a JSON-RPC error' : `error ${[error].flat().join('/')}`),
    reply && REPLIES[reply][0],
    body && `a body holding ${jsonText(body)}`,
    http && headers && `headers ${jsonText(headers)}`,
    events && `the events ${jsonText(events)}`,
  ]
    .filter(Boolean)
    .join(' with ');
}
