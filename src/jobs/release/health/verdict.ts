import { isFailure } from '../../../judge/verdict.ts';
import { doubtsAmong } from '../../../judge/views.ts';
import type { CaseResult, Finding, Judgement } from '../../../model/evidence.ts';
import type { Json } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { viewOf } from '../../../protocol/view.ts';
import { whyNotFresh } from '../time.ts';
import type { Declared } from './declare.ts';
import type { Figures } from './figures.ts';
import { callsAmong, measure, SAMPLE_CASE, samplesAmong, succeeded, WINDOW_CASE } from './samples.ts';
import { summarise } from './summary.ts';
import {
  type Bounds,
  type Comparison,
  compareResources,
  compareTraffic,
  compareWithAdmitted,
  errorRateOf,
  type Health,
  inOneLine,
  labelled,
} from './window.ts';

const FIGURES_MAX_AGE = '1h';
const NO_SUCCESS =
  'tools were called and none succeeded: read their errors, or give tools.<name>.arguments in the config';

const isSample = (name: string): boolean => name.startsWith(SAMPLE_CASE);

function compareMonitoring({ traffic, from, to }: Figures, bounds: Bounds): Comparison[] {
  if (!traffic) return [];
  const seen = { latencyMs: {}, ...traffic, durationMs: Date.parse(to) - Date.parse(from) };
  return labelled('in monitoring', compareTraffic(seen, { ...bounds, maxFirstEvent: undefined }));
}

function compare(health: Health, { bounds, figures, admitted }: Declared): Comparison[] {
  const regression = admitted ? compareWithAdmitted(health, admitted.health, bounds, admitted.maxRegression) : [];
  return [
    ...compareTraffic(health, bounds),
    ...(figures ? compareMonitoring(figures, bounds) : []),
    ...compareResources(health, bounds),
    ...labelled('against the admitted build', regression),
  ];
}

function findingOf({ rule, figure, seen, bound }: Comparison): Finding {
  const message = 'a figure is outside the declared window';
  return { rule, severity: 'policy', case: WINDOW_CASE, message, subject: figure, expected: bound, actual: seen };
}

/** The window decides: samples may fail as long as its error rate allows. */
export function judgeWindow(recording: Recording, usual: Judgement): Partial<Judgement> {
  const { era, exchanges, settings, incomplete, startedAt } = recording;
  if (!era?.chosen) return {};
  const declared = recording.input?.window as Declared;
  // `verify` may hand back findings that have been through here before.
  const found = usual.findings
    .filter((finding) => finding.case !== WINDOW_CASE)
    .map(({ anticipated: _, ...finding }): Finding => finding);
  const faults = found.filter((finding) => isSample(finding.case) && isFailure(finding, settings));
  const taken = samplesAmong(exchanges.map((exchange) => viewOf(exchange, exchanges)));
  const doubts = doubtsAmong(taken, recording);
  const samples = taken.filter((view) => !doubts.has(view));
  const counted = new Set(samples.map(({ exchange }) => exchange.case));
  const unjudged = usual.results.filter(({ name, outcome }) => counted.has(name) && outcome === 'could-not-run');
  const failed = new Set([...faults.map((finding) => finding.case), ...unjudged.map(({ name }) => name)]);

  const stale =
    declared.figures && whyNotFresh(Date.parse(declared.figures.to), Date.parse(startedAt), FIGURES_MAX_AGE);
  const figures = stale ? undefined : declared.figures;
  const traffic = measure(samples, failed);
  const health: Health = { ...traffic, errorRate: errorRateOf(traffic), resources: figures?.resources };
  const comparisons = compare(health, { ...declared, figures });
  const breaches = comparisons.filter(({ holds }) => holds === false);

  const opening = usual.results.filter(({ name }) => !isSample(name));
  const stuck = opening.find(({ outcome }) => outcome === 'could-not-run' || outcome === 'harness-error');
  const gap = comparisons.find(({ holds }) => holds === undefined);
  const calls = callsAmong(samples);
  const reason =
    incomplete ??
    [...doubts.values()][0] ??
    (stuck && `${stuck.name} could not run: ${stuck.reason}`) ??
    (stale && `the end of the monitoring figures ${stale}`) ??
    (gap && inOneLine(gap)) ??
    (calls.length > 0 && !calls.some(succeeded) ? NO_SUCCESS : undefined);
  const fails = breaches.length > 0 || found.some((finding) => !isSample(finding.case) && isFailure(finding, settings));
  const verdict = fails ? 'fail' : reason ? 'inconclusive' : 'pass';

  const resultOf = (result: CaseResult): CaseResult => {
    const { name } = result;
    if (failed.has(name) && !fails) return { name, outcome: 'warned', reason: 'it failed, within the error rate' };
    if (name !== WINDOW_CASE) return result;
    if (breaches.length > 0) return { name, outcome: 'failed' };
    return reason ? { name, outcome: 'could-not-run', reason } : { name, outcome: 'passed' };
  };
  const tolerated = new Set(fails ? [] : faults);
  const judged = comparisons.filter(({ holds }) => holds !== undefined).map(({ rule }) => rule);
  const summary = summarise({ health, comparisons, samples, failed, faults, declared });
  return {
    verdict,
    reason: fails ? undefined : reason,
    findings: [
      ...breaches.map(findingOf),
      ...found.map((finding): Finding => (tolerated.has(finding) ? { ...finding, anticipated: true } : finding)),
    ],
    results: usual.results.map(resultOf),
    exercised: [...new Set([...usual.exercised, ...judged])].sort(),
    derived: { ...usual.derived, health, summary: summary as Json },
  };
}
