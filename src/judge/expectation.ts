import { describeAnswer, firstDifference, matches } from '../cases/answers.ts';
import { requestFaults } from '../jobs/server/rules/request-faults.ts';
import { dig, nestsDeeperThan, splitPath } from '../model/json.ts';
import type { Limits } from '../model/limits.ts';
import { describeReply, isThrottled, type View } from '../protocol/view.ts';
import type { Reporter } from './define.ts';
import type { Traffic } from './traffic.ts';

/** Why an exchange says nothing about conformance, if it does not. */
export function whyUnjudgeable(view: View, limits: Limits): string | undefined {
  const { exchange, frames } = view;
  if (isThrottled(view)) return `the server limits our requests (${describeReply(view)})`;
  // Text this short cannot nest that deep.
  if (frames.some(({ text, value }) => text.length > 2 * limits.nesting && nestsDeeperThan(value, limits.nesting))) {
    return `a reply nests deeper than the limit of ${limits.nesting} levels`;
  }
  if (
    ['timeout', 'unreachable', 'limit', 'interrupted', 'malformed'].includes(exchange.end) &&
    (exchange.end === 'limit' || !view.reply)
  ) {
    return `${exchange.end}: ${exchange.endDetail ?? 'no reply'}`;
  }
  return undefined;
}

/** Rules that say precisely what is wrong with a refusal whose code is right. */
const STATUS_RULES = ['meta.missing-status', 'version.unsupported-status', 'capability.missing-status'];

const DERIVED_RULES = /^(header\.|meta\.missing|version\.unsupported|tasks\.name-mismatch|policy\.(?!tasks|content))/;

/** Applies what the case demanded of an exchange, unless a rule has already said the same. */
export function judgeExpectation(
  view: View,
  twin: View | undefined,
  broken: ReadonlySet<string>,
  reporter: Reporter,
  traffic: Traffic,
): void {
  const { expect, case: caseName, label } = view.exchange;
  if (!expect || broken.has(expect.rule)) return;
  if (
    view.exchange.twin !== undefined &&
    !twin?.exchange.response?.clipped &&
    !(twin?.reply && 'result' in twin.reply)
  ) {
    reporter.stall(caseName, 'its well-formed twin was not served');
    return;
  }
  // These rules know every answer that such a request may get, and have judged it already.
  if (DERIVED_RULES.test(expect.rule) && requestFaults(view, traffic).length > 0 && expect.anyOf[0]?.error) return;
  const statusReported = STATUS_RULES.some((rule) => broken.has(rule));
  const answer = expect.anyOf.find((candidate) =>
    matches(statusReported ? { ...candidate, status: undefined } : candidate, view),
  );
  if (
    !answer &&
    (view.status === 401 || view.status === 403) &&
    view.exchange.twin === undefined &&
    !expect.rule.startsWith('auth.')
  ) {
    reporter.stall(
      caseName,
      `the server answered HTTP ${view.status}: give credentials that allow this request with -H`,
    );
    return;
  }
  reporter.on(view)(expect.rule, answer !== undefined && !answer.severity, () => {
    const wanted = expect.anyOf.filter(({ severity }) => !severity);
    const detail = {
      message: `the reply to ${view.method ?? 'the request'} is not an acceptable one`,
      subject: label === view.method ? undefined : label,
      severity: answer?.severity ?? expect.severity,
    };
    const [only, ...others] = wanted;
    const path = only?.body && others.length === 0 && view.reply && firstDifference(only.body, view.reply);
    if (path && matches({ ...only, body: {} }, view)) {
      return {
        ...detail,
        path,
        expected: JSON.stringify(dig(only.body, ...splitPath(path))),
        actual: dig(view.reply, ...splitPath(path)),
      };
    }
    const expected = wanted
      .map((candidate) => describeAnswer(candidate, view.http))
      .filter(Boolean)
      .join(', or ');
    return { ...detail, expected, actual: describeReply(view) };
  });
}
