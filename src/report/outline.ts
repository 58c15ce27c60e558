import { verdictAfterBaseline } from '../evidence/after-baseline.ts';
import { narrowingFlags } from '../evidence/narrowing.ts';
import { rulesAsCited } from '../judge/legacy-clause.ts';
import { groupBy } from '../model/collections.ts';
import type { BaselineEntry, CaseResult, Evidence, Outcome, Summary, Verdict } from '../model/evidence.ts';
import { dig } from '../model/json.ts';
import { MetaKey } from '../protocol/constants.ts';
import { viewOf } from '../protocol/view.ts';
import { type Cause, causesOf } from './causes.ts';
import { type Entry, entriesOf } from './entries.ts';
import { eraNames, erasLine } from './eras.ts';
import { countedResults, rerunCommand } from './own-cases.ts';
import type { Presentation } from './presentation.ts';
import { reproduction } from './terminal/reproduce.ts';
import { counted, shortened } from './terminal/text.ts';
import { coverageLines } from './tool-coverage.ts';

export const OUTCOMES: Record<Outcome, string> = {
  failed: 'failed',
  'could-not-run': 'could not run',
  'harness-error': 'hit a fault of ours',
  warned: 'warned',
  passed: 'passed',
  'not-applicable': 'not applicable',
};

export type Field = [label: string, text: string];

/** What every format says, so that they cannot disagree. */
export interface Outline extends Presentation {
  evidence: Evidence;
  summary: Summary;
  /** The verdict after the baseline. */
  afterBaseline: Verdict;
  /** The verdict after the baseline in a word or a few, or the job's own word for it. */
  headline: string;
  /** The recorded verdict, when the baseline makes something else of it. */
  qualifier?: string;
  /** Why the run has no verdict, or did not reach its end. */
  unfinished?: string;
  /** Gravest first. */
  entries: Entry[];
  causes: Cause[];
  /** Baseline entries that fail the job or no longer excuse anything. */
  outdated: { name: string; problem: string }[];
}

const VERDICTS = { pass: 'Pass', fail: 'Fail', inconclusive: 'No verdict' };
const UNDER_BASELINE = {
  pass: ['Pass, with known failures', 'The baseline lists every failure. Without it the verdict is fail.'],
  fail: ['Fail, for an outdated baseline', 'The target passed, but the baseline lists what no longer occurs.'],
  inconclusive: ['No verdict', 'The baseline lists every failure, but the run is unfinished.'],
};

export const stated = (fields: [string, string | undefined][]): Field[] =>
  fields.filter((field): field is Field => field[1] !== undefined && field[1] !== '');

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
  const [headline = summary.headline ?? VERDICTS[verdict], qualifier] =
    afterBaseline === verdict ? [] : UNDER_BASELINE[afterBaseline];
  const entries = entriesOf(evidence, job);
  return {
    ...job,
    rules: rulesAsCited(job.rules, evidence),
    evidence,
    summary,
    afterBaseline,
    headline,
    qualifier,
    unfinished: afterBaseline === 'inconclusive' ? undecided : incomplete,
    entries,
    causes: causesOf(entries, job),
    outdated: outdatedIn(evidence),
  };
}

export function narrowingLine(evidence: Evidence): string | undefined {
  const flags = narrowingFlags(evidence);
  return flags.length > 0 ? `Narrowed by ${flags.join(' and ')}, so this is not a full run` : undefined;
}

/** What stands under the verdict: the baseline's effect, the reason, the job's own lines, and the eras and tools covered. */
export function remarksOn({ qualifier, unfinished, evidence, summary }: Outline): string[] {
  const reasons = new Set([qualifier, unfinished, evidence.reason]);
  return [
    ...reasons,
    // The job's lines may repeat each other, as the steps of a rollback do.
    ...(summary.lines ?? []).filter((line) => !reasons.has(line)),
    narrowingLine(evidence),
    erasLine(evidence),
    ...coverageLines(evidence),
  ].filter((line) => line !== undefined);
}

/** The name and version that the server gave itself. */
export function serverName({ era, exchanges }: Evidence): string | undefined {
  const opening = exchanges[(era?.chosen === 'legacy' ? era.legacyProof : era?.probe) ?? -1];
  const result = opening && viewOf(opening).result;
  const info = dig(result, '_meta', MetaKey.serverInfo) ?? result?.serverInfo;
  return [dig(info, 'name'), dig(info, 'version')].filter((part) => typeof part === 'string').join(' ') || undefined;
}

export function factsOf(evidence: Evidence): Field[] {
  const { target, era, settings, startedAt, durationMs, digest } = evidence;
  return stated([
    [
      evidence.job === 'proxy' ? 'Origin' : 'Server',
      serverName(evidence) ?? (era?.chosen && 'it does not name itself'),
    ],
    ['Target', target.name],
    ['Build', target.subject ?? 'none was given (--subject)'],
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

/** Such as "8 cases failed". */
export function tallyWords([outcome, count]: [Outcome, number], { decides }: Presentation): string {
  const words = decides && outcome === 'could-not-run' ? 'in doubt' : OUTCOMES[outcome];
  return `${counted(count, decides ? 'check' : 'case')} ${words}`;
}

export const tallyLine = (outline: Outline): string =>
  tallyOf(outline.evidence)
    .map((count) => tallyWords(count, outline))
    .join(', ') || 'no case ran';

/** The ways to see a finding again: on the wire, and by playing its case. */
export function commandsFor(
  entry: Entry,
  { evidence, reproducible, rules }: Outline,
): { wire?: string[]; rerun?: string } {
  const exchange = evidence.exchanges[entry.exchange ?? -1];
  // These rules compare with something that the run was given, which neither command would do.
  if (!reproducible || rules.get(entry.rule)?.needs?.startsWith('--')) return {};
  return { wire: exchange && reproduction(evidence, exchange), rerun: rerunCommand(evidence, entry) };
}

const VALUE_LENGTH = 80;

/** What tells a finding from others with the same message, where there is room for one line. */
export const mismatchOf = ({ expected, actual, diff }: Entry): string | undefined =>
  expected && actual && !diff
    ? `expected ${shortened(expected, VALUE_LENGTH)}, got ${shortened(actual, VALUE_LENGTH)}`
    : undefined;

export function particularsOf(entry: Entry): Field[] {
  return stated([
    ['At fault', entry.party],
    ['Era', entry.era],
    ['File', entry.place],
    ['Subject', entry.subject],
    ['Path', entry.path],
    ['Expected', entry.expected],
    ['Actual', entry.actual],
    ['Server said', entry.said],
    ['Accept with', entry.accept],
    ['Times', entry.count?.toString()],
    ['Baseline', entry.excuse],
    ['SDK', entry.known],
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
