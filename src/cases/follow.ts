import type { RecordedCase, Selector } from '../model/case.ts';
import { remembered } from '../model/collections.ts';
import { type JsonPath, jsonText } from '../model/json.ts';
import { holdsPlaceholder, isPlaceholder } from '../protocol/placeholders.ts';
import type { View } from '../protocol/view.ts';
import { HANDLES, isProtocols } from './compare.ts';
import { viewsOf } from './recorded.ts';
import { partsFor, pathText, type Span, scalarsIn, selected, wordsIn } from './select.ts';

// Values that one reply gave and a later request used.

type Scalar = string | number | bigint;

export interface Link {
  value: Scalar;
  /** What the later request calls it. */
  name: string;
  /** The position of the exchange that gave it, and where in its reply. */
  from: number;
  selector: Selector;
}

export interface Use extends Link {
  /** The position of the request that used it, and where in its `params`. */
  by: number;
  at: JsonPath;
}

interface Sighting {
  from: number;
  path: JsonPath;
  whole: Scalar;
  /** Set if the value is only a part of the text. */
  span?: Span;
}

const ID_NAME = /(^|[_ -])(id|key|slug|handle|ref|number|no|uuid|ur[il])s?$|[a-z](Id|ID|Key|Ref|Number)s?$|^ID$/;
const SOURCES = /^(tools\/call|resources\/(read|list)|prompts\/get|tasks\/)/;

export const lastName = (path: JsonPath): string => String(path.findLast((key) => typeof key === 'string') ?? '');
export const isIdName = (name: string): boolean => ID_NAME.test(name);

/** Whether equal values are the same thing wherever they stand, as `tk_811f` is and `7` or `open` is not. */
export function isDistinctive(value: Scalar): boolean {
  const text = String(value);
  if (/^-?[\d.]+$/.test(text)) return text.length >= 5 && !text.endsWith('000');
  return /^\S{3,}$/.test(text) && (/\d/.test(text) || (text.length >= 8 && /[-_:]|[a-z][A-Z].*[A-Z]/.test(text)));
}

