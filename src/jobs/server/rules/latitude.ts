import { matches } from '../../../cases/answers.ts';
import type { RuleSet } from '../../../judge/define.ts';
import { mayPassForLegacy, requestFaults } from './request-faults.ts';

// Where the rules and the cases must hold back, since the request leaves a server more than one right answer.

/** Rules that say precisely what is wrong with a refusal whose code is right. */
const STATUS_RULES = ['meta.missing-status', 'version.unsupported-status', 'capability.missing-status'];
/** Rules that `refusal.ts` judges from the request alone, knowing every answer that it may get. */
const DERIVED_RULES = /^(header\.|meta\.missing|version\.unsupported|tasks\.name-mismatch|policy\.(?!tasks|content))/;

export const latitude: RuleSet = {
  rules: [],
  onlyRules(view, traffic) {
    if (mayPassForLegacy(view, traffic)) return [];
    // A result for a version that the server lacks is in no known revision, so only the failure to refuse is judged.
    const broken = view.result ? requestFaults(view, traffic).flatMap(({ rule }) => rule ?? []) : [];
    return broken.includes('version.unsupported-error') ? broken : undefined;
  },
  demand(expect, view, traffic, reporter) {
    const { exchange, status } = view;
    if (DERIVED_RULES.test(expect.rule) && requestFaults(view, traffic).length > 0 && expect.anyOf[0]?.error)
      return undefined;
    const statusReported = STATUS_RULES.some((rule) => reporter.reported(view, rule));
    const anyOf = statusReported ? expect.anyOf.map((answer) => ({ ...answer, status: undefined })) : expect.anyOf;
    const lacksAccess = (status === 401 || status === 403) && exchange.twin === undefined;
    if (!lacksAccess || expect.rule.startsWith('auth.') || anyOf.some((answer) => matches(answer, view)))
      return { ...expect, anyOf };
    reporter.stall(
      exchange.case,
      `the server answered HTTP ${status}: give credentials that allow this request with -H`,
    );
    return undefined;
  },
};
