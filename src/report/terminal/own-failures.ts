import { groupBy } from '../../model/collections.ts';
import type { Finding } from '../../model/evidence.ts';
import { acceptCommand } from '../own-cases.ts';
import type { Page } from './page.ts';
import { inert } from './text.ts';

/** A later step often differs only because an earlier one did. */
const STEPS_IN_FULL = 5;

function stepLines(finding: Finding, inFull: boolean, { paint }: Page): string[] {
  const { place, subject, message, path, expected, actual, diff, said, fix } = finding;
  const field = (label: string, text: string | undefined) =>
    text ? [`      ${paint.dim(label.padEnd(8))} ${inert(text)}`] : [];
  const coloured = (line: string): string => {
    if (line.startsWith('- ')) return paint.red(inert(line));
    return line.startsWith('+ ') ? paint.green(inert(line)) : inert(line);
  };
  const heading = `    ${inert(place)}  ${inert([subject, message].filter(Boolean).join(': '))}`;
  if (!inFull) return [heading];
  return [
    heading,
    ...(diff?.map((line) => `      ${coloured(line)}`) ??
      [field('where', path), field('expected', expected), field('actual', actual)].flat()),
    ...field('server', said),
    ...field('fix', fix),
  ];
}

/** Each of the user's failed cases by itself, with the differences in each of its steps. */
export function ownFailureLines(findings: Finding[], page: Page): string[] {
  const { evidence, paint, verbose } = page;
  return [...groupBy(findings, (finding) => finding.case)].flatMap(([name, steps]) => [
    `${paint.red('✗')} ${paint.bold(inert(name))} ${paint.dim(`(${inert([...new Set(steps.map(({ rule }) => rule))].join(', '))})`)}`,
    ...steps.flatMap((finding, index) => stepLines(finding, verbose || index < STEPS_IN_FULL, page)),
    ...(steps.some(({ acceptable }) => acceptable)
      ? [
          `    ${paint.dim('If that is intended, accept it with your usual flags:')} ${inert(acceptCommand(evidence))}`,
          paint.dim(
            "    If a value is new each time and that leaves it unmarked, add its path to the step's mayDiffer.",
          ),
        ]
      : []),
    '',
  ]);
}
