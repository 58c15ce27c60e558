import type { Answer, Period } from '../model/case.ts';
import { dig, isNumber, isObject, type Json, type JsonPath, jsonText, splitPath } from '../model/json.ts';
import { consistsOf } from '../model/pieces.ts';
import { holdsPlaceholder, isPlaceholder } from '../protocol/placeholders.ts';
import { isOnTime, latestIn } from './deadlines.ts';
import { EVERY, isScalar, opened, spansOf, spelledOut, withSpans, wordsIn } from './select.ts';
import { ANY, NO_VALUE, textMatches, timeOf } from './wildcards.ts';

/** `path` is where the expectation has the value. Either side may be absent. */
export interface Difference {
  path: JsonPath;
  expected: Json | undefined;
  actual: Json | undefined;
}

/** Members of the protocol that a server makes anew each time, and that a client hands back. */
export const HANDLES = ['nextCursor', 'requestState', 'taskId'];
const BOOKKEEPING = ['_meta', 'progressToken', 'ttlMs', 'cacheScope', 'ttl', 'pollIntervalMs', 'pollInterval'];
/** Clocks and time zones differ, so a marked time may be this much earlier than the recorded one. */
const SLACK_MS = 86_400_000;
/** Pairing the items of a list takes quadratic time, so beyond this many pairs the nearest is not sought. */
const MOST_PAIRS = 40_000;

/** Whether the member at a path is the protocol's, and not a part of a tool's or a resource's data. */
export const isProtocols = (path: JsonPath): boolean =>
  !path.slice(0, -1).some((key) => /^(structuredContent|text|data|properties)$/.test(String(key)));

export const isBookkeeping = (path: JsonPath): boolean =>
  BOOKKEEPING.includes(path.at(-1) as string) && isProtocols(path);

export function kindOf(value: Json | undefined): string {
  if (value === null) return 'null';
  return isNumber(value) ? 'number' : Array.isArray(value) ? 'list' : typeof value;
}

