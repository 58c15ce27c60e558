import type { Selector } from '../model/case.ts';
import {
  childPath,
  dig,
  isNumber,
  type Json,
  type JsonObject,
  type JsonPath,
  numberFrom,
  parseJson,
  splitPath,
} from '../model/json.ts';
import { headerValue } from '../protocol/headers.ts';
import { notificationsOf, type View } from '../protocol/view.ts';
import { TIME, TIME_FORMS, TIME_OF_DAY } from './wildcards.ts';

// The one way in which captures, checks and marks point at a value.

/** In a path, every item of a list or member of an object. */
export const EVERY = '*';

const LETTER = '[\\p{L}\\p{N}_\\-]';
const WORD = `${LETTER}+(?:\\.${LETTER}+)*`;
const WORD_OR_TIME = `(?<!${LETTER})(?:(?:${TIME_FORMS}|${TIME_OF_DAY})(?!${LETTER})|${WORD})`;
const WORDS = new RegExp(WORD_OR_TIME, 'gu');

/** A stretch of a text. */
export interface Span {
  start: number;
  text: string;
  isTime?: boolean;
}

/** The words, numbers, ids and times of a text. */
export const wordsIn = (text: string): Span[] =>
  Array.from(text.matchAll(WORDS), (match) => ({ start: match.index, text: match[0] }));

export function withSpans<T extends Span>(text: string, spans: T[], replacement: (span: T) => string): string {
  let [result, position] = ['', 0];
  for (const span of spans.toSorted((one, other) => one.start - other.start)) {
    if (span.start < position) continue;
    result += text.slice(position, span.start) + replacement(span);
    position = span.start + span.text.length;
  }
  return result + text.slice(position);
}

export const spelledOut = (selector: Selector): Exclude<Selector, string> =>
  typeof selector === 'string' ? { path: selector } : selector;

/** What the wildcards of `part`, or the first group of `pattern`, stand for wherever it occurs in the text. */
export function spansOf(text: string, { part = '', pattern }: Exclude<Selector, string>): Span[] {
  const pieces = part.split(/(\{\{\*(?:time)?\}\})/);
  const wildcards = pieces.filter((_, index) => index % 2);
  const sourceOf = (piece: string, index: number): string => {
    if (index % 2 === 0) return piece.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
    return piece === TIME ? `(?<!\\d)(${TIME_FORMS})` : `(${WORD_OR_TIME})`;
  };
  const expression =
    pattern === undefined ? new RegExp(pieces.map(sourceOf).join(''), 'dgu') : new RegExp(pattern, 'dg');
  return [...text.matchAll(expression)].flatMap(({ indices: [whole, ...groups] = [] }) =>
    (pattern === undefined ? groups : [groups[0] ?? whole]).flatMap((range, index) =>
      range ? { start: range[0], text: text.slice(...range), isTime: wildcards[index] === TIME } : [],
    ),
  );
}

/** The object or list that a text holds as JSON. Any other value is returned as it is. */
export function opened(value: Json | undefined): Json | undefined {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

export const isScalar = (value: Json | undefined): value is string | number | bigint =>
  typeof value === 'string' || isNumber(value);

export function membersOf(value: Json | undefined): [key: string | number, member: Json][] {
  if (Array.isArray(value)) return [...value.entries()];
  return typeof value === 'object' && value ? (Object.entries(value) as [string, Json][]) : [];
}

/** Every string and number, also those in JSON that a text holds. */
export function* scalarsIn(
  value: Json | undefined,
  path: JsonPath = [],
): Generator<[JsonPath, string | number | bigint]> {
  const inner = opened(value);
  if (isScalar(inner)) yield [path, inner];
  for (const [key, member] of membersOf(inner)) yield* scalarsIn(member, [...path, key]);
}

export const pathText = (path: JsonPath): string =>
  path.reduce<string>((text, key) => (key === EVERY ? `${text}[*]` : childPath(text, key)), '');

/** The values at a path, each with its own. */
export function valuesAt(root: Json | undefined, path: string): [JsonPath, Json | undefined][] {
  let found: [JsonPath, Json | undefined][] = [[[], root]];
  for (const step of splitPath(path)) {
    found = found.flatMap(([place, value]) => {
      const holder = opened(value);
      const members = step === EVERY ? membersOf(holder) : [[step, dig(holder, step)] as const];
      return members.map(([key, member]): [JsonPath, Json | undefined] => [[...place, key], member]);
    });
  }
  return found;
}

/** What paths start from: the response, and as `progress` the parameters of its progress notifications. */
export function outcomeOf(view: View): JsonObject {
  const { jsonrpc: _, id: __, ...reply } = view.reply ?? {};
  return { ...reply, progress: notificationsOf(view, 'notifications/progress').map(({ params = null }) => params) };
}

/** The first value that a selector finds in an exchange. */
export function selected(view: View, selector: Selector): Json | undefined {
  const place = spelledOut(selector);
  const header = /^headers\.(.+)/.exec(place.path)?.[1];
  const whole = header
    ? headerValue(view.exchange.response?.headers, header)
    : valuesAt({ ...view.reply, ...outcomeOf(view) }, place.path)[0]?.[1];
  const inText = place.part !== undefined || place.pattern !== undefined;
  const value = inText ? (isScalar(whole) ? spansOf(String(whole), place)[0]?.text : undefined) : whole;
  if (place.type !== 'number' || typeof value !== 'string') return value;
  return /^-?\d+(\.\d+)?$/.test(value) ? numberFrom(value) : undefined;
}

/** The shortest `part` around each of these spans that selects nothing else in the text. */
export function partsFor(text: string, spans: Span[]): string[] {
  const starts = new Set(spans.map(({ start }) => start));
  // Wildcards hold no space, so each chunk has as many as it covers spans. A timing keeps its unit, which tells it for one.
  const chunks = withSpans(text, spans, ({ isTime }) => (isTime ? TIME : '{{*}}')).split(
    /(?<=\s)(?=\S)(?!(?:ms|µs|milliseconds)\b)/,
  );
  const parts: string[] = [];
  const covered = new Set<number>();
  let seen = 0;
  for (const [index, chunk] of chunks.entries()) {
    const own = spans.slice(seen, seen + (chunk.match(/\{\{\*(time)?\}\}/g)?.length ?? 0));
    seen += own.length;
    if (own.every(({ start }) => covered.has(start))) continue;
    for (let width = index > 0 ? 1 : 0; ; width = width * 2 || 1) {
      const part = chunks
        .slice(Math.max(index - width, 0), index + (index > 0 ? width : width + 1))
        .join('')
        .trim();
      const found = spansOf(text, { path: '', part });
      if (width <= chunks.length && found.some(({ start }) => !starts.has(start))) continue;
      parts.push(part);
      for (const { start } of found) covered.add(start);
      break;
    }
  }
  return [...new Set(parts)];
}
