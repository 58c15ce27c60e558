import { type JsonVisitor, scanJson } from '../model/json-text.ts';
import { LISTS, MetaKey } from '../protocol/constants.ts';
import { CREDENTIAL_HINT, isVocabulary, namesSecret, WELL_KNOWN_SECRET } from '../protocol/credentials.ts';
import { credentialEdits, labelledEdits } from './by-key.ts';
import type { KnownValues } from './by-value.ts';
import { type Edit, shifted, type Withhold } from './edits.ts';
import { BACKSLASH, ontoEscaped, unescapedString } from './escapes.ts';
import { looksGenerated } from './looks.ts';
import { type Kind, type Zone, zoneOf } from './zones.ts';

/** An argument to withhold, by its path below `params.arguments`. `*` stands for any member or item. */
export interface ArgumentPath {
  steps: string[];
  mirrored: boolean;
}

/** What to look for in a text. Learning and redacting are the same scan with a different `withhold`. */
export interface Search {
  withhold: Withhold;
  paths: ArgumentPath[];
  known?: KnownValues;
  /** Values that a text may hold by coincidence. They are not removed from keys, names or descriptors. */
  common?: KnownValues[];
  /** Arguments with these values are mirrored in a header. */
  mirrored?: ReadonlySet<string>;
}

