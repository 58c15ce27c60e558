import { hazardOf } from './meaning.ts';
import { isSetting } from './paths.ts';
import type { Column, Pool, Seen } from './pool.ts';
import { hasType, isReference, isSearch, type Slot } from './slots.ts';
import { isCursorName, isTextName, keyKind, topicOf, wordSet, wordsOf } from './words.ts';

/** From this score on, a value from the server is tried before an example or a made-up value. */
export const LIKELY = 5;
/** The score that a value needs to go before what the argument's name plainly means, such as a date. */
export const CERTAIN = 9;

const PLACES = wordSet('path file filename filepath dir directory folder');

/** How well the values of a column suit a slot, from 0 to 10. */
function scorer(slot: Slot): (column: Column) => number {
  const { words, topic, description, reading } = slot;
  const kind = keyKind(words);
  const isNamed = topicOf(words).length > 0;
  // Only a description can say what a bare `target` or `from` is.
  const described = topicOf(wordsOf(description || (isNamed ? '' : slot.operation.description)));
  const refers = isReference(slot) || (!isNamed && hasType(slot, 'string'));
  const hasShape = reading.some(({ pattern, format }) => pattern !== undefined || format === 'uuid');
  const isPath = hazardOf(slot) === 'path';
  const isPlaceOfWork = isPath && isSetting(slot);

  return (column) => {
    if (isCursorName(words) || isCursorName(column.words)) {
      const isNext = isCursorName(words) && isCursorName(column.words) && !/^prev/.test(column.words[0] ?? '');
      return isNext && column.from === slot.operation.name ? 10 : 0;
    }
    const isSameName = words.join() === column.words.join();
    const isSameKind = kind !== undefined && kind === column.kind;
    const about = column.topic.at(-1) ?? '';
    // A value with no name of its own, such as a line of a list, may be any kind of key.
    const mayBeKey = column.kind !== undefined || (topicOf(column.words).length === 0 && !isTextName(column.words));
    if (
      isSameName &&
      (isNamed ||
        (column.from === slot.operation.name &&
          column.values[0]?.source === 'server' &&
          slot.operation.method !== 'tools/call'))
    )
      return 10;
    if (isTextName(column.words) || isTextName(words)) return isSameName ? 4 : 0;
    if (column.kind === 'path' ? !isPath : isPlaceOfWork) return 0;
    if (about === topic.at(-1) && (isNamed || kind)) {
      if (isSameKind) return 9;
      if (!kind || !column.kind) return column.kind === 'id' ? 8 : column.kind === 'title' ? 6 : 7;
      return LIKELY;
    }
    if (mayBeKey && description.includes(column.from) && (isSameKind || !kind)) return 8;
    const isNearby = column.context.includes(topic.at(-1) ?? '');
    if (isSameKind && isNearby) return 7;
    if (refers && mayBeKey && described.includes(about)) return isSameKind || column.kind === 'name' ? 6.5 : 6;
    if (refers && !kind && described.includes(about)) return LIKELY;
    if (isPath && column.words.some((word) => PLACES.has(word))) return LIKELY;
    if (hasShape && column.kind === 'id') return LIKELY;
    // Nearly everything has an id and a name, but few things have a slug or an SKU.
    if (isSameKind && !/^(id|name|title)$/.test(kind)) return LIKELY;
    if (isSameName || isSameKind) return 4;
    if (isSearch(slot)) return column.kind === 'name' || column.kind === 'title' ? 4 : 0;
    if (mayBeKey && isNearby) return 3;
    if (hasShape || (refers && mayBeKey)) return 2;
    return column.kind === 'id' && hasType(slot, 'string') ? 1 : 0;
  };
}

export interface Match {
  seen: Seen;
  score: number;
  column: Column;
}

/** The pool's values that may suit a slot, best first. A write prefers what the run created. */
export function matchesFor(slot: Slot, pool: Pool): Match[] {
  const scoreOf = scorer(slot);
  const scored = pool.columns.map((column) => ({ column, score: scoreOf(column) })).filter(({ score }) => score > 0);
  // A sentence names nothing, and neither does a count.
  const isPlausible = ({ seen: { value }, score, column }: Match): boolean => {
    if (score === 10) return true;
    if (typeof value === 'string') return column.kind !== undefined || value.split(' ').length < 4;
    return (
      !hasType(slot, 'string') ||
      (column.kind !== undefined && hazardOf(slot) !== 'path') ||
      keyKind(slot.words) === 'id'
    );
  };
  const rank = ({ seen, score }: Match): number =>
    score +
    (seen.created && score >= LIKELY && slot.operation.effect !== 'read' ? 10 : 0) +
    (seen.accepted ? 0.25 : 0) -
    (pool.isGone(seen) ? 30 : 0);
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, 20)
    .flatMap(({ column, score }) => column.values.map((seen) => ({ seen, score, column })))
    .filter(isPlausible)
    .sort((a, b) => rank(b) - rank(a));
}
