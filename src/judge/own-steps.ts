import { bodyDifferences, boundTo, capturedBy, checksFailedBy, describeAnswer, matches } from '../cases/answers.ts';
import { Comparison } from '../cases/compare.ts';
import { brief, diffLines, focused, sidesOf, withoutEchoes } from '../cases/diff.ts';
import { pathText, spelledOut } from '../cases/select.ts';
import type { Answer } from '../model/case.ts';
import { EXPECTATION_RULE } from '../model/evidence.ts';
import { dig, type Json, jsonText, objectsOf, splitPath } from '../model/json.ts';
import type { Expectation } from '../model/recording.ts';
import { describeReply, isToolError, type View } from '../protocol/view.ts';
import type { Detail, Reporter } from './define.ts';
import type { Traffic } from './traffic.ts';

// How a reply differs from what one of the user's steps expects.

const MOST_LINES = 60;
const SAID_LENGTH = 300;

/** The server's own words for a refusal. */
function errorText(view: View): string | undefined {
  const blocks = isToolError(view) ? objectsOf(view.result?.content).map(({ text }) => text) : [];
  const bare = !view.reply && (view.status ?? 0) >= 400 ? view.frames[0]?.text : undefined;
  const text = [view.error?.message, ...blocks, bare].find((candidate) => typeof candidate === 'string');
  return text?.slice(0, SAID_LENGTH).toWellFormed();
}

function inBody(answer: Answer, view: View): Detail | undefined {
  const differences = withoutEchoes([...bodyDifferences(answer, view)]);
  const [first] = differences;
  if (!first) return undefined;
  const comparison = new Comparison(answer);
  const lines = differences.slice(0, MOST_LINES).flatMap((difference) => diffLines(difference, comparison));
  const [wanted, found] = sidesOf(first, comparison);
  const texts = typeof wanted === 'string' && typeof found === 'string' ? focused(wanted, found) : undefined;
  const more = lines.length > MOST_LINES ? [`and more: ${differences.length} values differ in all`] : [];
  return {
    message: answer.exact ? 'the answer is not the recorded one' : 'the answer is not the expected one',
    path: pathText(first.path),
    expected: texts ? jsonText(texts[0]) : brief(wanted),
    actual: texts ? texts[1] : found,
    diff: [...lines.slice(0, MOST_LINES), ...more],
  };
}

function inChecks(answer: Answer, view: View): Detail | undefined {
  const failed = checksFailedBy(answer, view);
  const [first] = failed;
  if (!first) return undefined;
  const diff = failed.flatMap(({ path, schema, actual }) => [
    pathText(path),
    `- a value that fits ${schema}`,
    `+ ${brief(actual)}`,
  ]);
  return { message: 'a check fails', path: pathText(first.path), expected: first.schema, actual: first.actual, diff };
}

function inCaptures(answer: Answer, view: View): Detail | undefined {
  const [name] = Object.entries(capturedBy(answer, view)).find(([, value]) => value === undefined) ?? [];
  if (name === undefined) return undefined;
  const { path, part, pattern } = spelledOut(dig(answer.capture, name) as string);
  return {
    message: 'a capture finds nothing, so no later step was sent',
    path,
    expected: `${part ?? pattern ?? 'a value'} to capture as ${name}`,
    actual: dig(view.reply, ...splitPath(path)) as Json | undefined,
  };
}

export function describeFailure({ anyOf, place, doubt }: Expectation, view: View): Detail {
  const wanted = anyOf.filter(({ severity }) => !severity).map((answer) => boundTo(answer, view));
  const nearest = wanted.find(({ body, checks, capture, ...outer }) =>
    matches({ ...outer, exact: undefined, body: body && {}, checks: checks && {}, capture: capture && {} }, view),
  );
  const [checks, captures, body] = [inChecks, inCaptures, inBody].map((part) => nearest && part(nearest, view));
  const expected = wanted.map((answer) =>
    describeAnswer(answer.exact ? { ...answer, body: undefined } : answer, view.http),
  );
  const detail = captures ??
    checks ??
    body ?? {
      message: `the reply to ${view.method ?? 'the request'} is not an acceptable one`,
      expected: expected.filter(Boolean).join(', or '),
      actual: describeReply(view),
    };
  if (checks && body && !captures) detail.diff = [...(checks.diff ?? []), ...(body.diff ?? [])];
  const acceptable = (anyOf[0]?.exact && !captures && !checks) || undefined;
  return { ...detail, acceptable, place, said: errorText(view), ...(doubt && { fix: `Note that ${doubt}.` }) };
}

export const wantsSuccess = ({ reply, body }: Answer): boolean =>
  reply === 'result' && dig(body, 'result', 'isError') !== true;

/** Replay notes each step that wants a result from a tool which the server does not list. */
export function judgeUnlisted(traffic: Traffic, reporter: Reporter): void {
  for (const [caseName, steps] of traffic.observations('unlisted')) {
    for (const { name, place } of objectsOf(steps)) {
      reporter.on(caseName)(EXPECTATION_RULE, false, {
        message: 'the case expects a result from a tool that is no longer listed',
        subject: String(name),
        place: String(place),
        fix: 'List the tool again, or remove the step.',
      });
    }
  }
}