/** How many times JSON inside a string of JSON is opened. Deeper text is searched as plain text. */
const EMBEDDINGS = 6;
const OPENING = /^\s*[[{"]|\{\s*"|\[\s*["{[]/g;
/** Text with a backslash and one of these is read string by string: the escapes may hide a name, JSON or a secret. */
const NEEDS_DECODING = /\\[u"\\]|%|&[#a-z]/i;
/** The protocol's own numbers stay, even when a secret has the same digits. */
const PROTOCOL_NUMBERS = new Set(['id', 'requestId', 'progressToken', 'code', 'ttlMs', 'progress', 'total']);

/** The members of a result that describe the target. Pins are made of them. */
const DESCRIPTORS = new Set([
  ...Object.values(LISTS).map(({ member }) => member),
  ...['serverInfo', MetaKey.serverInfo, 'instructions'],
]);
/** The members of `params` that name a descriptor. */
const NAMES = new Set(['name', 'uri', 'ref']);

const soughtIn = ({ known, common = [] }: Search): KnownValues[] => (known ? [known, ...common] : common);
const isKnown = (text: string, search: Search): boolean => soughtIn(search).some(({ values }) => values.has(text));

/** Every span to withhold in a text, which may be JSON, hold JSON, or be broken. */
export function findEdits(text: string, search: Search, embedding = 0): Edit[] {
  if (text.length < 4) return [];
  const { withhold } = search;
  if (isKnown(text, search)) return [{ start: 0, end: text.length, text: withhold(text) }];
  const byValue = () => soughtIn(search).flatMap((values) => values.edits(text, withhold));
  const hinted = CREDENTIAL_HINT.test(text) || text.search(WELL_KNOWN_SECRET) >= 0;
  const hasArguments = (search.paths.length > 0 || search.mirrored?.size) && text.includes('"arguments"');
  if (!hinted && !hasArguments && !(text.includes('\\') && NEEDS_DECODING.test(text))) {
    const found = byValue();
    if (found.length === 0 || isVocabulary(text)) return [];
    if (!/[[{"]/.test(text)) return found;
  } else if (isVocabulary(text)) return [];

  const reader = new JsonReader(text, search, embedding);
  for (let at = 0; embedding < EMBEDDINGS; ) {
    OPENING.lastIndex = at;
    const opening = OPENING.exec(text);
    if (!opening) break;
    at = reader.read(opening.index + opening[0].search(/\S/));
    if (opening.index === 0 && text.slice(at).trim() === '') return reader.edits;
  }
  return reader.edits.concat(hinted ? labelledEdits(text, withhold) : [], byValue());
}

/** The text by which a number is compared with a header. Digits beyond a double's precision still count. */
export function numberText(literal: string): string {
  return /^-?[1-9]\d*$/.test(literal) ? literal : String(Number(literal));
}

/** The integers just past 2^53 that our own cases send. They are no secret, and rules must see them as numbers. */
export function isRangeProbe(text: string): boolean {
  return /^-?900719925474099[23]$/.test(text);
}

interface Place {
  zone: Zone;
  /** The key of the value, or of the array that holds it. */
  name: string;
  /** The value is, or lies in, a descriptor or the name of one. */
  describes?: boolean;
  /** Inside `params.arguments`: what is left of each path that leads through here. */
  paths?: ArgumentPath[] | undefined;
}

interface Frame {
  place: Place;
  isArray: boolean;
  index: number;
  key?: string | undefined;
  /** A credential's name given as a value, as in `{"name": "token", "value": …}` or `["--token", …]`. */
  label?: string | undefined;
}

class JsonReader implements JsonVisitor {
  readonly edits: Edit[] = [];
  readonly #text: string;
  readonly #search: Search;
  readonly #embedding: number;
  #frames: Frame[] = [];

  constructor(text: string, search: Search, embedding: number) {
    this.#text = text;
    this.#search = search;
    this.#embedding = embedding;
  }

  read(from: number): number {
    this.#frames = [];
    return scanJson(this.#text, from, this);
  }

  open(kind: 'object' | 'array'): void {
    this.#frames.push({ place: this.#place(kind), isArray: kind === 'array', index: 0 });
  }

  close(): void {
    this.#frames.pop();
  }

  comma(): void {
    const frame = this.#frames.at(-1) as Frame;
    frame.key = undefined;
    frame.index++;
  }

  string(written: string, start: number): void {
    const value = unescapedString(written);
    const frame = this.#frames.at(-1);
    const isKey = frame && !frame.isArray && frame.key === undefined;
    const found = isKey ? this.#keyEdits(frame, value) : this.#valueEdits(frame, value);
    if (found.length === 0) return;
    for (const edit of shifted(ontoEscaped(written, BACKSLASH, found), start)) {
      this.edits.push({ ...edit, text: JSON.stringify(edit.text).slice(1, -1) });
    }
  }

  literal(text: string, start: number): void {
    if (text === 'null' || isRangeProbe(text)) return;
    const { withhold } = this.#search;
    const place = this.#place('scalar');
    const isNumber = text !== 'true' && text !== 'false';
    const value = isNumber ? numberText(text) : text;
    const isData = place.zone === 'data' && !PROTOCOL_NUMBERS.has(place.name);
    const isSecret = place.zone === 'secret' || (isData && isKnown(value, this.#searchAt(place)));
    if (this.#isMirrored(place, value) || (isNumber && isSecret)) {
      this.edits.push({ start, end: start + text.length, text: `"${withhold(value)}"` });
    }
  }

  #keyEdits(frame: Frame, key: string): Edit[] {
    frame.key = key;
    const { withhold, known } = this.#search;
    // A table of secrets may be keyed by them.
    if (frame.place.zone === 'secret' && key.length >= 16 && /\d/.test(key)) return credentialEdits('', key, withhold);
    const found = known?.edits(key, withhold) ?? [];
    return found.length > 0 && isVocabulary(key) ? [] : found;
  }

  #valueEdits(frame: Frame | undefined, value: string): Edit[] {
    const { withhold } = this.#search;
    const place = this.#place('scalar');
    if (this.#isMirrored(place, value)) return value ? [{ start: 0, end: value.length, text: withhold(value) }] : [];
    if (place.zone === 'secret') return credentialEdits(place.name, value, withhold);
    if (frame && place.zone === 'data') {
      const { label, isArray, key } = frame;
      if (isArray || key === 'name' || key === 'key') {
        const labels = value.length <= 64 && (!isArray || /^[\w-]*-[\w-]*$|^(?:authorization|cookie)$/i.test(value));
        frame.label = labels && namesSecret(value) ? value : undefined;
      }
      const labelled = isArray ? label && looksGenerated(value.replace(/^\w+ /, '')) : key === 'value';
      if (label && labelled) return credentialEdits(label, value, withhold);
    }
    const found = findEdits(value, this.#searchAt(place), this.#embedding + 1);
    const [only] = found;
    // Binary content stays Base64.
    const isBinary = only && (place.name === 'blob' || place.name === 'data') && only.end - only.start === value.length;
    return isBinary &&
      /^(?:[\w+/]{4}){2}/.test(value) &&
      value.length % 4 === 0 &&
      !this.#search.known?.values.has(value)
      ? [{ ...only, text: btoa(only.text) }]
      : found;
  }

  #searchAt({ describes, name }: Place): Search {
    const isName = describes || name === 'method' || name === 'mimeType';
    return isName && this.#search.common ? { ...this.#search, common: undefined } : this.#search;
  }

  #isMirrored({ paths }: Place, value: string): boolean {
    if (!paths) return false;
    return this.#search.mirrored?.has(value) || paths.some(({ steps, mirrored }) => mirrored && steps.length === 0);
  }

  /** Where the value now being read stands. */
  #place(kind: Kind): Place {
    const frame = this.#frames.at(-1);
    if (!frame) return { zone: 'data', name: '' };
    const { place: parent, isArray } = frame;
    const name = isArray ? parent.name : (frame.key ?? '');
    const zone = isArray ? parent.zone : zoneOf(parent.zone, name, kind);
    if (!parent.paths) {
      const isMessage = this.#embedding === 0 && (parent.name === 'result' || parent.name === '_meta');
      const describes =
        parent.describes || (isMessage && DESCRIPTORS.has(name)) || (parent.name === 'params' && NAMES.has(name));
      return {
        zone,
        name,
        describes,
        paths: name === 'arguments' && parent.name === 'params' ? this.#search.paths : undefined,
      };
    }
    const step = isArray ? String(frame.index) : name;
    const paths = parent.paths
      .filter(({ steps }) => steps[0] === step || steps[0] === '*')
      .map(({ steps, mirrored }) => ({ steps: steps.slice(1), mirrored }));
    const configured = paths.some(({ steps, mirrored }) => !mirrored && steps.length === 0);
    return { zone: configured ? 'secret' : zone, name, paths };
  }
}
