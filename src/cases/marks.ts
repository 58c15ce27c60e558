import type { Answer, Marks, Period, Selector } from '../model/case.ts';
import { groupBy } from '../model/collections.ts';
import { dig, isObject, type Json, type JsonPath, jsonText } from '../model/json.ts';
import { Comparison, inStructuredContent, isBookkeeping, isProtocols, kindOf } from './compare.ts';
import { aimed, DAY_MS, HOUR_MS, MINUTE_MS, mayBeLocal } from './deadlines.ts';
import {
  EVERY,
  isScalar,
  opened,
  partsFor,
  pathText,
  type Span,
  scalarsIn,
  spelledOut,
  valuesAt,
  wordsIn,
} from './select.ts';
import { TIME, timeOf } from './wildcards.ts';

// Tolerances, written from what was observed and never from a value's shape alone.

export type Tolerances = Required<Pick<Marks, 'mayDiffer' | 'anyOrder'>>;

/** The server's clock may be this far from ours, and may count whole seconds. */
const SKEW_MS = 2_000;
/** A time to the second. */
const TICKING = /\d:\d\d:\d\d|\b[12]\d{9}\b/;

/** When a call was made, in milliseconds since 1970. `since` is the start of the recording or the run. */
export interface Moment extends Period {
  sent: number;
}

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [jsonText(item), item])).values()];

/** Marks that differ only in `ahead` are on the same thing. */
export const keyOf = (mark: Selector, path = spelledOut(mark).path): string =>
  jsonText({ ...spelledOut(mark), path, ahead: undefined });

/** The first mark on each thing, without those on a text block that repeat one on the structured content. */
function once<T extends Selector>(marks: T[]): T[] {
  const keys = groupBy(marks, (mark) => keyOf(mark));
  return [...keys.values()]
    .map(([first]) => first as T)
    .filter((mark) => {
      const mirrored = keyOf(mark, inStructuredContent(spelledOut(mark).path));
      return mirrored === keyOf(mark) || !keys.has(mirrored);
    });
}

export const together = (...all: Partial<Tolerances>[]): Tolerances => ({
  mayDiffer: once(all.flatMap(({ mayDiffer = [] }) => mayDiffer)),
  anyOrder: once(all.flatMap(({ anyOrder = [] }) => anyOrder)),
});

function marksIn(path: JsonPath, text: string, spans: Span[]): Selector[] {
  return partsFor(text, spans).map((part) =>
    text === spans[0]?.text && part !== TIME ? pathText(path) : { path: pathText(path), part },
  );
}

/** A value that holds times. */
interface Timed {
  path: JsonPath;
  whole: string;
  spans: Span[];
}

export const timesIn = (value: Json): Timed[] =>
  [...scalarsIn(value)].flatMap(([path, scalar]) => {
    const whole = String(scalar);
    const times = /\d{4}/.test(whole) ? wordsIn(whole).filter(({ text }) => !Number.isNaN(timeOf(text))) : [];
    return times.length === 0 ? [] : { path, whole, spans: times.map((span) => ({ ...span, isTime: true })) };
  });

/** Tells the times that the server read from its clock while we watched from stored ones. */
export class Clock {
  readonly #clientsOwn = new Set<number>();
  /** When each deadline was set. */
  readonly #deadlines = new Map<number, number>();

