import type { JsonObject } from '../model/json.ts';
import { isNumber, numberFrom } from '../model/json.ts';
import { compilePattern } from './pattern.ts';
import { asWritten } from './scalars.ts';

const LONGEST = 10_000;
const VARIANTS = 20;

// Reserved names and addresses, so that a tool which uses one reaches nobody.
const FORMATS = new Map<unknown, string>(
  Object.entries({
    'uri url iri uri-reference iri-reference uri-template': 'https://sample.invalid/sample',
    'email idn-email': 'sample@sample.invalid',
    'hostname idn-hostname': 'sample.invalid',
    'uuid uuid4 guid': '00000000-0000-4000-8000-000000000000',
    'date-time': '2024-01-01T00:00:00Z',
    date: '2024-01-01',
    time: '00:00:00Z',
    duration: 'PT1S',
    ipv4: '192.0.2.1',
    ipv6: '2001:db8::1',
    'byte base64 base64url': 'c2FtcGxl',
    'json-pointer': '/sample',
    'relative-json-pointer int32 int64 decimal': '1',
  }).flatMap(([names, text]) => names.split(' ').map((name) => [name, text] as const)),
);

/** The values of a numeric keyword in schemas that all apply. */
export function limitsOf(schemas: JsonObject[], ...keywords: string[]): number[] {
  return schemas
    .flatMap((schema) => keywords.map((key) => schema[key]))
    .filter(isNumber)
    .map(Number);
}

/** Guesses near 1, or near the bound closest to it. The caller keeps those that fit. */
export function* numberGuesses(schemas: JsonObject[], integer: boolean): Generator<number | bigint> {
  const low = Math.max(...limitsOf(schemas, 'minimum', 'exclusiveMinimum'));
  const high = Math.min(...limitsOf(schemas, 'maximum', 'exclusiveMaximum'));
  const centre = Math.min(Math.max(1, low), high);
  const divisors = limitsOf(schemas, 'multipleOf');
  for (const step of new Set([1, ...divisors, divisors.reduce((product, divisor) => product * divisor, 1)])) {
    for (let distance = 0; distance < VARIANTS; distance++) {
      for (const offset of new Set([distance, -distance])) {
        const guess = (Math.ceil(centre / step) + offset) * step;
        if (Number.isFinite(guess)) yield (Number.isInteger(guess) ? guess : Number(guess.toPrecision(15))) + 0;
      }
    }
  }
  // Past 2^53 the guesses above are rounded, and may all miss a narrow range.
  const bounds = schemas.flatMap((one) => [one.minimum, one.exclusiveMinimum, one.maximum, one.exclusiveMaximum]);
  for (const bound of bounds.map(asWritten).filter((one) => typeof one === 'bigint'))
    yield* [bound, bound + 1n, bound - 1n].map((guess) => numberFrom(String(guess)));
  if (!integer) yield* [centre, (low + high) / 2].filter(Number.isFinite);
}

const PATTERN_PART =
  /\((?:\?(?:[:=!]|<[=!]|<\w+>))?|\[(?:\\.|[^\]\\])*\]|\\(?:[pP]\{[^}]*\}|u\{\w+\}|u\w{4}|x\w\w|.)|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const PRINTABLE = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
const CHARACTERS = [...'a1A', ...PRINTABLE];

function characterFor(atom: string): string {
  if (/^(?:[$^]|\\[bB])$/.test(atom)) return '';
  const pattern = compilePattern(`^${atom}$`);
  return [...CHARACTERS, ...atom].find((character) => pattern.test(character)) ?? '';
}

function repetitions(quantifier: string): [least: number, most: number] | undefined {
  if (/^[*+?]/.test(quantifier)) return [quantifier[0] === '+' ? 1 : 0, quantifier[0] === '?' ? 1 : LONGEST];
  const [, least, comma, most] = /^\{(\d+)(,?)(\d*)\}/.exec(quantifier) ?? [];
  return least === undefined ? undefined : [Number(least), Number(comma ? most || LONGEST : least)];
}

/** Text for a pattern, from its first alternatives and up to `spare` repeated characters. Lookarounds are ignored. */
function spell(source: string, spare: number): string {
  const parts = source.match(PATTERN_PART) ?? [];
  let position = 0;
  let left = spare;
  const group = (): string => {
    let text = '';
    let first: string | undefined;
    for (let part = parts[position++]; part !== undefined && part !== ')'; part = parts[position++]) {
      if (part === '|') {
        first ??= text;
        continue;
      }
      const atom = part.startsWith('(') ? group() : characterFor(part);
      const range = repetitions(parts[position] ?? '');
      if (range) position++;
      if (atom === '' || /^\(\?<?[=!]/.test(part)) continue;
      const [least, most] = range ?? [1, 1];
      const extra = Math.max(0, Math.min(most - least, Math.ceil(left / atom.length)));
      left -= extra * atom.length;
      text = (text + atom.repeat(Math.min(least + extra, Math.ceil(LONGEST / atom.length)))).slice(0, LONGEST);
    }
    return first ?? text;
  };
  return group();
}

function spellings(source: string, length: number): string[] {
  try {
    const shortest = spell(source, 0);
    const spelled = [spell(source, Math.max(length, 1) - shortest.length), spell(source, 1), shortest];
    return [...spelled, shortest.padEnd(length, 'a'), shortest.padStart(length, 'a')];
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

/** Harmless guesses, the most natural first. The caller keeps those that fit. */
export function* stringGuesses(schemas: JsonObject[]): Generator<string> {
  const least = Math.max(0, ...limitsOf(schemas, 'minLength'));
  const most = Math.min(...limitsOf(schemas, 'maxLength'));
  if (least > LONGEST) return;
  const sized = (suffix: string) =>
    'sample'.padEnd(least - suffix.length, 'sample').slice(0, Math.max(0, most - suffix.length)) + suffix;
  yield* schemas.flatMap(({ format, contentEncoding }) => FORMATS.get(format ?? contentEncoding) ?? []);
  yield sized('');
  const patterns = schemas.map(({ pattern }) => pattern).filter((pattern) => typeof pattern === 'string');
  if (patterns.length > 0) yield* [sized('').toUpperCase(), ...new Set(FORMATS.values()), sized('A1!')];
  const spelled = patterns.map((pattern) => spellings(pattern, least));
  yield* spelled.flat();
  // Several patterns usually ask for a beginning and an ending.
  const pieces = spelled.map(([first]) => first);
  if (pieces.length > 1) yield* [pieces.join(''), pieces.toReversed().join('')];
  for (let variant = 2; variant < VARIANTS; variant++) yield sized(String(variant));
}
