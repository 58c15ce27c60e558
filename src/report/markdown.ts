import type { CaseResult, Evidence, Summary } from '../model/evidence.ts';
import { alsoBroken, type Cause, erasOf } from './causes.ts';
import { BEARINGS, type Entry } from './entries.ts';
import {
  byReason,
  commandsFor,
  factsOf,
  isLink,
  mismatchOf,
  type Outline,
  particularsOf,
  remarksOn,
  skippedCases,
  stuckCases,
  tallyLine,
} from './outline.ts';
import { blanksIn } from './terminal/reproduce.ts';
import { counted, inert, shortened, someOf } from './terminal/text.ts';
import { TOOL_COLUMNS, toolRows } from './tool-coverage.ts';
import { rulesLine, waitingRules } from './unjudged.ts';

const FULL_CAUSES = 20;
const MOST_ROWS = 50;
const TEXT_LENGTH = 400;
/** GitHub drops a job summary of more than 1 MiB. */
const MOST_BYTES = 1_000_000;
const SIGNS = { pass: '✅', fail: '❌', inconclusive: '⚠️' };
/** A word that no Markdown dialect reads as markup, a list, a link, a mention or an emoji. */
const PLAIN_WORD = /^(?!.*www\.|\d+[.)]$)["(]?-{0,2}[\p{L}\p{N}]+(?:[-/',.][\p{L}\p{N}]+)*[%")]*[.,;:]?$/iu;

function span(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return /^[` ]|[` ]$|^$/.test(text) ? `${fence} ${text} ${fence}` : fence + text + fence;
}

const code = (text: string): string => span(inert(shortened(text, TEXT_LENGTH)));

/** Escaping would not stop mentions and bare links, so each unusual word becomes code. */
function prose(text: string): string {
  const words = inert(shortened(text, TEXT_LENGTH)).trim();
  return words.replace(/\S+/g, (word) => (PLAIN_WORD.test(word) ? word : span(word)));
}

const rest = (items: unknown[], shown: number): string[] =>
  items.length > shown ? [`And ${items.length - shown} more in the evidence.`] : [];

/** The cells are Markdown already. */
function table(columns: string[], rows: string[][], most = MOST_ROWS): string[] {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  const all = [columns, columns.map(() => '---'), ...rows.slice(0, most)];
  return [all.map(line).join('\n'), ...rest(rows, most)];
}

function list(items: string[]): string[] {
  const shown = items.slice(0, MOST_ROWS).map((item) => `- ${item}`);
  return items.length > 0 ? [shown.join('\n'), ...rest(items, MOST_ROWS)] : [];
}

const section = (title: string, blocks: string[]): string[] => (blocks.length > 0 ? [`### ${title}`, ...blocks] : []);

function tablesIn({ tables = [] }: Summary, most?: number): string[] {
  return tables.flatMap(({ title, columns, rows }) => {
    const cells = rows.map((row) => row.map(prose));
    return section(prose(title), table(columns.map(prose), cells, most));
  });
}

/** A summary by itself, with every row. */
export const summaryMarkdown = (summary: Summary): string =>
  `${[...(summary.lines ?? []).map(prose), ...tablesIn(summary, Number.POSITIVE_INFINITY)].join('\n\n')}\n`;

const casesOf = (cause: Entry[]): string => someOf([...new Set(cause.map((entry) => code(entry.case)))], 3);

