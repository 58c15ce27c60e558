import { type Json, jsonText } from '../model/json.ts';
import type { Comparison, Difference } from './compare.ts';
import { inStructuredContent } from './compare.ts';
import { pathText } from './select.ts';

// Differences as lines for a reader: a path, then "-" before what was expected and "+" before what came.

const WIDTH = 160;
const LEAD = 40;
const MOST_LINES = 6;

const cut = (text: string, from = 0): string =>
  `${from > 0 ? '…' : ''}${text.slice(from, from + WIDTH).toWellFormed()}${text.length > from + WIDTH ? '…' : ''}`;

export const brief = (value: Json | undefined): string => (value === undefined ? 'nothing' : cut(jsonText(value)));

/** Two texts, each cut to the stretch in which they part. */
export function focused(one: string, other: string): [string, string] {
  let same = 0;
  while (same < one.length && one[same] === other[same]) same++;
  const from = same < WIDTH - LEAD ? 0 : same - LEAD;
  return [cut(one, from), cut(other, from)];
}

/** Runs of lines that differ, found by walking both texts to the nearest line that they share. */
function changedLines(before: string[], after: string[]): { line: number; gone: string[]; come: string[] }[] {
  const runs = [];
  for (let [old, fresh] = [0, 0]; (old < before.length || fresh < after.length) && runs.length < MOST_LINES; ) {
    if (before[old] === after[fresh]) {
      [old, fresh] = [old + 1, fresh + 1];
      continue;
    }
    let [skipped, added] = [before.length - old, after.length - fresh];
    for (let ahead = 0; ahead < Math.min(skipped + added, before.length - old, 1000); ahead++) {
      const match = after.indexOf(before[old + ahead] as string, fresh) - fresh;
      if (match >= 0 && ahead + match < skipped + added) [skipped, added] = [ahead, match];
    }
    runs.push({ line: old + 1, gone: before.slice(old, old + skipped), come: after.slice(fresh, fresh + added) });
    [old, fresh] = [old + skipped, fresh + added];
  }
  return runs;
}

function signed(sign: string, lines: string[]): string[] {
  const rest = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more lines`] : [];
  return [...lines.slice(0, MOST_LINES), ...rest].map((line) => `${sign} ${line}`);
}

/** The two sides of a difference. The parts of a text that may differ are shown as wildcards, unless they are the cause. */
export function sidesOf({ path, expected, actual }: Difference, comparison: Comparison): [Json?, Json?] {
  if (typeof expected !== 'string' || typeof actual !== 'string') return [expected, actual];
  const sides = [expected, actual].map((text) => {
    const masked = comparison.masked(text, path).text;
    return comparison.isUnordered(path) ? masked.split('\n').sort().join('\n') : masked;
  });
  return sides[0] === sides[1] || comparison.untimely({ path, expected, actual })
    ? [expected, actual]
    : (sides as [string, string]);
}

export function diffLines(difference: Difference, comparison: Comparison): string[] {
  const mark = comparison.untimely(difference);
  const due = mark?.ahead ? `, due ${mark.ahead} after the call` : ', not due in the future';
  const where = pathText(difference.path) + (mark ? due : '');
  const [expected, actual] = sidesOf(difference, comparison);
  if (typeof expected !== 'string' || typeof actual !== 'string') {
    const side = (sign: string, value: Json | undefined) => (value === undefined ? [] : `${sign} ${brief(value)}`);
    return [where, side('-', expected), side('+', actual)].flat();
  }
  if (!`${expected}${actual}`.includes('\n')) {
    const [gone, come] = focused(jsonText(expected), jsonText(actual));
    return [where, `- ${gone}`, `+ ${come}`];
  }
  return changedLines(expected.split('\n'), actual.split('\n')).flatMap(({ line, gone, come }) => [
    `${where}, line ${line}`,
    ...signed(
      '-',
      gone.map((text, index) => focused(text, come[index] ?? '')[0]),
    ),
    ...signed(
      '+',
      come.map((text, index) => focused(gone[index] ?? '', text)[1]),
    ),
  ]);
}

/** The differences without those in a text block that repeat one in the structured content. */
export function withoutEchoes(differences: Difference[]): Difference[] {
  const keyOf = ({ expected, actual }: Difference, path: string) => jsonText([path, expected, actual]);
  const keys = new Set(differences.map((difference) => keyOf(difference, pathText(difference.path))));
  return differences.filter((difference) => {
    const path = pathText(difference.path);
    return inStructuredContent(path) === path || !keys.has(keyOf(difference, inStructuredContent(path)));
  });
}
