import fc from 'fast-check';
import type { Json } from '../../model/json.ts';
import { limitsOf } from '../../schema/sample-scalars.ts';
import type { Change } from '../server/handlers/changes.ts';
import { TEXTS } from '../server/handlers/edges.ts';

/** Joined in any order, these still make no absolute path, no `..` and no command. */
const PIECES = [...TEXTS.filter((text) => text.length < 12), 'Ab', 'é', '7', '42', '-', '_'];

/** Random values of the same type as an edge that was free to be anything, and no larger than its neighbours. */
function like({ value, free = [] }: Change, siblings: Change[]): fc.Arbitrary<Json> {
  if (typeof value === 'string')
    return fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 5 }).map((parts) => parts.join(''));
  const numbers = siblings.flatMap((one) => (typeof one.value === 'number' ? one.value : []));
  const [min, max] = [
    Math.max(Math.min(...numbers), -2_000),
    Math.min(Math.max(...numbers), 2_000, ...limitsOf(free, 'maximum')),
  ];
  if (min > max) return fc.constant(value as Json);
  const any = fc.double({ min, max, noNaN: true });
  const spread = fc.integer({ min: Math.floor(min * 100), max: Math.ceil(max * 100) }).map((cents) => cents / 100);
  return numbers.every(Number.isInteger) ? spread.map(Math.round) : fc.oneof(any, spread, spread.map(Math.round));
}

/** Sets of one to five changes to different members. `byPlace` holds the changes of each member. */
export function randomChanges(byPlace: Change[][], seed: number, count: number): Change[][] {
  if (byPlace.length === 0) return [];
  const places = byPlace.map((changes) => {
    const [usual, free] = [changes.filter(({ kind }) => kind !== 'edge'), changes.findLast((change) => change.free)];
    return fc.oneof(
      fc.constantFrom(...changes),
      ...(usual.length > 0 ? [fc.constantFrom(...usual)] : []),
      ...(free ? [like(free, changes).map((value) => ({ ...free, value }))] : []),
    );
  });
  const sets = fc
    .subarray(places, { minLength: 1, maxLength: Math.min(5, places.length) })
    .chain((chosen) => fc.tuple(...chosen));
  return fc.sample(sets, { seed, numRuns: count });
}
