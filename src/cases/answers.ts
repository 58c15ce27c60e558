import type { Answer, Selector } from '../model/case.ts';
import { type Json, type JsonObject, jsonText } from '../model/json.ts';
import { headerValue } from '../protocol/headers.ts';
import { isToolError, type View } from '../protocol/view.ts';
import { type FailedCheck, failedChecks } from './checks.ts';
import { Comparison, type Difference } from './compare.ts';
import { isScalar, outcomeOf, pathText, selected } from './select.ts';
import { substituted } from './variables.ts';
import { NO_VALUE } from './wildcards.ts';

/** The path of the first place where `actual` lacks something that `wanted` holds. */
export function firstDifference(
  wanted: Json | undefined,
  actual: Json | undefined,
  ...start: string[]
): string | undefined {
  const [difference] = new Comparison().differences(wanted, actual, start);
  return difference && pathText(difference.path);
}

/** The values that an answer captures from a reply. One that is not there is undefined. */
export function capturedBy({ capture = {}, exact }: Pick<Answer, 'capture' | 'exact'>, view: View): JsonObject {
  const valueAt = (selector: Selector): Json | undefined => {
    const value = selected(view, selector);
    // What a recording captures is an id, and null is none.
    return exact && (!isScalar(value) || NO_VALUE.test(String(value))) ? undefined : value;
  };
  return Object.fromEntries(Object.entries(capture).map(([name, selector]) => [name, valueAt(selector)]));
}

/** A recorded answer names the values that it captures itself, which only the reply can fill in. */
export const boundTo = (answer: Answer, view: View): Answer =>
  answer.exact ? substituted(answer, capturedBy(answer, view)) : answer;

/** Where the reply differs from the `body` of a bound answer. */
export function bodyDifferences(answer: Answer, view: View): Generator<Difference> {
  return new Comparison(answer).differences(answer.body, answer.body && (answer.exact ? outcomeOf(view) : view.reply));
}

export const checksFailedBy = ({ checks }: Answer, view: View): FailedCheck[] =>
  checks ? failedChecks(checks, { ...view.reply, ...outcomeOf(view) }) : [];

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
  for (const message of messages) if (next < wanted.length && new Comparison().agree(wanted[next], message)) next++;
  return next === wanted.length;
}

export function matches(stated: Answer, view: View): boolean {
  const answer = boundTo(stated, view);
  const { status, error, reply, body, headers, events, checks, capture } = answer;
  // A bare status describes an HTTP refusal, which no stdio reply can be.
  if (!view.http && [error, reply, body, events].every((part) => part === undefined) && !checks) {
    if (!capture || status !== undefined) return false;
  }
  const headerMatches = ([name, wanted]: [string, string | boolean]): boolean => {
    const value = headerValue(view.exchange.response?.headers, name);
    return typeof wanted === 'boolean' ? wanted === (value !== undefined) : wanted === value;
  };
  return (
    (status === undefined || !view.http || [status].flat().some((wanted) => statusMatches(wanted, view.status))) &&
    (error === undefined ||
      (error === 'any' ? view.error !== undefined : [error].flat().includes(view.code as number))) &&
    (reply === undefined || REPLIES[reply][1](view)) &&
    Boolean(bodyDifferences(answer, view).next().done) &&
    (!view.http || Object.entries(headers ?? {}).every(headerMatches)) &&
    (events === undefined || eventsMatch(events, view.messages)) &&
    !Object.values(capturedBy(answer, view)).includes(undefined) &&
    checksFailedBy(answer, view).length === 0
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
