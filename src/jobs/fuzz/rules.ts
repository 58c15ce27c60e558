import type { JobRules, RuleSet } from '../../judge/define.ts';
import type { Traffic } from '../../judge/traffic.ts';
import { isSecondRun } from '../../model/eras.ts';
import { dig, objectsOf } from '../../model/json.ts';
import type { Recording } from '../../model/recording.ts';
import { isOperation, succeeded } from '../../protocol/outcome.ts';
import { type View, viewOf } from '../../protocol/view.ts';
import { handlerName } from '../server/handlers/fault.ts';
import { coverageRules } from '../server/rules/coverage.ts';
import { handlers, judgeHandlers } from '../server/rules/handlers.ts';
import { serverRules } from '../server/rules/index.ts';
import { CALLS_CASE } from './player.ts';

const SHOWN_NAMES = 8;

const fuzzedIn = ({ cases }: Recording) => cases.find(({ name }) => name === CALLS_CASE)?.observed?.fuzzed;
const isOfFailure = ({ exchange }: View): boolean => exchange.case.startsWith('fuzz-') && exchange.case !== CALLS_CASE;

/** A call from before fuzzing began that may have failed. Fuzzing made it again, and reports only what repeats, once. */
function isSuperseded(view: View, { recording, all }: Traffic): boolean {
  if (!isOperation(view) || view.exchange.case.startsWith('fuzz-')) return false;
  const name = handlerName(view);
  if (succeeded(view)) return all.some((other) => isOfFailure(other) && handlerName(other) === name);
  return objectsOf(dig(fuzzedIn(recording), 'tried')).some((tried) => tried.calls && tried.name === name);
}

/** The call after which a server that we cannot restart was gone. */
const isSuspect = ({ exchange, reply }: View): boolean => exchange.case === CALLS_CASE && !reply;

const fuzzing: RuleSet = {
  rules: handlers.rules,
  onlyRules(view, traffic) {
    if (!isOfFailure(view)) return isSuperseded(view, traffic) || isSuspect(view) ? [] : undefined;
    return view.exchange.expect ? [view.exchange.expect.rule] : [];
  },
  demand: (expect, view, traffic) => (isOfFailure(view) || isSuperseded(view, traffic) ? undefined : expect),
  traffic(traffic, reporter) {
    judgeHandlers(traffic, reporter, (view) => !isSuperseded(view, traffic));
    // Or a case whose calls were all made again would be listed as not tested.
    for (const view of traffic.views)
      if (view.reply && isSuperseded(view, traffic)) reporter.on(view)('handler.answers', true, '');
    const fuzzed = fuzzedIn(traffic.recording);
    if (!fuzzed) return;
    const tried = objectsOf(dig(fuzzed, 'tried'));
    const calls = tried.reduce((sum, one) => sum + Number(one.calls), 0);
    const left = tried.filter(({ finished }) => !finished).map(({ name }) => name);
    const more = left.length > SHOWN_NAMES ? ` and ${left.length - SHOWN_NAMES} more` : '';
    const era = isSecondRun(traffic.recording) ? ' in the legacy era' : '';
    const lines = [
      `Made ${calls} calls${era} with --seed ${dig(fuzzed, 'seed')}. The evidence holds a sample of them, and each failure.`,
      ...(left.length > 0
        ? [
            `It ended with systematic calls left for ${left.slice(0, SHOWN_NAMES).join(', ')}${more}; --time gives it longer.`,
          ]
        : []),
    ];
    reporter.derive('summary', { lines });
  },
};

/** What a server should do in the protocol is for `run` to say. */
const withoutWarnings = (set: RuleSet): RuleSet => ({
  ...set,
  rules: set.rules.map((rule) => (rule.severity === 'warning' ? { ...rule, soften: () => 'info' } : rule)),
});

export const jobRules: JobRules = {
  sets: [fuzzing, ...serverRules.filter((set) => set !== handlers).map(withoutWarnings), coverageRules],
  atRandom: true,
  verdict(recording, { verdict }) {
    const views = recording.exchanges
      .filter((exchange) => exchange.case === CALLS_CASE)
      .map((exchange) => viewOf(exchange, recording.exchanges));
    if (
      verdict !== 'pass' ||
      views.some((view) => isOperation(view) && (succeeded(view) || view.exchange.response?.clipped))
    )
      return {};
    return { verdict: 'inconclusive', reason: 'no call succeeded, so nothing was fuzzed' };
  },
};
