import type { Json } from '../model/json.ts';
import { consistsOf } from '../model/pieces.ts';

/** The wildcard of an expectation. Alone it matches any value, and inside a string any text. */
export const ANY = '{{*}}';
export const TIME = '{{*time}}';

const UUID = /(?<![\da-f])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![\da-f])/gi;
const DAY = /\d{4}-\d\d-\d\d/.source;
const CLOCK = /[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?/.source;
const HTTP_DATE = /[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT/.source;
/** Seconds or milliseconds since 1970. */
const EPOCH = /[12]\d{9}(?:\d{3})?(?:\.\d{1,9})?(?!\d)/.source;
const NAMED_EPOCH = `(?<=(?:[a-z]At|_at|[Tt]ime|[Tt]imestamp|\\bts|\\bnow)"?[:=] ?)${EPOCH}`;
const STATED_TIME = new RegExp(`${DAY}${CLOCK}|${HTTP_DATE}|${NAMED_EPOCH}`, 'g');

/** The source of a regular expression for a time or a day in any of the usual forms. */
export const TIME_FORMS = `${DAY}(?:${CLOCK})?|${HTTP_DATE}|${EPOCH}`;
/** A time of day as it is written for people, such as `1:45:47 PM` or `29.12.2026, 13:45:47`. */
export const TIME_OF_DAY = /(?:\d\d?[./]\d\d?[./]\d{4},? )?\d\d?:\d\d:\d\d(?:\.\d{1,9})?(?:\s[AaPp][Mm])?/.source;
/** What a program prints where it has no value. No mark or recorded capture stands for it. */
export const NO_VALUE = /(^|[-_])(undefined|null|NaN|None)$/;
const ONLY_TIME = new RegExp(`^(?:${TIME_FORMS})$`);

/** Milliseconds since 1970, or NaN if the text is no time. One without a zone is read as UTC. */
export function timeOf(text: string): number {
  if (!ONLY_TIME.test(text)) return Number.NaN;
  if (/^[\d.]+$/.test(text)) return Number(text) * (Number(text) < 1e11 ? 1000 : 1);
  return Date.parse(/^\d.{10}[\d:.]+$/.test(text) ? `${text.replace(' ', 'T')}Z` : text);
}

const normalised = (text: string): string => text.replace(UUID, '{{*uuid}}').replace(STATED_TIME, TIME);

/** Whether a value fits the text of a hand-written expectation, which may hold wildcards. */
export function textMatches(wanted: string, actual: Json | undefined): boolean {
  if (wanted === ANY) return actual !== undefined;
  if (!wanted.includes('{{*') || typeof actual !== 'string') return wanted === actual;
  const read = /\{\{\*(time|uuid)\}\}/.test(wanted) ? normalised : String;
  return consistsOf(read(wanted).split(ANY), read(actual));
}
