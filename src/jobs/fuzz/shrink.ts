import fc from 'fast-check';
import { hazardOf } from '../../arguments/meaning.ts';
import { isHarmless } from '../../arguments/safety.ts';
import { slotAt } from '../../arguments/slots.ts';
import { type Json, type JsonObject, jsonText } from '../../model/json.ts';
import { isValid } from '../server/handlers/follow-ups.ts';
import { placesIn, withValue } from '../server/handlers/places.ts';
import { type Step, writes } from './steps.ts';

/** From the most daring to the most careful. Zero is left out, since it has bugs of its own. */
const integersBelow = (value: number): number[] =>
  [...fc.maxSafeInteger().shrink(value, undefined)]
    .map((one) => one.value || Math.sign(value))
    .filter((one) => one !== value);

function simpler(value: Json): Json[] {
  if (typeof value === 'number')
    return Number.isSafeInteger(value) ? integersBelow(value) : [1, Math.trunc(value)].filter(Number.isSafeInteger);
  if (Array.isArray(value)) return integersBelow(value.length).map((length) => value.slice(0, length));
  if (typeof value !== 'string' || value.length < 2) return [];
  const characters = [...value];
  const singles = [...new Set(characters)].filter((character) => /[^\w ./~-]/u.test(character)).slice(0, 8);
  const starts = integersBelow(characters.length).map((length) => characters.slice(0, length).join(''));
  return [
    'a',
    ...singles,
    ...starts,
    characters
      .slice(1)
      .join('')
      .replace(/^[./~]+/, ''),
  ].filter((text) => text !== value && text !== '');
}

function* smallerArguments({ subject, values, links = [] }: Step, present: Set<number>): Generator<JsonObject> {
  if (!subject || !values) return;
  const { operation, source } = subject;
  const linked = links.filter(({ from }) => present.has(from)).map(({ path }) => jsonText(path).slice(0, -1));
  const places = placesIn(operation.schema, values).filter(
    ({ path, value }) =>
      value !== undefined && path.length > 0 && !linked.some((link) => link.startsWith(jsonText(path).slice(0, -1))),
  );
  const without = places.filter(({ optional, path }) => optional || typeof path.at(-1) === 'number');
  for (const { path } of without.slice(0, 50)) yield withValue(values, path, undefined) as JsonObject;
  for (const { path, value } of places) {
    // A shorter path or address leads somewhere else, and a write must not stray to another record.
    if (typeof value !== 'object' && (hazardOf(slotAt(operation, path)) || !isHarmless(value as Json, undefined, [])))
      continue;
    const isOthers = (other: Json): boolean =>
      /change|destroy/.test(operation.effect) && source.pool.find(other) !== undefined;
    for (const other of simpler(value as Json))
      if (!isOthers(other)) yield withValue(values, path, other) as JsonObject;
  }
}

function* fewerSteps(steps: Step[]): Generator<Step[]> {
  const last = steps.length - 1;
  const changing = steps.filter((step, index) => writes(step) || index === last);
  // Each sequence that still fails costs a restart, so the likeliest short ones go first.
  const topic = steps[last]?.subject?.operation.topic.at(-1);
  const alike = changing.filter(({ subject }) => subject?.operation.topic.at(-1) === topic);
  for (const some of [alike.slice(-3), changing.slice(-3), changing]) if (some.length < steps.length) yield some;
  for (let size = Math.ceil(last / 2); size >= 1; size = size > 1 ? Math.ceil(size / 2) : 0)
    for (let start = 0; start < last; start += size) yield steps.toSpliced(start, Math.min(size, last - start));
}

function* smaller(steps: Step[]): Generator<Step[]> {
  yield* fewerSteps(steps);
  const present = new Set(steps.map(({ id }) => id));
  for (const [index, step] of steps.entries())
    for (const values of smallerArguments(step, present))
      if (step.subject && isValid(step.subject, values)) yield steps.with(index, { ...step, values });
}

/** The fewest steps and smallest arguments that still fail. The last step stays. */
export async function shrink(
  steps: Step[],
  fails: (steps: Step[]) => Promise<boolean>,
  mayGoOn: () => boolean,
): Promise<Step[]> {
  const tried = new Set<string>();
  for (let best = steps; ; ) {
    const before = best;
    for (const candidate of smaller(best)) {
      if (!mayGoOn()) return best;
      const key = jsonText(candidate.map(({ id, values }) => [id, values]));
      if (tried.has(key)) continue;
      tried.add(key);
      if (!(await fails(candidate))) continue;
      best = candidate;
      break;
    }
    if (best === before) return best;
  }
}
