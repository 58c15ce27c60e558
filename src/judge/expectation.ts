import { describeAnswer, firstDifference, matches } from '../cases/answers.ts';
import { wasRefused } from '../cases/callers.ts';
import { EXPECTATION_RULE, FINDINGS_RULE } from '../model/evidence.ts';
import { dig, jsonText, splitPath } from '../model/json.ts';
import type { Expectation } from '../model/recording.ts';
import { describeReply, type View } from '../protocol/view.ts';
import type { Reporter, RuleSet } from './define.ts';
import { defineRules, must } from './define.ts';
import type { Ledger } from './ledger.ts';
import { describeFailure, judgeUnlisted, wantsSuccess } from './own-steps.ts';
import type { Traffic } from './traffic.ts';

/** A case's own rules, for an expectation that names none and for the findings that a transcript lists. */
export const caseRules: RuleSet = {
  rules: defineRules(
    { era: 'both' },
    {
      [EXPECTATION_RULE]: must(
        'docs/transcripts.md',
        'A case that names no rule gets the answer it expects.',
        'Fix the server, or update the case.',
        { needs: 'a case of your own' },
      ),
      [FINDINGS_RULE]: must(
        'docs/transcripts.md',
        'A recorded transcript yields every finding it lists.',
        'Correct its findings list.',
        { needs: 'a recorded transcript' },
      ),
    },
  ),
};

/** Applies what each case demanded of its exchanges, unless a rule has already said the same. */
export function judgeExpectations(sets: RuleSet[], traffic: Traffic, reporter: Ledger): void {
  const own = new Set(traffic.cases.flatMap(({ name, own }) => (own ? [name] : [])));
  const byId = new Map(traffic.all.map((view) => [view.exchange.id, view]));
  const wasServed = (view?: View) => view?.exchange.response?.clipped || (view?.reply && 'result' in view.reply);
  judgeUnlisted(traffic, reporter);
  for (const view of traffic.views) {
    let { expect, twin, retried } = view.exchange;
    if (!expect || retried || reporter.reported(view, expect.rule)) continue;
    // What a user's case expects binds even where the rule that it names does not.
    if (own.has(view.exchange.case) && !reporter.isInForce(expect.rule, view))
      expect = { ...expect, rule: EXPECTATION_RULE };
    if (twin !== undefined && !wasServed(byId.get(twin))) {
      reporter.stall(view.exchange.case, 'its well-formed twin was not served');
      continue;
    }
    // In reverse, so that an answer which a job adds, such as a proxy's bare 4xx, is there when the server's sets look.
    for (const { demand } of sets.toReversed()) if (expect && demand) expect = demand(expect, view, traffic, reporter);
    if (expect) judgeExpectation(expect, view, reporter);
  }
}

function judgeExpectation(expect: Expectation, view: View, reporter: Reporter): void {
  const { label } = view.exchange;
  const answer = expect.anyOf.find((candidate) => matches(candidate, view));
  if (!answer && expect.doubt && wasRefused(view) && expect.anyOf.every(wantsSuccess)) {
    reporter.stall(view.exchange.case, `${expect.place}, ${label}, was refused, but ${expect.doubt}`);
    return;
  }
  reporter.on(view)(expect.rule, answer !== undefined && !answer.severity, () => {
    const wanted = expect.anyOf.filter(({ severity }) => !severity);
    const detail = {
      message: `the reply to ${view.method ?? 'the request'} is not an acceptable one`,
      subject: label === view.method ? undefined : label,
      severity: answer?.severity ?? expect.severity,
    };
    if (expect.place) return { ...detail, subject: label, ...describeFailure(expect, view) };
    const [only, ...others] = wanted;
    const path = only?.body && others.length === 0 && view.reply && firstDifference(only.body, view.reply);
    if (path && matches({ ...only, body: {} }, view)) {
      return {
        ...detail,
        path,
        expected: jsonText(dig(only.body, ...splitPath(path))),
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
