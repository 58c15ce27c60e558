import { Chalk, type ColorSupportLevel } from 'chalk';
import { groupBy } from '../../model/collections.ts';
import type { CaseResult, Evidence, Outcome, Summary } from '../../model/evidence.ts';
import { eraNames, erasLine } from '../eras.ts';
import { narrowingLine, OUTCOMES, outlineOf, serverName, tallyOf } from '../outline.ts';
import { countedResults } from '../own-cases.ts';
import type { Presentation } from '../presentation.ts';
import { coverageLines } from '../tool-coverage.ts';
import { rulesLine, waitingRules } from '../unjudged.ts';
import { findingLines } from './findings.ts';
import type { Page } from './page.ts';
import { aligned, counted, inert, shortened, someOf } from './text.ts';
import { toolLines } from './tools.ts';

export interface TerminalOptions {
  colour?: ColorSupportLevel;
  verbose?: boolean;
}

const ORDER: Outcome[] = ['passed', 'warned', 'failed', 'could-not-run', 'harness-error', 'not-applicable'];
const BRIEF_REASONS = 4;
const LOG_LINES = 12;

const block = (lines: string[]): string[] => (lines.length > 0 ? [...lines, ''] : []);

function heading({ evidence, paint }: Page): string[] {
  const { job, target, settings } = evidence;
  const details = [
    shortened(serverName(evidence) ?? '', 100),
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

function unjudgedLines(page: Page): string[] {
  const { paint, verbose } = page;
  const lines = (verbose ? waitingRules(page) : []).flatMap(({ words, paste, rules }) => [
    `  ${words} ${paint.dim(`(${rules.map(({ id }) => id).join(', ')})`)}`,
    ...(paste ? [`      ${paste}`] : []),
  ]);
  return lines.length > 0 ? [paint.bold('Rules that were not judged, by what they need'), ...lines, ''] : [];
}

function logLines({ evidence, afterBaseline, paint, verbose }: Page): string[] {
  const lines = evidence.targetLog?.trim().split(/\r?\n/) ?? [];
  if (!lines[0] || (!verbose && afterBaseline !== 'inconclusive')) return [];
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

function verdictLines({ evidence, afterBaseline, headline, summary, unfinished, decides, paint }: Page): string[] {
  const colour = { pass: paint.green, fail: paint.red, inconclusive: paint.yellow }[afterBaseline];
  const word =
    headline === summary.headline ? headline : headline.replace(/^[^,]+/, (verdict) => verdict.toUpperCase());
  const tally = tallyOf(evidence).sort(([one], [other]) => ORDER.indexOf(one) - ORDER.indexOf(other));
  const counts = tally.map(
    ([outcome, count]) => `${count} ${decides && outcome === 'could-not-run' ? 'in doubt' : OUTCOMES[outcome]}`,
  );
  const all = tally.reduce((sum, [, count]) => sum + count, 0);
  const totals = decides
    ? counted(all, 'check')
    : `${counted(all, 'case')}, ${counted(evidence.exchanges.length, 'exchange')}, ${(evidence.durationMs / 1000).toFixed(1)} s`;
  return [
    `${colour.bold(inert(word))}  ${counts.join(', ') || 'no case ran'} ${paint.dim(`(${totals})`)}`,
    ...((evidence.reason ?? unfinished)?.split(/\r?\n/).map((line) => `  ${inert(line)}`) ?? []),
  ];
}

/** The report for a terminal or a CI log. It ends with the verdict, which is what stays on the screen. */
export function terminalReport(evidence: Evidence, job: Presentation, options: TerminalOptions = {}): string {
  const page: Page = {
    ...outlineOf(evidence, job),
    paint: new Chalk({ level: options.colour ?? 0 }),
    verbose: options.verbose ?? false,
  };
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
    ...(started ? unjudgedLines(page) : []),
    ...block(evidence.notes.map((note) => `${page.paint.dim('Note:')} ${inert(note)}`)),
    ...toolLines(page),
    ...findingLines(page),
    ...(started && !job.decides ? reasonLines('Could not run', having('could-not-run', 'harness-error'), page) : []),
    ...logLines(page),
    ...summaryLines(page.summary, page),
    ...[narrowingLine(evidence), started ? rulesLine(page) : undefined, erasLine(evidence)].flatMap((line) =>
      line ? inert(line) : [],
    ),
    ...coverageLines(evidence).map(inert),
    ...verdictLines(page),
  ];
  return `${lines.join('\n')}\n`;
}
