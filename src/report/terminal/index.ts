import { Chalk, type ColorSupportLevel } from 'chalk';
import { verdictAfterBaseline } from '../../evidence/after-baseline.ts';
import { groupBy } from '../../model/collections.ts';
import { provedEras } from '../../model/eras.ts';
import type { CaseResult, Evidence, Outcome, Summary } from '../../model/evidence.ts';
import { eraNames, erasLine } from '../eras.ts';
import { countedResults } from '../own-cases.ts';
import type { Presentation } from '../presentation.ts';
import { coverageLines } from '../tool-coverage.ts';
import { findingLines } from './findings.ts';
import type { Page } from './page.ts';
import { aligned, counted, inert, shortened, someOf } from './text.ts';
import { toolLines } from './tools.ts';

export interface TerminalOptions {
  colour?: ColorSupportLevel;
  verbose?: boolean;
}

const OUTCOMES: Record<Outcome, string> = {
  passed: 'passed',
  warned: 'warned',
  failed: 'failed',
  'could-not-run': 'could not run',
  'harness-error': 'hit a fault of ours',
  'not-applicable': 'not applicable',
};
const BRIEF_REASONS = 4;
const LOG_LINES = 12;

const block = (lines: string[]): string[] => (lines.length > 0 ? [...lines, ''] : []);

function heading({ evidence, paint }: Page): string[] {
  const { job, target, settings } = evidence;
  const details = [
    target.transport,
    eraNames(evidence),
    settings.profile === 'hardened' && 'hardened',
    target.subject && `build ${target.subject}`,
  ].filter(Boolean);
  const about = details.length > 0 ? paint.dim(` (${inert(details.join(', '))})`) : '';
  return [`${paint.bold(`mcp-conform ${inert(job)}`)} ${inert(target.name)}${about}`, ''];
}

/** Cases for another era or transport come last: nothing that the reader can do would make them apply. */
function weightOf([reason, cases]: [string, CaseResult[]]): number {
  return reason.startsWith('it is for ') ? 0 : cases.length;
}

function reasonLines(title: string, results: CaseResult[], { paint, verbose }: Page): string[] {
  const groups = [...groupBy(results, ({ reason }) => reason ?? 'no reason was recorded')].sort(
    (one, other) => weightOf(other) - weightOf(one),
  );
  const shown = verbose ? groups : groups.slice(0, BRIEF_REASONS);
  const lines = shown.map(([reason, cases]) => {
    const names = cases.map(({ name }) => name);
    const which = verbose || names.length === 1 ? someOf(names, names.length) : counted(names.length, 'case');
    return `  ${inert(verbose ? reason : shortened(reason, 200))} ${paint.dim(`(${inert(which)})`)}`;
  });
  if (groups.length > shown.length)
    lines.push(paint.dim(`  and ${counted(groups.length - shown.length, 'more reason')}; see --verbose`));
  return lines.length > 0 ? [paint.bold(title), ...lines, ''] : [];
}

function unmetNeeds({ evidence, rules, listsUnmetNeeds, paint, verbose }: Page): string[] {
  if (!verbose || !listsUnmetNeeds || !evidence.era?.chosen) return [];
  const eras = ['both', ...provedEras(evidence).map(({ chosen }) => chosen)];
  const waiting = [...rules.values()].filter(
    (rule) => rule.needs && !evidence.exercised.includes(rule.id) && eras.includes(rule.era),
  );
  const lines = [...groupBy(waiting, ({ needs = '' }) => needs)].map(
    ([needs, group]) => `  ${needs} ${paint.dim(`(${group.map(({ id }) => id).join(', ')})`)}`,
  );
  return lines.length > 0 ? [paint.bold('Rules that were not judged, by what they need'), ...lines, ''] : [];
}

