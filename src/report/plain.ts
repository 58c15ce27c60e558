import type { Entry } from './entries.ts';
import { type Outline, particularsOf, remarksOn, stated, tallyLine } from './outline.ts';
import { aligned } from './terminal/text.ts';
import { toolRows } from './tool-coverage.ts';

/** One finding as lines of plain text. */
export function entryLines(entry: Entry, { rules }: Outline): string[] {
  const rule = rules.get(entry.rule);
  const fields = stated([
    ...particularsOf(entry),
    ['Case', entry.case],
    ['Exchange', entry.exchange?.toString()],
    ['Clause', rule?.clause],
    ['Fix', entry.fix ?? rule?.fix],
  ]);
  return [
    `${entry.rule} (${entry.severity}): ${entry.message}`,
    ...fields.map((field) => `  ${field.join(': ')}`),
    ...(entry.diff ?? []).map((line) => `    ${line}`),
  ];
}

/** The verdict and the job's summary as lines of plain text. */
export function verdictLines(outline: Outline): string[] {
  const { headline, evidence, summary } = outline;
  return [
    `${headline}: ${tallyLine(outline)}`,
    ...remarksOn(outline),
    ...(summary.tables ?? []).flatMap(({ title, columns, rows }) => ['', title, ...aligned([columns, ...rows])]),
    ...toolRows(evidence).map(
      ([name, outcome, why, remedy]) => `${name}: ${outcome}${why && `: ${why} (to reach it: ${remedy})`}`,
    ),
    ...evidence.notes.map((note) => `Note: ${note}`),
  ];
}
