import {
  type Alias,
  type CST,
  isAlias,
  isMap,
  isScalar,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { isObject, type Json, type JsonObject, numberFrom } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import type { Path } from './mistakes.ts';

export type FailAt = (offset: number, cause: string) => never;
export type Member = YAMLMap.Parsed['items'][number];

export const TOO_DEEP = `it nests deeper than ${DEFAULT_LIMITS.nesting} levels`;

/** How many characters the aliases of one file may stand for. */
const ALIAS_LIMIT = 2 * DEFAULT_LIMITS.transcriptBytes;
/** What a value costs beyond its text, in the same unit. */
const VALUE_COST = 8;

/** The parser reads an unquoted `<<` as a symbol. */
export const isMerge = ({ key }: Member): boolean => isScalar(key) && typeof key.value === 'symbol';

/** A key is the text that was typed: `1.10` is not `1.1`. */
export const keyText = (key: Scalar): string => (typeof key.value === 'string' ? key.value : (key.source ?? ''));

/** Also sets a member named `__proto__`. */
function setMember(object: JsonObject, key: string, value: Json | undefined): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

interface Converted {
  value: Json;
  size: number;
}

/**
 * Turns the nodes of one file into JSON, and remembers where each value stood. The parser's own conversion searches
 * the document for each alias and compares each key with all others, which takes quadratic time.
 */
export class Values {
  /** The node that each alias names. */
  readonly originals = new WeakMap<Alias, ParsedNode>();
  /** The numbers that JSON spells otherwise than they were typed, such as 02134 and 1.10, by collection and key. */
  readonly respelt = new Map<object, string | number>();
  /** Quoted text that was decoded ahead of the parser, by its offset. */
  readonly decoded = new Map<number, string>();
  /** For a list, the offsets of its items. For a mapping, each key followed by its own offset and its value's. */
  readonly #offsets = new Map<object, (string | number)[]>();
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #anchored = new WeakMap<ParsedNode, Converted>();
  readonly #early = new WeakMap<CST.Token, Converted>();
  readonly #failAt: FailAt;
  readonly #expand?: (text: string, offset: number) => string;
  #size = 0;
  #sizeOfAliases = 0;

  constructor(failAt: FailAt, expand?: (text: string, offset: number) => string) {
    this.#failAt = failAt;
    this.#expand = expand;
  }

  /** Anchors hold within one document. */
  ofDocument(contents: ParsedNode | null): Json {
    this.#anchors.clear();
    return this.of(contents);
  }

  /** The value of an anchored node that has been converted. */
  ofAnchor(node: ParsedNode): Json | undefined {
    return this.#anchored.get(node)?.value;
  }

  /** Converts a collection ahead of its document. Its token stands for the value from then on, even if emptied. */
  convertEarly(token: CST.Token, node: ParsedNode | null): void {
    const before = this.#size;
    this.#early.set(token, { value: this.of(node), size: this.#size - before });
    this.#size = before;
  }

  of(node: ParsedNode | null): Json {
    if (!node) return null;
    if (isAlias(node)) return this.#ofAlias(node);
    const before = this.#size;
    const early = node.srcToken && this.#early.get(node.srcToken);
    this.#size += early?.size ?? VALUE_COST;
    if (node.anchor) this.#anchors.set(node.anchor, node);
    const value =
      early?.value ?? (isScalar(node) ? this.#ofScalar(node) : isMap(node) ? this.#ofMap(node) : this.#ofList(node));
    if (node.anchor) this.#anchored.set(node, { value, size: this.#size - before });
    return value;
  }

  /** The offset of the deepest value that exists along a path; of its key, if it is a collection or `atKey`. */
  offsetOf(root: Json, path: Path, atKey: boolean): number | undefined {
    let [value, offset]: [unknown, unknown] = [root, undefined];
    for (const [index, step] of path.entries()) {
      const offsets = this.#offsets.get(value as object) ?? [];
      const isList = Array.isArray(value);
      const at = isList ? Number(step) : offsets.lastIndexOf(String(step));
      if (offsets[at] === undefined) break;
      value = (value as JsonObject)[step];
      const showsKey = (atKey && index === path.length - 1) || (typeof value === 'object' && value !== null);
      offset = offsets[isList ? at : at + (showsKey ? 1 : 2)];
    }
    return offset as number | undefined;
  }

  #ofAlias(alias: Alias.Parsed): Json {
    const fail = (cause: string): never => this.#failAt(alias.range[0], cause);
    const original =
      this.#anchors.get(alias.source) ?? fail(`there is no anchor &${alias.source}; quote text that starts with *`);
    const { value, size } = this.#anchored.get(original) ?? fail('this alias refers to what contains it');
    this.originals.set(alias, original);
    this.#size += size;
    this.#sizeOfAliases += size;
    if (this.#sizeOfAliases > ALIAS_LIMIT) fail(`aliases expand past the limit of ${ALIAS_LIMIT} characters`);
    return value;
  }

  #ofScalar({ value, range: [offset] }: Scalar.Parsed): Json {
    if (typeof value === 'bigint') return numberFrom(String(value));
    if (typeof value !== 'string') return value as Json;
    const text = this.decoded.get(offset) ?? value;
    this.#size += text.length;
    return this.#expand ? this.#expand(text, offset) : text;
  }

  #isRespelt(given: ParsedNode | null): boolean {
    const node = isAlias(given) ? this.originals.get(given) : given;
    if (!isScalar(node) || node.tag || !/^(number|bigint)$/.test(typeof node.value)) return false;
    return /\d/.test(node.source) && node.source !== '-0' && node.source !== String(node.value);
  }

  #ofList({ items }: YAMLSeq.Parsed): Json[] {
    const list = items.map((item) => this.of(item));
    this.#offsets.set(
      list,
      items.map(({ range }) => range[0]),
    );
    const respelt = items.findIndex((item) => this.#isRespelt(item));
    if (respelt >= 0) this.respelt.set(list, respelt);
    return list;
  }

  #keyOf({ key }: Member): string {
    if (isAlias(key) || key.anchor) this.of(key);
    const node = isAlias(key) ? this.originals.get(key) : key;
    if (!isScalar(node)) return this.#failAt(key.range[0], 'a key must be text; quote a value that starts with {{');
    const text = this.decoded.get(node.range[0]) ?? keyText(node);
    this.#size += text.length;
    return text;
  }

  #merge(object: JsonObject, { key, value }: Member): void {
    for (const merged of [this.of(value)].flat()) {
      if (!isObject(merged)) this.#failAt(key.range[0], '<< merges mappings only; quote it to use it as a key');
      for (const name of Object.keys(merged as JsonObject)) {
        if (Object.hasOwn(object, name)) continue;
        setMember(object, name, (merged as JsonObject)[name]);
        if (this.respelt.get(merged as JsonObject) === name) this.respelt.set(object, name);
      }
    }
  }

  #ofMap({ items }: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {};
    const offsets: (string | number)[] = [];
    const written = new Set<string>();
    for (const member of items) {
      if (isMerge(member)) {
        this.#merge(object, member);
        continue;
      }
      const [key, [offset]] = [this.#keyOf(member), member.key.range];
      if (written.has(key)) this.#failAt(offset, 'this key is given twice');
      written.add(key);
      setMember(object, key, this.of(member.value));
      offsets.push(key, offset, member.value?.range[0] ?? offset);
      if (this.respelt.get(object) === key) this.respelt.delete(object);
      if (this.#isRespelt(member.value) && !this.respelt.has(object)) this.respelt.set(object, key);
    }
    // A copy has no spare room, which counts in a large file.
    this.#offsets.set(object, offsets.slice());
    return object;
  }
}
