import type { Json } from '../model/json.ts';
import { consistsOf } from '../model/pieces.ts';

/** The wildcard of an expectation. Alone it matches any value, and inside a string any text. */
export const ANY = '{{*}}';

const UUID = /(?<![\da-f])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![\da-f])/gi;
const TIMES = [
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?/g,
  /[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT/g,
  // Seconds or milliseconds since 1970, after a name that says so.
  /(?<=(?:[a-z]At|_at|[Tt]ime|[Tt]imestamp|\bts|\bnow)"?[:=] ?)[12]\d{9}(?:\d{3})?(?:\.\d{1,9})?(?!\d)/g,
];

/** The text with a wildcard for each UUID and each timestamp. */
export function normalised(text: string): string {
  return TIMES.reduce((rest, time) => rest.replace(time, '{{*time}}'), text.replace(UUID, '{{*uuid}}'));
}

export function textMatches(wanted: string, actual: Json | undefined): boolean {
  if (wanted === ANY) return actual !== undefined;
  if (!wanted.includes('{{*') || typeof actual !== 'string') return wanted === actual;
  const read = /\{\{\*(time|uuid)\}\}/.test(wanted) ? normalised : String;
  return consistsOf(read(wanted).split(ANY), read(actual));
}