  /** Marks for the times in a reply. Give it the calls in their order. */
  marks(asked: Timed[], answered: Timed[], moment: Moment, isWrite: boolean): Selector[] {
    for (const { text } of asked.flatMap(({ spans }) => spans)) this.#clientsOwn.add(timeOf(text));
    const marks = answered.flatMap(({ path, whole, spans }) => {
      const read = path.includes('_meta') ? [] : spans.filter(({ text }) => this.#isRead(text, moment, isWrite));
      return read.length === 0 ? [] : marksIn(path, whole, read).map((mark) => this.aimed(mark, [whole], moment));
    });
    return once(marks);
  }

  /** The mark with the `ahead` of its times in these texts. */
  aimed(mark: Selector, texts: string[], moment: Moment): Selector {
    return aimed(mark, texts, moment, (time) => this.#deadlines.get(time) ?? moment.ended);
  }

  #isRead(text: string, { since, sent, ended }: Moment, isWrite: boolean): boolean {
    const time = timeOf(text);
    if (this.#clientsOwn.has(time)) return false;
    // A day, or a time to the minute, stands for that whole stretch. One without a zone may be local.
    const length =
      /^[\d-]{10}$/.test(text) && text.includes('-') ? DAY_MS : /^.{11}\d\d:\d\d(?!:)/.test(text) ? 60_000 : 0;
    const readings = mayBeLocal(text) ? [time, time + new Date(time).getTimezoneOffset() * 60_000] : [time];
    if (readings.some((reading) => reading + length >= since - SKEW_MS && reading <= ended + SKEW_MS)) return true;
    // A write may set a deadline: the moment of the call and so many whole hours or, within a day, minutes.
    const unit = time < sent + DAY_MS && time % MINUTE_MS !== 0 ? MINUTE_MS : HOUR_MS;
    const past = (time - sent + SKEW_MS) % unit;
    const isSet = isWrite && length === 0 && time > ended && past <= ended - sent + 2 * SKEW_MS;
    if (isSet && !this.#deadlines.has(time)) this.#deadlines.set(time, sent);
    return this.#deadlines.has(time);
  }
}

/** The items of one list that the other lacks, counting repeats. */
function lacking<T extends { text: string }>(items: T[], others: T[]): T[] {
  const left = new Map<string, number>();
  for (const { text } of others) left.set(text, (left.get(text) ?? 0) + 1);
  return items.filter(({ text }) => (left.set(text, (left.get(text) ?? 0) - 1).get(text) as number) < 0);
}

const linesIn = (text: string): Span[] =>
  Array.from(text.matchAll(/.+/g), ({ index, 0: line }) => ({ start: index, text: line }));

/** The words of a text that stand where the other has other words, each with that word. Undefined if the two do not line up. */
export function changedWords(one: string, other: string): (Span & { other: string })[] | undefined {
  const [words, others] = [wordsIn(one), wordsIn(other)];
  if (words.length !== others.length) return undefined;
  return words
    .map((word, index) => ({ ...word, other: others[index]?.text ?? '' }))
    .filter((word) => word.text !== word.other);
}

function betweenTexts(one: string, other: string, path: JsonPath): Partial<Tolerances> {
  const [units, others] = [one, other].map(one.includes('\n') ? linesIn : wordsIn) as [Span[], Span[]];
  const [gone, come] = [lacking(units, others), lacking(others, units)];
  const shared = (all: Span[], own: Span[]) => all.flatMap((unit) => (own.includes(unit) ? [] : unit.text)).join('\n');
  const moved = shared(units, gone) !== shared(others, come);
  const changes = moved
    ? gone.map(({ start, text }, index) =>
        changedWords(text, come[index]?.text ?? '')?.map((word) => ({ ...word, start: word.start + start })),
      )
    : [changedWords(one, other)];
  if (gone.length !== come.length || changes.includes(undefined)) return { mayDiffer: [pathText(path)] };
  const spans = changes.flatMap((words = []) =>
    words.map((word) => ({ ...word, isTime: Math.abs(timeOf(word.text) - timeOf(word.other)) <= MINUTE_MS })),
  );
  return { mayDiffer: marksIn(path, one, spans), anyOrder: moved ? [pathText(path)] : [] };
}

function betweenLists(one: Json[], other: Json[], path: JsonPath): Partial<Tolerances> {
  if (one.length !== other.length) return { mayDiffer: [pathText(path)] };
  const exact = new Comparison({ exact: true });
  const partners = new Comparison({ exact: true, anyOrder: ['list'] })
    .pairs(one, other, ['list'])
    .map(([, index = 0]) => other[index]);
  const distance = (items: (Json | undefined)[]) => [...exact.differences(one, items as Json[], path)].length;
  const moved = distance(partners) < distance(other);
  const ofItems = (key: (index: number) => string | number) =>
    one.map((item, index) => together(between(item, (moved ? partners : other)[index], [...path, key(index)])));
  const general = ofItems(() => EVERY);
  const alike = one.length > 1 && distinct(general).length === 1;
  return together(
    { anyOrder: moved ? [pathText(path)] : [] },
    ...(moved || alike ? general : ofItems((index) => index)),
  );
}

const isBase64 = (path: JsonPath): boolean =>
  /^(blob|data)$/.test(String(path.at(-1))) && path[0] === 'result' && isProtocols(path);

/** The marks that would make one value agree with the other. */
export function between(first: Json | undefined, second: Json | undefined, path: JsonPath = []): Partial<Tolerances> {
  if (first === second || isBookkeeping(path)) return {};
  if (kindOf(first) !== kindOf(second)) return { mayDiffer: [{ path: pathText(path), type: 'any' }] };
  const [one, other] = [opened(first), opened(second)];
  if (Array.isArray(one) && Array.isArray(other)) return betweenLists(one, other, path);
  if (isObject(one) && isObject(other)) {
    const keys = distinct([...Object.keys(one), ...Object.keys(other)]);
    // Each has a member that the other lacks, so the names themselves are generated.
    const renamed = [one, other].every((side) => Object.keys(side).length < keys.length);
    if (renamed && path.length > 1) return { mayDiffer: [pathText(path)] };
    return together(...keys.map((key) => between(dig(one, key), dig(other, key), [...path, key])));
  }
  if (new Comparison({ exact: true }).agree(first, second, path)) return {};
  // Base64 has no words.
  return typeof first === 'boolean' || isBase64(path)
    ? { mayDiffer: [pathText(path)] }
    : betweenTexts(String(first), String(second), path);
}

/** Adds to `marks` what it takes for each of the repeats to agree with the first reply. */
export function acrossRepeats(marks: Tolerances, first: Json, repeats: Json[]): Tolerances {
  let all = marks;
  for (const repeat of repeats) {
    const left = () => [...new Comparison({ ...all, exact: true }).differences(first, repeat)];
    if (left().length > 0) all = together(all, between(first, repeat));
    all = together(all, { mayDiffer: left().map(({ path }) => pathText(path)) });
  }
  return all;
}

/** Whether a read gave another time than the recorded one, and the same in each repeat, as a clock of whole seconds does. */
export function mayTick(answer: Answer, first: Json, repeats: Json[]): boolean {
  return [...new Comparison(answer).differences(answer.body, first)].some(({ path, actual }) => {
    const isTimed = isScalar(actual) && (isBase64(path) || TICKING.test(String(actual)));
    return isTimed && repeats.every((repeat) => valuesAt(repeat, pathText(path))[0]?.[1] === actual);
  });
}

/** Whether a mark is on how long something took, by the name of the value or the words beside it. */
export function isTiming(mark: Selector): boolean {
  const { path, part, type } = spelledOut(mark);
  return (
    !type &&
    /took|elapsed|latency|(duration|time)_?(ms|us|ns)\b|\}\} ?(ms|µs|milliseconds)\b/i.test(
      `${/[^.]*$/.exec(path)} ${part}`,
    )
  );
}
