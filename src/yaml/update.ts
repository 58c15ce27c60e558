import { isDeepStrictEqual as isEqual } from 'node:util';
import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { groupBy } from '../model/collections.ts';
import { UsageError } from '../model/errors.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject, jsonText, parseJson } from '../model/json.ts';
import { updateFile } from './files.ts';
import { firstMistake } from './mistakes.ts';
import { documentsOf, sourceOf } from './parse.ts';
import { type Entry, type Slot, Splices, spliced } from './splices.ts';
import { isMerge, keyText, Values } from './values.ts';
import { fileText, isJsonFile } from './write.ts';

export interface UpdateOptions {
  /** Names the items of a list that have an identity. An item is edited only into one of the same name. */
  nameOf?(item: Json): string | undefined;
  /** The first line of a file that is new. */
  comment?: string;
}

/** For each new item, the position of the old one that it continues, if any. The positions rise. */
function aligned(was: Json[], now: Json[], nameOf: UpdateOptions['nameOf']): (number | undefined)[] {
  const idOf = (item: Json): string => nameOf?.(item) ?? jsonText(item);
  const isNamed = (item: Json | undefined): boolean => item !== undefined && nameOf?.(item) !== undefined;
  if (was.length === now.length && !was.some(isNamed)) return [...now.keys()];
  const positions = groupBy([...was.keys()].reverse(), (index) => idOf(was[index] as Json));
  const matches = now.map((item) => positions.get(idOf(item))?.pop());
  // The longest rising run of matches stays; an item that moved is removed and added.
  const runs: { at: number; old: number; previous?: (typeof runs)[number] }[] = [];
  for (const [at, old] of matches.entries()) {
    if (old === undefined) continue;
    const length = runs.findLastIndex((run) => run.old < old) + 1;
    runs[length] = { at, old, previous: runs[length - 1] };
  }
  const result: (number | undefined)[] = now.map(() => undefined);
  for (let run = runs.at(-1); run; run = run.previous) result[run.at] = run.old;
  // Between those, an item without a name is taken for an edit of the one that stood in its place.
  const taken = new Set(result);
  let next = 0;
  return result.map((old, at) => {
    const isEdit =
      old === undefined && next < was.length && !taken.has(next) && !isNamed(was[next]) && !isNamed(now[at]);
    if (old !== undefined) next = old + 1;
    return isEdit ? next++ : old;
  });
}

/** Walks a document beside its old and new value, and asks for a splice wherever they differ. */
class Editor {
  /** What each anchor that is still in the text now stands for. */
  readonly #anchors = new Map<ParsedNode, Json>();
  readonly #splices: Splices;
  readonly #values: Values;
  readonly #nameOf: UpdateOptions['nameOf'];

  constructor(splices: Splices, values: Values, nameOf: UpdateOptions['nameOf']) {
    this.#splices = splices;
    this.#values = values;
    this.#nameOf = nameOf;
  }