function fenced(language: string, lines: string[]): string {
  const text = lines.map(inert).join('\n');
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function inFull(cause: Cause, outline: Outline): string[] {
  const [first] = cause.entries;
  const rule = outline.rules.get(first.rule);
  const { wire, rerun } = commandsFor(first, outline);
  const command = wire && !blanksIn(wire.join(' ')) ? wire : rerun && [rerun];
  const also = alsoBroken(cause);
  const fix = first.fix ?? rule?.fix;
  return [
    `#### ${code(first.rule)} ${prose(first.message)}`,
    ...list([
      ...(rule ? [`**Rule:** ${prose(rule.summary)}`] : []),
      ...particularsOf({ ...first, era: erasOf(cause) }).map(
        ([label, text]) => `**${label}:** ${text === first.known || text === first.party ? prose(text) : code(text)}`,
      ),
      `**Cases:** ${casesOf(cause.entries)}${first.exchange === undefined ? '' : ` (first in exchange ${first.exchange})`}`,
      ...(rule ? [`**Clause:** ${rule.level}, ${isLink(rule.clause) ? `<${rule.clause}>` : code(rule.clause)}`] : []),
      ...(fix ? [`**Fix:** ${prose(fix)}`] : []),
      ...(also.length > 0 ? [`**It also breaks:** ${also.map(code).join(', ')}`] : []),
    ]),
    ...(first.diff ? [fenced('diff', first.diff)] : []),
    ...(command ? ['<details><summary>Reproduce</summary>', fenced('sh', command), '</details>'] : []),
  ];
}

function inBrief(causes: Cause[]): string[] {
  const rows = causes.map((cause) => {
    const [{ bearing, rule, message, excuse, party }] = cause.entries;
    const rules = [rule, ...alsoBroken(cause)].map(code).join(', ');
    const found = [message, mismatchOf(cause.entries[0]), party, excuse].filter(Boolean).join('; ');
    return [BEARINGS[bearing], rules, prose(found), casesOf(cause.entries)];
  });
  return rows.length > 0 ? table(['Kind', 'Rule', 'Found', 'Cases'], rows) : [];
}

const reasons = (results: CaseResult[]): string[] =>
  list(byReason(results).map(([reason, names]) => `${prose(reason)} (${someOf(names.map(code), 3)})`));

/** Every tool, in tables short enough for `fitting` to keep as many as there is room for. */
function toolSection(evidence: Evidence): string[] {
  const rows = toolRows(evidence).map(([name = '', outcome = '', why = '', remedy]) => [
    code(name),
    outcome,
    prose(why),
    remedy ? code(remedy) : '',
  ]);
  const parts = Array.from({ length: Math.ceil(rows.length / MOST_ROWS) }, (_, index) =>
    rows.slice(index * MOST_ROWS, (index + 1) * MOST_ROWS),
  );
  return section(
    'Tools',
    parts.flatMap((part) => table(TOOL_COLUMNS, part)),
  );
}

function unjudgedSection(outline: Outline): string[] {
  const items = waitingRules(outline).map(
    ({ words, paste, rules }) => `${counted(rules.length, 'rule')}: ${prose(words)}${paste ? ` ${code(paste)}` : ''}`,
  );
  return items.length > 0
    ? ['<details><summary>Rules that were not judged</summary>', ...list(items), '</details>']
    : [];
}

function fitting(blocks: string[]): string[] {
  let bytes = 0;
  const end = blocks.findIndex((block) => {
    bytes += Buffer.byteLength(block) + 2;
    return bytes > MOST_BYTES;
  });
  return end < 0 ? blocks : [...blocks.slice(0, end), 'The rest is in the evidence.'];
}

export function write(outline: Outline): string {
  const { evidence, summary, headline, afterBaseline, causes, outdated, decides } = outline;
  const failures = causes.filter(({ entries }) => entries[0].bearing === 'failure');
  const others = causes.filter(({ entries }) => !['failure', 'anticipated'].includes(entries[0].bearing));
  const skipped = skippedCases(evidence);
  const blocks = [
    `## ${SIGNS[afterBaseline]} mcp-conform ${evidence.job}: ${prose(headline)}`,
    `**${tallyLine(outline)}**`,
    ...[...remarksOn(outline), rulesLine(outline) ?? []].flat().map(prose),
    ...list(factsOf(evidence).map(([label, text]) => `${label}: ${code(text)}`)),
    ...section(decides ? 'In doubt' : 'Could not run', reasons(stuckCases(evidence))),
    ...section('Baseline', list(outdated.map(({ name, problem }) => `${code(name)} ${prose(problem)}`))),
    ...section('Failures', [
      ...failures.slice(0, FULL_CAUSES).flatMap((cause) => inFull(cause, outline)),
      ...inBrief(failures.slice(FULL_CAUSES)),
    ]),
    ...tablesIn(summary),
    ...section('Findings that do not fail the job', inBrief(others)),
    ...section('Notes', list(evidence.notes.map(prose))),
    ...(skipped.length > 0
      ? [
          `<details><summary>Not tested: ${counted(skipped.length, 'case')}</summary>`,
          ...reasons(skipped),
          '</details>',
        ]
      : []),
    ...unjudgedSection(outline),
    ...toolSection(evidence),
  ];
  return `${fitting(blocks).join('\n\n')}\n`;
}
