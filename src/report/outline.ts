import { verdictAfterBaseline } from '../evidence/after-baseline.ts';
import { isFailure } from '../judge/verdict.ts';
import { groupBy } from '../model/collections.ts';
import type { BaselineEntry, CaseResult, Evidence, Finding, Outcome, Summary, Verdict } from '../model/evidence.ts';
import { eraNames, erasLine } from './eras.ts';
import { acceptCommand, countedResults } from './own-cases.ts';
import type { Presentation } from './presentation.ts';
import { coverageLines } from './tool-coverage.ts';

/** What a finding means for the run, gravest first. */
export const BEARINGS = {
  failure: 'Failure',
  known: 'Known',
  warning: 'Warning',
  info: 'Note',
  anticipated: 'Expected',
};
export type Bearing = keyof typeof BEARINGS;

export const OUTCOMES: Record<Outcome, string> = {
  failed: 'failed',
  'could-not-run': 'could not run',
  'harness-error': 'hit a fault of ours',
  warned: 'warned',
  passed: 'passed',
  'not-applicable': 'not applicable',
};

export interface Entry extends Finding {
  bearing: Bearing;
  /** Why, and for how long, the baseline excuses it. */
  excuse?: string;
  /** The command that accepts a changed answer. */
  accept?: string;
}

export type Field = [label: string, text: string];

/** What every format says, so that they cannot disagree. */
export interface Outline extends Presentation {
  evidence: Evidence;
  summary: Summary;
  /** The verdict after the baseline. */
  afterBaseline: Verdict;
  /** The recorded verdict in a word, or the job's own word for it. */
  headline: string;
  /** What the baseline makes of the verdict, when that is something else. */
  qualifier?: string;
  /** Why the run has no verdict, or did not reach its end. */
  unfinished?: string;
  /** Gravest first. */
  entries: Entry[];
  /** Baseline entries that fail the job or no longer excuse anything. */
  outdated: { name: string; problem: string }[];
}

const VERDICTS = { pass: 'Pass', fail: 'Fail', inconclusive: 'No verdict' };
const QUALIFIERS = {
  pass: 'Every failure is known to the baseline, so the job passes.',
  fail: 'The baseline is out of date, so the job fails.',
  inconclusive: 'Every failure is known to the baseline, but the run is unfinished.',
};

export const stated = (fields: [string, string | undefined][]): Field[] =>
  fields.filter((field): field is Field => field[1] !== undefined && field[1] !== '');

function entriesOf(evidence: Evidence): Entry[] {
  const { findings, settings, baseline } = evidence;
  const excuses = new Map(baseline?.excused.map((excuse) => [excuse.finding, excuse]));
  const entries = findings.map((finding, index): Entry => {
    const known = excuses.get(index);
    if (known) {
      const until = known.expires ? ` (until ${known.expires})` : '';
      return { ...finding, bearing: 'known', excuse: (known.reason ?? 'listed in the baseline') + until };
    }
    if (finding.anticipated) return { ...finding, bearing: 'anticipated' };
    if (isFailure(finding, settings))
      return { ...finding, bearing: 'failure', accept: finding.acceptable && acceptCommand(evidence) };
    return { ...finding, bearing: finding.severity === 'warning' ? 'warning' : 'info' };
  });
  return Object.keys(BEARINGS).flatMap((wanted) => entries.filter(({ bearing }) => bearing === wanted));
}

export const entryName = ({ rule, case: name, subject, path, boundary }: BaselineEntry): string =>
  [rule, name, subject, path, boundary].filter(Boolean).join(' · ');

function outdatedIn({ baseline }: Evidence): Outline['outdated'] {
  return [
    ...(baseline?.stale ?? []).map((entry) => ({
      name: entryName(entry),
      problem: 'no longer occurs; remove it, or run with --update-baseline',
    })),
    ...(baseline?.expired ?? []).map((entry) => ({
      name: entryName(entry),
      problem: `expired after ${entry.expires}`,
    })),
  ];
}

