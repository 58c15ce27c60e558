import type { Json, JsonObject } from '../../../model/json.ts';
import { limitsOf } from '../../../schema/sample-scalars.ts';

// Values that a schema allows and that handlers often mishandle. The caller keeps those that fit.

export const ACCENTED = 'café';

/** None of these leads out of a folder or does anything in a shell. */
export const TEXTS = [
  '',
  ' ',
  'a',
  'e',
  'no such thing',
  'Two Words',
  '日本語',
  '😀',
  'İß',
  'e\u0301\u202e',
  '(',
  '[',
  'a\\',
  '+',
  '100%',
  "o'neil",
  '"a"',
  'a,b',
  'a:b',
  'a.b',
  'a/b',
  'a=b?c#d',
  '{a}',
  ' a ',
  'a\nb',
  'a\tb',
  'a\u0000b',
  '0',
  '-1',
  '1.5',
  '9'.repeat(20),
  'null',
  'constructor',
  '__proto__',
];

const DAYS = ['2024-02-29', '2023-12-31', '2024-01-31', '2024-03-10', '2024-06-15', '2025-01-01', '1970-01-01'];
const FAR_DAYS = ['1969-12-31', '2099-12-31', '0001-01-01', '9999-12-31'];
const CLOCKS = ['00:00:00Z', '23:59:59.999Z', '12:30:00+05:30', '02:30:00-08:00'];
const DATES = [...DAYS, ...FAR_DAYS];
const MOMENTS = [...DATES.map((day) => `${day}T12:00:00Z`), ...CLOCKS.map((clock) => `2024-02-29T${clock}`)];

const BY_FORMAT: Record<string, string[]> = {
  date: DATES,
  'date-time': MOMENTS,
  time: CLOCKS,
  duration: ['PT0S', 'P1D', 'P1W', 'PT1.5S', 'P1Y2M3DT4H'],
  uuid: ['00000000-0000-0000-0000-000000000000', 'ABCDEF01-2345-4789-ABCD-EF0123456789'],
  email: ['a+b@example.com', "O'Neil.x@mail.example.com"],
};

/** Text of the same look as `usual`: one that a pattern may allow, though the server has no such record. */
function nearMisses(usual: string): string[] {
  const digits = ['0', '9'].map((digit) => usual.replace(/\d/g, digit));
  return [...digits, usual.toUpperCase(), usual.toLowerCase(), usual.slice(0, 2), `${usual} `, `${usual}x`];
}

export function textEdges(reading: JsonObject[], usual: string): string[] {
  const format = reading.find((one) => typeof one.format === 'string')?.format as string | undefined;
  if (format !== undefined) return Object.hasOwn(BY_FORMAT, format) ? (BY_FORMAT[format] as string[]) : [];
  const lengths = [...limitsOf(reading, 'minLength', 'maxLength'), 300, 5_000].filter((length) => length <= 100_000);
  // Without a format, text that only looks like a date is allowed too.
  const dates = /^\d{4}-\d\d-\d\d/.test(usual)
    ? [...DATES, ...MOMENTS, '2023-02-30', '2024-13-01', '2024-02-29T12:00:00']
    : [];
  const clocks = /^\d\d:\d\d$/.test(usual) ? ['00:00', '23:59', '24:00', '9:5'] : [];
  const long = lengths.flatMap((length) => ['a'.repeat(length), 'ab é'.repeat(length).slice(0, length)]);
  return [...dates, ...clocks, ...TEXTS, ...long, ...nearMisses(usual)];
}

/** A tool may take as long as such an argument says. */
const WAITS = /duration|delay|sleep|wait|timeout|interval|seconds|millis|(?:^|_)(?:ms|secs?)$/i;
/** A tool may work or allocate in proportion to such an argument. */
const SIZES = /count|limit|size|length|num|times|repeat|depth|steps|max|width|height|rows|^[nk]$/i;
const SMALL = [0, 1, -1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 24, 31, 60, 100, 101, 256, 1000, -1000];
const FRACTIONS = [0.5, -0.5, 0.1 + 0.2, 2.5, 19.99, 1e-7];
const HUGE = [Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER, 1e21, 1e308];

/** `bold` allows numbers that may keep a server busy until it is restarted. */
export function numberEdges(reading: JsonObject[], name: string, bold: boolean): number[] {
  const bounds = limitsOf(reading, 'minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum');
  const near = bounds.flatMap((bound) => [bound, bound + 1, bound - 1, bound + 0.001, bound - 0.001]);
  const [low, high] = [Math.min(...bounds), Math.max(...bounds)];
  const whole = high - low <= 64 ? Array.from({ length: high - low }, (_, step) => Math.ceil(low) + step) : [];
  const isSize = SIZES.test(name);
  const all = [0, ...near, ...SMALL, ...FRACTIONS, ...whole, ...(isSize ? [] : [2 ** 31]), ...HUGE];
  if (WAITS.test(name)) return all.filter((value) => value <= 1);
  return bold || !isSize ? all : all.filter((value) => value <= 10_000);
}

/** For a member that may be anything, and for the members of an object that declares none. */
export const ANYTHING: Json[] = [null, 0, 1.5, true, '', 'a', [], ['a', 1], {}, { a: { b: null } }];