/** The word before a position in a text, `#` included. */
export const wordBefore = (text: string, position: number): string =>
  /(#|\w*)["'\s:=]*$/.exec(text.slice(Math.max(position - 60, 0), position))?.[1] ?? '';

export function selectorFor({ path, whole, span }: Omit<Sighting, 'from'>, wanted: Scalar): Selector {
  const type = typeof wanted === 'string' ? undefined : 'number';
  if (!span) return typeof whole === typeof wanted ? pathText(path) : { path: pathText(path), part: '{{*}}', type };
  const text = String(whole);
  const [part = ''] = partsFor(text, [span]);
  // Words with digits may be new each time too, so an id with a prefix is better found by that.
  const prefix = /\d/.test(part) && /^[A-Za-z]+[-_]/.exec(span.text)?.[0];
  const byPrefix = prefix && text.indexOf(prefix) === span.start;
  return { path: pathText(path), ...(byPrefix ? { pattern: `(${prefix}[\\w-]+)` } : { part }), type };
}

/** The values and the words of a result, with where they stand: whole values first, and structured ones before text. */
const sightingsIn = remembered((view: View) => {
  const found = new Map<string, Omit<Sighting, 'from'>[]>();
  const { structuredContent, _meta, ...rest } = view.result ?? {};
  const scalars = [...scalarsIn({ structuredContent, ...rest }, ['result'])];
  const add = (text: string, sighting: Omit<Sighting, 'from'>): void => {
    const earlier = found.get(text);
    if (!earlier) found.set(text, [sighting]);
    else if (earlier.length < 8) earlier.push(sighting);
  };
  for (const [path, whole] of scalars) add(String(whole), { path, whole });
  for (const [path, whole] of scalars) {
    if (typeof whole !== 'string') continue;
    const hidden = Array.from(whole.matchAll(/\[redacted-\d+\]/g), ({ index, 0: text }) => ({ start: index, text }));
    for (const span of [...hidden, ...wordsIn(whole)]) if (span.text !== whole) add(span.text, { path, whole, span });
  }
  return found;
});

/** The handles and the redacted values in a result. */
const handlesGivenBy = remembered((view: View) =>
  [...sightingsIn(view)].flatMap(([value, sightings]) => {
    const sighting = isPlaceholder(value)
      ? sightings[0]
      : sightings.find(({ path, span }) => !span && HANDLES.includes(lastName(path)) && isProtocols(path));
    return sighting ? { value, selector: selectorFor(sighting, value) } : [];
  }),
);

/** A longer argument is a document, and to trace each of its words would take time that grows with its square. */
const LONGEST_PHRASE = 4_000;

const argumentsOf = remembered(({ params: { arguments: given, uri } }: View) =>
  [...scalarsIn({ arguments: given, uri })].map(([at, whole]) => ({
    at,
    whole,
    words: typeof whole === 'string' && whole.length <= LONGEST_PHRASE ? wordsIn(whole).map(({ text }) => text) : [],
  })),
);

/** The protocol's handles, and redacted values, that requests hand back. They are followed without a mark. */
export function handlesIn(views: View[]): Use[] {
  const given = new Map<Scalar, Pick<Link, 'from' | 'selector'>>();
  const clientsOwn = new Set<Scalar>();
  return views.flatMap((view, by) => {
    const uses = [...scalarsIn(view.params)].flatMap(([at, value]): Use[] => {
      const name = lastName(at);
      const isHandle = /^(cursor|requestState|taskIds?)$/.test(name) && at[0] !== 'arguments';
      if (!isHandle && !isPlaceholder(String(value))) return [];
      const source = given.get(value);
      if (!source) clientsOwn.add(value);
      return source ? [{ ...source, value, name, by, at }] : [];
    });
    for (const { value, selector } of handlesGivenBy(view))
      if (!isPlaceholder(value) || !clientsOwn.has(value)) given.set(value, { from: by, selector });
    return uses;
  });
}

/** The arguments that an earlier reply gave. A small number or a plain word counts only where it is called an id. */
export function usesIn(views: View[], isWrite: (view: View) => boolean): Use[] {
  const seen = new Map<string, Sighting[]>();
  /** A value keeps the source that its first use had. One that the client said first has none. */
  const settled = new Map<string, Sighting | undefined>();
  const sourceOf = (text: string, name: string): Sighting | undefined => {
    const sightings = seen.get(text) ?? [];
    if (isDistinctive(text)) return settled.has(text) ? settled.get(text) : settled.set(text, sightings[0]).get(text);
    const named = sightings.filter(({ path, whole, span }) => {
      const called = span ? wordBefore(String(whole), span.start) : lastName(path);
      const isKin = called !== '' && name.toLowerCase().includes(called.toLowerCase());
      if (!span) return isIdName(called) ? isIdName(name) || /^\d+$/.test(text) : isIdName(name) && called === 'text';
      return /^\d+$/.test(text) ? isIdName(name) || isKin : isIdName(name) && (isIdName(called) || isKin);
    });
    if (/^(limit|offset|page|count|size|max|min|top|depth|priority|quantity|amount)/i.test(name) && !isIdName(name))
      return undefined;
    const key = `${name} ${text}`;
    if (!settled.has(key)) settled.set(key, named.find(({ from }) => isWrite(views[from] as View)) ?? named[0]);
    return settled.get(key);
  };
  const asked = new Set(views.flatMap(argumentsOf).flatMap(({ whole, words }) => [String(whole), ...words]));
  return views.flatMap((view, by) => {
    const uses = argumentsOf(view).flatMap(({ at, whole, words }) => {
      const name = lastName(at);
      const use = (value: Scalar): Use[] => {
        const source = holdsPlaceholder(String(whole)) ? undefined : sourceOf(String(value), name);
        return source ? [{ value, name, from: source.from, selector: selectorFor(source, value), by, at }] : [];
      };
      const direct = use(whole);
      if (direct.length > 0) return direct;
      return words.flatMap((text) => (isDistinctive(text) || (name === 'uri' && /\d/.test(text)) ? use(text) : []));
    });
    for (const [text, sightings] of SOURCES.test(view.method ?? '') ? sightingsIn(view) : []) {
      if (!asked.has(text)) continue;
      const earlier = seen.get(text) ?? [];
      if (earlier.length < 64) seen.set(text, [...earlier, ...sightings.map((each) => ({ ...each, from: by }))]);
    }
    return uses;
  });
}

/** The values that a recorded case hands from a reply to a request, and has no variable for yet. */
export function unmarkedLinks(recorded: RecordedCase): Link[] {
  const known = Object.values(recorded.recordedValues ?? {}).map(String);
  const uses = usesIn(viewsOf(recorded), () => true).filter(({ value }) => !known.includes(String(value)));
  return [...new Map(uses.map((use) => [jsonText([use.from, use.value]), use])).values()];
}

/** A value is new if a write made it, or if a read gives another each time. Any other is stored data. */
export function isNew(selector: Selector, view: View, repeats: View[]): boolean {
  const value = selected(view, selector);
  if (value === undefined) return false;
  const stillThere = ({ frames }: View) => frames.some(({ text }) => text.includes(String(value)));
  return repeats.length === 0 || repeats.some((repeat) => selected(repeat, selector) !== value && !stillThere(repeat));
}