export function outlineOf(evidence: Evidence, job: Presentation): Outline {
  const { verdict, reason, incomplete, baseline, derived } = evidence;
  const summary = (derived.summary ?? {}) as Summary;
  const afterBaseline = verdictAfterBaseline(evidence);
  const undecided = reason ?? incomplete ?? baseline?.unfinished ?? 'no reason was recorded';
  return {
    ...job,
    evidence,
    summary,
    afterBaseline,
    headline: summary.headline ?? VERDICTS[verdict],
    qualifier: afterBaseline === verdict ? undefined : QUALIFIERS[afterBaseline],
    unfinished: afterBaseline === 'inconclusive' ? undecided : incomplete,
    entries: entriesOf(evidence),
    outdated: outdatedIn(evidence),
  };
}

/** What stands under the verdict: the baseline's effect, the reason, the job's own lines, and the eras and tools covered. */
export function remarksOn({ qualifier, unfinished, evidence, summary }: Outline): string[] {
  return [
    ...new Set([
      qualifier,
      unfinished,
      evidence.reason,
      ...(summary.lines ?? []),
      erasLine(evidence),
      ...coverageLines(evidence),
    ]),
  ].filter((line) => line !== undefined);
}

export function factsOf(evidence: Evidence): Field[] {
  const { target, era, settings, startedAt, durationMs, digest } = evidence;
  return stated([
    ['Target', target.name],
    ['Build', target.subject],
    ['Era', era && (eraNames(evidence) || 'not established')],
    ['Transport', target.transport],
    ['Profile', settings.profile + (settings.failOn === 'warning' ? ', warnings fail' : '')],
    ['Only', settings.only.join(', ')],
    ['Skipped', settings.skip.join(', ')],
    ['Started', `${startedAt.slice(0, 19).replace('T', ' ')} UTC`],
    ['Duration', `${(durationMs / 1000).toFixed(1)} s`],
    ['Digest', digest],
  ]);
}

export function tallyOf(evidence: Evidence): [Outcome, number][] {
  const groups = groupBy(countedResults(evidence), ({ outcome }) => outcome);
  return (Object.keys(OUTCOMES) as Outcome[]).flatMap((outcome) => {
    const count = groups.get(outcome)?.length;
    return count ? [[outcome, count] as [Outcome, number]] : [];
  });
}

export function tallyLine(evidence: Evidence): string {
  const counts = tallyOf(evidence).map(([outcome, count]) => `${count} ${OUTCOMES[outcome]}`);
  return counts.join(', ') || 'no case ran';
}

/** Entries that one fix would cure, together. Each step of the user's own cases stands alone. */
export function causesOf(entries: Entry[]): [Entry, ...Entry[]][] {
  const groups = groupBy(entries, ({ rule, bearing, severity, boundary, place, subject }) =>
    [rule, bearing, severity, boundary, place, place && subject].join(),
  );
  return [...groups.values()] as [Entry, ...Entry[]][];
}

export function particularsOf(entry: Entry): Field[] {
  return stated([
    ['File', entry.place],
    ['Subject', entry.subject],
    ['Path', entry.path],
    ['Expected', entry.expected],
    ['Actual', entry.actual],
    ['Server said', entry.said],
    ['Accept with', entry.accept],
    ['Boundary', entry.boundary],
    ['Times', entry.count?.toString()],
    ['Baseline', entry.excuse],
  ]);
}

/** The cases that were not judged to their end. A failure hides that from a case's outcome, so it is looked up. */
export function stuckCases({ results, cases }: Evidence): CaseResult[] {
  const stops = new Map(cases.map(({ name, stopped }) => [name, stopped]));
  return results
    .map((result) => (result.outcome === 'failed' ? { ...result, ...stops.get(result.name) } : result))
    .filter(({ outcome }) => outcome === 'could-not-run' || outcome === 'harness-error');
}

export const skippedCases = (evidence: Evidence): CaseResult[] =>
  countedResults(evidence).filter(({ outcome }) => outcome === 'not-applicable');

/** The names of cases by their reason, the commonest first. */
export function byReason(results: CaseResult[]): [reason: string, names: string[]][] {
  return [...groupBy(results, ({ reason }) => reason ?? 'no reason was recorded')]
    .sort(([, one], [, other]) => other.length - one.length)
    .map(([reason, group]) => [reason, group.map(({ name }) => name)]);
}

export const isLink = (clause: string): boolean => clause.startsWith('https://');