/** A tool repeats its structured content as JSON in a text block, so a mark on the one holds for the other. */
export const inStructuredContent = (path: string): string =>
  path.replace(/^result\.content\[[\d*]+\]\.text(?=[.[])/, 'result.structuredContent');

function leadsTo(steps: JsonPath, path: JsonPath): boolean {
  const isMirror = steps[1] === 'structuredContent' && path[1] === 'content' && path[3] === 'text' && path.length > 4;
  const place = isMirror ? ['result', 'structuredContent', ...path.slice(4)] : path;
  return steps.length === place.length && steps.every((step, index) => step === EVERY || step === place[index]);
}

/** The lines of a text or, if it has only one, its words, whatever their order. */
export const inAnyOrder = (text: string): string =>
  (text.includes('\n') ? text.split('\n') : wordsIn(text).map((word) => word.text)).sort().join('\n');

/** Compares values with what an answer states, allowing what its marks allow. */
export class Comparison {
  readonly #exact: boolean;
  readonly #mayDiffer;
  readonly #anyOrder: JsonPath[];
  readonly #period?: Period;

  constructor({
    exact,
    mayDiffer = [],
    anyOrder = [],
    period,
  }: Pick<Answer, 'exact' | 'mayDiffer' | 'anyOrder' | 'period'> = {}) {
    this.#period = period;
    this.#exact = exact ?? false;
    this.#mayDiffer = mayDiffer.map(spelledOut).map((mark) => ({ ...mark, steps: splitPath(mark.path) }));
    this.#anyOrder = anyOrder.map(splitPath);
  }

  isUnordered(path: JsonPath): boolean {
    return this.#anyOrder.some((steps) => leadsTo(steps, path));
  }

  agree(expected: Json | undefined, actual: Json | undefined, path: JsonPath = []): boolean {
    return Boolean(this.differences(expected, actual, path).next().done);
  }

  *differences(expected: Json | undefined, actual: Json | undefined, path: JsonPath = []): Generator<Difference> {
    if (this.#isTolerated(expected, actual, path)) return;
    // Text that holds JSON is compared as JSON, so that paths lead into it.
    const wanted = this.#exact && typeof actual === 'string' ? opened(expected) : expected;
    const found = typeof wanted === 'object' && (!this.#exact || wanted !== expected) ? opened(actual) : actual;
    // A hand-written list of another length is wrong as a whole.
    if (Array.isArray(wanted) && Array.isArray(found) && (this.#exact || wanted.length === found.length)) {
      for (const [index, other] of this.pairs(wanted, found, path)) {
        const place = [...path, index ?? other ?? 0];
        if (index !== undefined && other !== undefined) yield* this.differences(wanted[index], found[other], place);
        else yield { path: place, expected: wanted[index ?? -1], actual: found[other ?? -1] };
      }
    } else if (isObject(wanted) && isObject(found)) {
      const closed = !this.#exact && wanted[ANY] === false;
      const keys = new Set([...Object.keys(wanted), ...(this.#exact || closed ? Object.keys(found) : [])]);
      if (closed) keys.delete(ANY);
      for (const key of keys) yield* this.differences(dig(wanted, key), dig(found, key), [...path, key]);
    } else if (!this.#scalarsAgree(expected, actual, path)) yield { path, expected, actual };
  }

  /** The positions of the items that stand for each other. An item that was added or removed has no partner. */
  pairs(wanted: Json[], found: Json[], path: JsonPath): [number | undefined, number | undefined][] {
    const unordered = this.isUnordered(path);
    if (!unordered && wanted.length === found.length) return wanted.map((_, index) => [index, index]);
    const fits = (index: number, other: number) => this.agree(wanted[index], found[other], [...path, index]);
    const partners = new Map<number, number>();
    const free = new Set(found.keys());
    const pair = (index: number, other: number | undefined): void => {
      if (other !== undefined && free.delete(other)) partners.set(index, other);
    };
    const open = () => [...wanted.keys()].filter((index) => !partners.has(index));
    if (unordered) {
      const byText = new Map<string, number[]>();
      for (const [other, text] of found.map((item) => jsonText(item)).entries())
        byText.set(text, [...(byText.get(text) ?? []), other]);
      for (const index of open()) pair(index, byText.get(jsonText(wanted[index]))?.pop());
      for (const index of open())
        pair(
          index,
          [...free].find((other) => fits(index, other)),
        );
      const distance = (index: number, other: number) =>
        [...this.differences(wanted[index], found[other], [...path, index])].length;
      while (free.size > 0 && open().length > 0 && open().length ** 2 * free.size < MOST_PAIRS) {
        const all = open().flatMap((index) =>
          [...free].map((other) => [distance(index, other), index, other] as const),
        );
        const [, index, other] = all.reduce((best, next) => (next[0] < best[0] ? next : best));
        pair(index, other);
      }
    } else {
      const [shift, most] = [found.length - wanted.length, Math.min(found.length, wanted.length)];
      while (partners.size < most && fits(partners.size, partners.size)) pair(partners.size, partners.size);
      for (let index = wanted.length - 1; partners.size < most && fits(index, index + shift); index--)
        pair(index, index + shift);
    }
    for (const index of open()) pair(index, free.values().next().value);
    return [
      ...wanted.map((_, index): [number, number | undefined] => [index, partners.get(index)]),
      ...[...free].map((other): [undefined, number] => [undefined, other]),
    ];
  }

  #marksAt(path: JsonPath) {
    return this.#mayDiffer.filter(({ steps }) => leadsTo(steps, path));
  }

  /** A value that may differ must still be there, and of its type, unless its mark says `type: any`. */
  #isTolerated(expected: Json | undefined, actual: Json | undefined, path: JsonPath): boolean {
    if (this.#exact) {
      if (expected === actual || isBookkeeping(path)) return true;
      if (HANDLES.includes(path.at(-1) as string) && isProtocols(path) && kindOf(expected) === kindOf(actual))
        return true;
      if (typeof expected === 'string' && isPlaceholder(expected)) return actual !== undefined;
    }
    return this.#marksAt(path).some(
      ({ part, pattern, type }) => type === 'any' || (!part && !pattern && kindOf(expected) === kindOf(actual)),
    );
  }

  /** The text with a wildcard for each part that may differ, and the times among those parts. */
  masked(text: string, path: JsonPath): { text: string; times: number[] } {
    const spans = this.#marksAt(path)
      .flatMap((mark) => (mark.part || mark.pattern ? spansOf(text, mark) : []))
      .filter((span) => !NO_VALUE.test(span.text));
    const times = spans.filter(({ isTime }) => isTime).map((span) => timeOf(span.text));
    return { text: withSpans(text, spans, () => ANY), times };
  }

  /** The mark whose time has changed, and is not where the clock would put it. */
  untimely({ path, expected, actual }: Difference): { ahead?: string } | undefined {
    return this.#marksAt(path).find((mark) => {
      if (!this.#period || !mark.part || !(this.#exact || mark.ahead)) return false;
      const time = latestIn(String(actual), mark);
      return time && time !== latestIn(String(expected), mark) && !isOnTime(time, mark.ahead, this.#period);
    });
  }

  #scalarsAgree(expected: Json | undefined, actual: Json | undefined, path: JsonPath): boolean {
    if (!this.#exact && typeof expected === 'string' ? textMatches(expected, actual) : expected === actual) return true;
    if (!isScalar(expected) || !isScalar(actual) || kindOf(expected) !== kindOf(actual)) return false;
    const [wanted, found] = [this.masked(String(expected), path), this.masked(String(actual), path)];
    if (Math.min(...found.times) < Math.min(...wanted.times) - SLACK_MS) return false;
    if (this.untimely({ path, expected, actual })) return false;
    if (this.#exact && holdsPlaceholder(wanted.text))
      return consistsOf(wanted.text.split(/\[redacted-\d+\]/), found.text);
    return this.isUnordered(path) ? inAnyOrder(wanted.text) === inAnyOrder(found.text) : wanted.text === found.text;
  }
}
