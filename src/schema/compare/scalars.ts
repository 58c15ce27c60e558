import { arrayOf, dig, isNumber, type Json, type JsonObject } from '../../model/json.ts';
import { hasFormat } from '../formats.ts';
import { numberGuesses, stringGuesses } from '../sample-scalars.ts';
import { asWritten } from '../scalars.ts';
import { type Attempts, type Case, doubtAbout, type Solver, sizeRange } from './goal.ts';
import { patternOf, textFor } from './texts.ts';

const LONGEST_TEXT = 1_100_000;
/** A range with no more numbers than this is tried in full. */
const MOST_NUMBERS = 200;
const CHARACTERS = [...'aA1_-. /:@zZ09+=,;!?#$%&*()[]{}<>|~^\'"\\\né'];
const OPPOSITE: Record<string, string> = {
  minimum: 'exclusiveMaximum',
  exclusiveMinimum: 'maximum',
  maximum: 'exclusiveMinimum',
  exclusiveMaximum: 'minimum',
};

const offered = ({ meets }: Case): Json[] =>
  meets.flatMap(({ schema }) => [...arrayOf(dig(schema, 'examples')), dig(schema, 'default') ?? []].flat());

function* guessing(values: Iterable<Json>, { faults }: Case, complete: boolean): Attempts {
  for (const value of new Set(values)) yield { value, cause: { steps: [], keyword: faults[0]?.keyword }, guess: true };
  if (!complete) yield doubtAbout(faults);
}

/** The texts that read best as a witness. */
function naturalTexts(one: Case, least: number, most: number): string[] {
  const schemas = one.meets.map(({ own }) => own);
  const sized = [...schemas, { minLength: least }, Number.isFinite(most) ? { maxLength: most } : {}];
  const seeds = [...stringGuesses(sized), ...stringsAmong(offered(one))];
  if (least > LONGEST_TEXT) return seeds;
  // A sample of a format, such as an address, often keeps its form when it is made longer at one end.
  const [sample = ''] = stringGuesses(schemas);
  const repeated = ['a', 'A', '1'].map((character) => character.repeat(least));
  return [...seeds, ...repeated, sample.padEnd(least, 'a'), sample.padStart(least, 'a')];
}

/** Further guesses, for the patterns that have no automaton. */
function* variedTexts(seeds: string[], patterns: string[]): Generator<string> {
  for (const pattern of patterns)
    for (const minLength of [2, 3, 5, 9, 33, 300]) yield* stringGuesses([{ pattern, minLength }]);
  for (const seed of new Set(seeds.filter(({ length }) => length < 300 && length > 0)))
    for (const character of CHARACTERS)
      yield* [seed + character, character + seed, seed.slice(0, -1) + character, character + seed.slice(1)];
}

const stringsAmong = (values: (Json | undefined)[]): string[] => values.filter((value) => typeof value === 'string');

/** The patterns that a text must not match, if it is to have the case's faults. */
const avoided = ({ faults }: Case): string[] =>
  faults.flatMap(({ part: { own }, keyword }) => {
    if (keyword === 'pattern') return String(own.pattern);
    return keyword === 'enum' || keyword === 'const'
      ? patternOf(stringsAmong(keyword === 'enum' ? arrayOf(own.enum) : [own.const]))
      : [];
  });

export function* stringAttempts(one: Case, solver: Solver): Attempts {
  const { meets, faults } = one;
  const [least, most] = sizeRange(one, 'Length');
  if (least > most) return;
  // A text that lacks the format which its schema states may never have been valid, so it shows no change.
  const isFormed = (text: string) => faults.length === 0 || meets.every(({ own }) => hasFormat(text, own.format));
  const natural = naturalTexts(one, least, most);
  yield* guessing(natural.filter(isFormed), one, true);
  const [matching, avoiding] = [stringsAmong(meets.map(({ own }) => own.pattern)), avoided(one)];
  const found = textFor({ matching, avoiding, least, most }, (steps) => solver.spend(steps));
  if (found === 'none') return;
  if (found && isFormed(found.text)) yield* guessing([found.text], one, true);
  const varied = matching.length + avoiding.length > 0 ? [...variedTexts(natural, matching)] : [];
  yield* guessing(varied.filter(isFormed), one, false);
}

type Bound = { limit: number | bigint; open: boolean };

function boundsOf(schemas: JsonObject[], closed: string, open: string): Bound[] {
  return [closed, open].flatMap((keyword) =>
    schemas
      .map((schema) => schema[keyword])
      .filter(isNumber)
      .map((limit) => ({ limit: asWritten(limit), open: keyword === open })),
  );
}

export function* numberAttempts(one: Case): Attempts {
  const { kind, meets, faults } = one;
  const beyond = faults.flatMap(({ part, keyword }): JsonObject[] => {
    const opposite = OPPOSITE[keyword];
    return opposite ? [{ [opposite]: part.own[keyword] }] : [];
  });
  const schemas: JsonObject[] = [...meets.map(({ own }) => own), ...beyond];
  const lows = boundsOf(schemas, 'minimum', 'exclusiveMinimum');
  const highs = boundsOf(schemas, 'maximum', 'exclusiveMaximum');
  const crosses = (low: Bound, high: Bound) =>
    low.open || high.open ? low.limit >= high.limit : low.limit > high.limit;
  if (lows.some((low) => highs.some((high) => crosses(low, high)))) return;

  const steps = [
    ...schemas
      .map(({ multipleOf }) => multipleOf)
      .filter(isNumber)
      .map(Number),
    ...(kind === 'integer' ? [1] : []),
  ];
  const divisors = faults.flatMap(({ part, keyword }) => (keyword === 'multipleOf' ? Number(part.own.multipleOf) : []));
  const divides = (divisor: number) => steps.some((step) => Number.isInteger(Number((step / divisor).toPrecision(15))));
  if ([...divisors, ...(kind === 'fraction' ? [1] : [])].some(divides)) return;

  const low = Math.max(...lows.map(({ limit }) => Number(limit)));
  const high = Math.min(...highs.map(({ limit }) => Number(limit)));
  const step = Math.max(0, ...steps);
  const isExact = Math.max(Math.abs(low), Math.abs(high)) < 1e12;
  if (isExact && low === high) return yield* guessing([low], one, true);
  if (isExact && (high - low) / step <= MOST_NUMBERS) {
    const first = Math.floor(low / step);
    const length = Math.ceil(high / step) - first + 1;
    const all = Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15)) + 0);
    return yield* guessing(all, one, true);
  }
  const near = [low, high, 0].filter(Number.isFinite);
  const fractions = near.flatMap((bound) => [0.5, 0.25, 0.1, 0.001, 1e-7].flatMap((gap) => [bound + gap, bound - gap]));
  const guesses = [...numberGuesses(schemas, kind === 'integer')];
  yield* guessing(kind === 'integer' ? guesses : [...fractions, ...guesses], one, false);
}
