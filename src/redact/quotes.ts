import { DISTINCTIVE_LENGTH } from './by-value.ts';
import type { Edit, Withhold } from './edits.ts';
import { BACKSLASH, unescaped } from './escapes.ts';
import { isCommonWord } from './looks.ts';
import { SHORTEST_PATTERN } from './matcher.ts';

// An error or a log stays in the evidence, but may quote the data that is withheld elsewhere.

/** Finds which of many values a text holds, as they are or escaped for JSON. Short common words do not count. */
export function quotesFinder(values: ReadonlySet<string>): (text: string) => string[] {
  const lengthsByStart = new Map<string, Set<number>>();
  for (const value of values) {
    if (value.length < (isCommonWord(value) ? DISTINCTIVE_LENGTH : SHORTEST_PATTERN)) continue;
    const start = value.slice(0, SHORTEST_PATTERN);
    lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(value.length));
  }
  return (written) => {
    const quoted = new Set<string>();
    for (const text of new Set([written, unescaped(written, BACKSLASH)]))
      for (let at = 0; at < text.length; at++)
        for (const length of lengthsByStart.get(text.slice(at, at + SHORTEST_PATTERN)) ?? []) {
          const part = at + length <= text.length ? text.slice(at, at + length) : '';
          if (values.has(part)) quoted.add(part);
        }
    return [...quoted];
  };
}

/** Only so much of a value is compared, which keeps the cost of a long one in bounds. */
const COMPARED_LENGTH = 2_000;

function* piecesOf(text: string): Generator<[start: number, piece: string]> {
  for (let start = 0; start + DISTINCTIVE_LENGTH <= text.length; start++)
    yield [start, text.slice(start, start + DISTINCTIVE_LENGTH).toLowerCase()];
}

/** Withholds each stretch that a text shares with an argument, which a server may have cut, resolved or recased. */
export function echoEdits(text: string, asked: Iterable<string>, withhold: Withhold): Edit[] {
  const pieces = new Set<string>();
  for (const value of asked) for (const [, piece] of piecesOf(value.slice(0, COMPARED_LENGTH))) pieces.add(piece);
  if (pieces.size === 0) return [];
  const stretches: { start: number; end: number }[] = [];
  for (const [start, piece] of piecesOf(text)) {
    if (!pieces.has(piece)) continue;
    const [last, end] = [stretches.at(-1), start + DISTINCTIVE_LENGTH];
    if (last && start < last.end) last.end = end;
    else stretches.push({ start, end });
  }
  return stretches.map(({ start, end }) => ({ start, end, text: withhold(text.slice(start, end)) }));
}