  edit(node: ParsedNode, slot: Slot, was: Json, now: Json): void {
    if (isAlias(node)) {
      const original = this.#values.originals.get(node) as ParsedNode;
      if (isEqual(this.#anchors.get(original), now)) return;
      // An anchor whose entry was removed moves to its first alias.
      const inherits = !this.#anchors.has(original) && isEqual(was, now);
      if (inherits) this.#anchors.set(original, now);
      this.#splices.replace(node, slot, now, inherits ? node.source : undefined);
      return;
    }
    const isDone =
      (isMap(node) && isObject(now) && this.#editMap(node, was as JsonObject, now)) ||
      (isSeq(node) && Array.isArray(now) && this.#editList(node, was as Json[], now)) ||
      (isScalar(node) && isEqual(was, now));
    if (!isDone) this.#splices.replace(node, slot, now, node.anchor);
    if (node.anchor) this.#anchors.set(node, now);
  }

  #editList(parent: YAMLSeq.Parsed, was: Json[], now: Json[]): boolean {
    const olds = aligned(was, now, this.#nameOf);
    const hasSameEntries = was.length === now.length && !olds.includes(undefined);
    if (!hasSameEntries && (was.length === 0 || now.length === 0 || !this.#splices.canRearrange(parent))) return false;
    const entries = now.map((value, at): Entry => {
      const index = olds[at];
      if (index === undefined) return { value };
      this.edit(parent.items[index] as ParsedNode, { parent, index }, was[index] as Json, value);
      return index;
    });
    if (!hasSameEntries) this.#splices.rearrange(parent, entries);
    return true;
  }

  /** What a `<<` merges after the update: the same mappings, less the keys that must go. */
  #merged(node: ParsedNode, slot: Slot, now: JsonObject): [string, Json][] {
    if (isSeq(node)) return node.items.flatMap((item, index) => this.#merged(item, { parent: node, index }, now));
    const original = isAlias(node) ? (this.#values.originals.get(node) as ParsedNode) : node;
    const was = this.#values.ofAnchor(original) ?? this.#values.of(node);
    const current = this.#anchors.get(original);
    const members = [isObject(current) ? current : was].flat().flatMap(entriesOf);
    const staying = members.filter(([key]) => Object.hasOwn(now, key));
    this.edit(node, slot, was, Object.fromEntries(staying));
    return staying;
  }

  /** Whether a mapping with `<<` and the mappings that it merges are all unchanged, so that it needs no new key. */
  #mergesTheSame({ items }: YAMLMap.Parsed, was: JsonObject, now: JsonObject): boolean {
    const merged = items.filter(isMerge).flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
    const originals = merged.filter(isAlias).map((alias) => this.#values.originals.get(alias as Alias) as ParsedNode);
    const isSame = (node: ParsedNode): boolean =>
      !this.#anchors.has(node) || isEqual(this.#anchors.get(node), this.#values.ofAnchor(node));
    return isEqual(was, now) && originals.every(isSame);
  }

  #editMap(parent: YAMLMap.Parsed, was: JsonObject, now: JsonObject): boolean {
    const keys = Object.keys(now);
    const hasSameKeys = keys.length === Object.keys(was).length && keys.every((key) => Object.hasOwn(was, key));
    const isPlain = parent.items.every(({ key, value }) => isScalar(key) && value);
    if (!isPlain) return isEqual(was, now);
    if (!hasSameKeys || (parent.items.some(isMerge) && !this.#mergesTheSame(parent, was, now))) {
      if (keys.length === 0 || parent.items.length === 0 || !this.#splices.canRearrange(parent)) return false;
    }
    const entries: Entry[] = [];
    const given = new Map<string, Json>();
    for (const [index, member] of parent.items.entries()) {
      const [node, slot] = [member.value as ParsedNode, { parent, index }];
      const key = isScalar(member.key) ? keyText(member.key) : '';
      const value = dig(now, key);
      if (isMerge(member)) {
        for (const [name, merged] of this.#merged(node, slot, now)) if (!given.has(name)) given.set(name, merged);
      } else if (value === undefined) {
        continue;
      } else {
        this.edit(node, slot, was[key] as Json, value);
        given.set(key, value);
      }
      entries.push(index);
    }
    const added = entriesOf(now).filter(([key, value]) => !isEqual(given.get(key), value));
    const isRearranged = added.length > 0 || entries.length < parent.items.length;
    // A new key goes before the first old one that follows it in the new value.
    const order = Object.keys(now);
    const rankOf = (entry: Entry): number => {
      const { key } = typeof entry === 'number' ? (parent.items[entry] ?? {}) : {};
      return isScalar(key) ? order.indexOf(keyText(key)) : -1;
    };
    for (const [key, value] of added) {
      const next = entries.findIndex((entry, index) => index > 0 && rankOf(entry) > order.indexOf(key));
      entries.splice(next < 0 ? entries.length : next, 0, { key, value });
    }
    if (isRearranged) this.#splices.rearrange(parent, entries);
    return true;
  }
}

/** The value less its undefined members. */
function defined(value: Json): Json {
  if (Array.isArray(value)) return value.map(defined);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    entriesOf(value).flatMap(([key, inner]) => (inner === undefined ? [] : [[key, defined(inner)]])),
  );
}

function parsed(file: string, written: string) {
  const source = sourceOf(file, written);
  const values = new Values(source.failAt);
  const documents = [...documentsOf(source)].flatMap(({ contents }) => {
    const value = values.ofDocument(contents);
    return contents && value !== null ? [{ node: contents, value }] : [];
  });
  return { text: source.text, values, documents };
}

function readsAs(file: string, text: string, wanted: Json[]): boolean {
  try {
    const found = parsed(file, text).documents.map(({ value }) => value);
    return isEqual(found, wanted);
  } catch {
    return false;
  }
}

/**
 * Updates a YAML or JSON file in place. `change` is given the documents as they are in the file now, and returns them
 * as they should be, without altering what it was given. Only the text of what differs is rewritten, and only if the
 * result reads back as wanted. A file that is missing or empty has no documents, and can be given one.
 */
export function updateYaml(file: string, change: (documents: Json[]) => Json[], options: UpdateOptions = {}): boolean {
  return updateFile(file, (written) => {
    const { text, values, documents } = parsed(file, written);
    const wanted = change(documents.map(({ value }) => value)).map(defined);
    if (documents.length === 0) {
      const gap = text === '' || text.endsWith('\n') ? '' : '\n';
      const added = wanted.map((value) => gap + fileText(file, value, options.comment)).join('---\n');
      return spliced(written, [{ from: text.length, to: text.length, text: added }]);
    }
    const json = isJsonFile(file) ? /^\s*[{[]/.test(text) : parseJson(text) !== undefined;
    // A block of text can swallow the blank lines or comments after it. Text in quotes cannot.
    for (const quoted of [false, true]) {
      const splices = new Splices(text, { json, quoted });
      const editor = new Editor(splices, values, options.nameOf);
      for (const [index, { node, value }] of documents.entries())
        editor.edit(node, undefined, value, wanted[index] ?? null);
      const updated = spliced(written, splices.list);
      if (updated === written ? splices.list.length === 0 : readsAs(file, updated, wanted)) return updated;
    }
    throw new UsageError(`${file}: cannot be updated without changing what else it says; edit it by hand`);
  });
}

/** Updates a file of one document, unless it no longer fits its schema. Returns what it holds afterwards. */
export function updateOneYaml<T>(file: string, schema: JsonObject, change: (old?: T) => T, options: UpdateOptions): T {
  let result!: T;
  const changeOne = ([old, second]: Json[]): Json[] => {
    const mistake = old === undefined ? undefined : firstMistake(schema, old);
    if (mistake || second !== undefined)
      throw new UsageError(`${file}: ${mistake?.cause ?? 'the file must hold one document'}`);
    result = change(old as T | undefined);
    return [result as Json];
  };
  updateYaml(file, changeOne, options);
  return result;
}
