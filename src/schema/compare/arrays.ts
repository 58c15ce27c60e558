import { arrayOf, type Json } from '../../model/json.ts';
import {
  type Attempts,
  type Case,
  type Cause,
  doubtAbout,
  type Fault,
  isFound,
  type Solver,
  sizeRange,
} from './goal.ts';
import type { Part } from './part.ts';

const MOST_ITEMS = 10_001;

const itemOf = (part: Part, index: number): Part => part.at(arrayOf(part.own.prefixItems)[index] ?? part.own.items);
const prefixLength = ({ own }: Part): number => arrayOf(own.prefixItems).length;
const isAtItem = ({ keyword }: Fault): boolean => keyword === 'items' || keyword === 'prefixItems';

/** Builds the shortest array, once each fault in an item has its position. */
function* filled(one: Case, solver: Solver): Attempts {
  const { meets, faults } = one;
  const placed = faults.filter(isAtItem);
  const repeats = faults.some(({ keyword }) => keyword === 'uniqueItems');
  const distinct = meets.find(({ own }) => own.uniqueItems);
  const [least, most] = sizeRange(one, 'Items');
  const needed = Math.max(least, repeats ? 2 : 0, ...placed.map(({ key }) => Number(key) + 1));
  if (needed > most || (repeats && distinct)) return;
  const goalAt = (index: number) => ({
    meets: meets.map((part) => itemOf(part, index)),
    fails: placed.filter(({ key }) => key === index).map(({ part }) => itemOf(part, index)),
  });
  const results = Array.from({ length: Math.min(needed, MOST_ITEMS) }, (_, index) => solver.solve(goalAt(index)));
  if (results.includes(undefined)) return;
  const items: Json[] = [];
  let cause: Cause = { steps: [], keyword: faults[0]?.keyword };
  for (const [index, first] of results.entries()) {
    const isRepeat = distinct && isFound(first) && items.includes(first.value);
    const goal = goalAt(index);
    const result = isRepeat
      ? solver.solve({ ...goal, fails: [...goal.fails, distinct.at({ enum: [...items] })] })
      : first;
    if (!isFound(result)) return yield result ? { ...result, steps: [index, ...result.steps] } : doubtAbout(faults);
    items.push(result.value);
    if (faults[0]?.key === index) cause = { ...result.cause, steps: [index, ...result.cause.steps] };
  }
  yield { value: items, cause };
  // `contains` is not reasoned about, but one more item often settles it.
  const contained = meets.flatMap((part) => (part.own.contains === undefined ? [] : part.at(part.own.contains)));
  const extra = solver.solve({ meets: [...goalAt(needed).meets, ...contained], fails: [] });
  if (isFound(extra)) yield { value: [...items, extra.value], cause };
}

export function* arrayAttempts(one: Case, solver: Solver): Attempts {
  const { meets, faults } = one;
  const open = faults.find(({ keyword, key }) => keyword === 'items' && key === undefined);
  if (!open) return yield* filled(one, solver);
  // Past every prefix the positions are alike, and one for each fault is enough.
  const end =
    Math.max(...[...meets, ...faults.map(({ part }) => part)].map(prefixLength)) + faults.filter(isAtItem).length;
  for (let key = prefixLength(open.part); key < end; key++)
    yield* arrayAttempts(
      { ...one, faults: faults.map((fault) => (fault === open ? { ...open, key } : fault)) },
      solver,
    );
}