function logLines({ evidence, paint, verbose }: Page): string[] {
  const lines = evidence.targetLog?.trim().split(/\r?\n/) ?? [];
  if (!lines[0] || (!verbose && verdictAfterBaseline(evidence) !== 'inconclusive')) return [];
  const tail = verbose ? lines : lines.slice(-LOG_LINES).map((line) => shortened(line, 200));
  return [paint.bold("The target's own output"), ...tail.map((line) => `  | ${inert(line)}`), ''];
}

function summaryLines({ lines = [], tables = [] }: Summary, { paint }: Page): string[] {
  return [
    ...tables.flatMap(({ title, columns, rows }) => {
      const [head, ...body] = aligned([columns, ...rows]);
      return [paint.bold(inert(title)), `  ${paint.dim(head)}`, ...body.map((row) => `  ${row}`), ''];
    }),
    ...block(lines.map(inert)),
  ];
}

function verdictLines({ headline }: Summary, { evidence, paint }: Page): string[] {
  const { verdict, baseline } = evidence;
  const results = countedResults(evidence);
  const afterBaseline = verdictAfterBaseline(evidence);
  const colour = { pass: paint.green, fail: paint.red, inconclusive: paint.yellow }[afterBaseline];
  const word = inert(headline ?? { pass: 'PASS', fail: 'FAIL', inconclusive: 'NO VERDICT' }[verdict]);
  const effect = {
    pass: 'all of it known to the baseline',
    fail: 'but the baseline is out of date',
    inconclusive: 'known to the baseline, but unfinished',
  };
  const counts = Object.entries(OUTCOMES).flatMap(([outcome, words]) => {
    const count = results.filter((result) => result.outcome === outcome).length;
    return count > 0 ? [`${count} ${words}`] : [];
  });
  const totals = `${counted(evidence.exchanges.length, 'exchange')}, ${counted(evidence.exercised.length, 'rule')}, ${(evidence.durationMs / 1000).toFixed(1)} s`;
  const reason =
    evidence.reason ?? evidence.incomplete ?? (afterBaseline === 'inconclusive' ? baseline?.unfinished : undefined);
  return [
    `${colour.bold(afterBaseline === verdict ? word : `${word}, ${effect[afterBaseline]}`)}  ${counts.join(', ') || 'no case ran'} ${paint.dim(`(${totals})`)}`,
    ...(reason?.split(/\r?\n/).map((line) => `  ${inert(line)}`) ?? []),
  ];
}

/** The report for a terminal or a CI log. It ends with the verdict, which is what stays on the screen. */
export function terminalReport(evidence: Evidence, job: Presentation, options: TerminalOptions = {}): string {
  const page: Page = {
    ...job,
    evidence,
    paint: new Chalk({ level: options.colour ?? 0 }),
    verbose: options.verbose ?? false,
  };
  const summary = (evidence.derived.summary ?? {}) as Summary;
  const having = (...outcomes: Outcome[]) =>
    countedResults(evidence).filter(({ outcome }) => outcomes.includes(outcome));
  // Without an era the one cause is given with the verdict.
  const started = !evidence.era || evidence.era.chosen || page.verbose;
  const lines = [
    ...heading(page),
    ...(page.verbose
      ? block(aligned(countedResults(evidence).map(({ outcome, name }) => [`  ${OUTCOMES[outcome]}`, name])))
      : []),
    ...(started ? reasonLines('Not tested', having('not-applicable'), page) : []),
    ...unmetNeeds(page),
    ...block(evidence.notes.map((note) => `${page.paint.dim('Note:')} ${inert(note)}`)),
    ...toolLines(page),
    ...findingLines(page),
    ...(started ? reasonLines('Could not run', having('could-not-run', 'harness-error'), page) : []),
    ...logLines(page),
    ...summaryLines(summary, page),
    ...[erasLine(evidence) ?? []].flat().map(inert),
    ...coverageLines(evidence).map(inert),
    ...verdictLines(summary, page),
  ];
  return `${lines.join('\n')}\n`;
}
