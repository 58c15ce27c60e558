import type { Json } from '../model/json.ts';

/** In an expectation: alone, any value; within text, any text. */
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
  const text = read(actual);
  const [first = '', ...parts] = read(wanted).split(ANY);
  const last = parts.pop();
  if (last === undefined) return first === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}
