import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { isObject, type Json, type JsonObject, numberFrom } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';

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

/**
 * Turns the nodes of one file into JSON, in the order of the text. The parser's own conversion searches the document
 * for each alias and compares each key with all others, which takes quadratic time.
 */
export class Values {
  /** The node that each alias names. */
  readonly originals = new WeakMap<Alias, ParsedNode>();
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #anchored = new WeakMap<ParsedNode, { value: Json; size: number }>();
  readonly #failAt: FailAt;
  readonly #expand?: (text: string, offset: number) => string;
  #size = 0;
  #sizeOfAliases = 0;

  constructor(failAt: FailAt, expand?: (text: string, offset: number) => string) {
    this.#failAt = failAt;
    this.#expand = expand;
  }

  /** Anchors hold within one document. */
  startDocument(): void {
    this.#anchors.clear();
  }

  /** The value of an anchored node that has been converted. */
  ofAnchor(node: ParsedNode): Json | undefined {
    return this.#anchored.get(node)?.value;
  }

  of(node: ParsedNode | null): Json {
    if (!node) return null;
    if (isAlias(node)) return this.#ofAlias(node);
    const before = this.#size;
    this.#size += VALUE_COST;
    if (node.anchor) this.#anchors.set(node.anchor, node);
    let value: Json;
    if (isScalar(node)) value = this.#ofScalar(node);
    else value = isMap(node) ? this.#ofMap(node) : node.items.map((item) => this.of(item));
    if (node.anchor) this.#anchored.set(node, { value, size: this.#size - before });
    return value;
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

  #ofScalar({ value, range }: Scalar.Parsed): Json {
    if (typeof value === 'bigint') return numberFrom(String(value));
    if (typeof value !== 'string') return value as Json;
    this.#size += value.length;
    return this.#expand ? this.#expand(value, range[0]) : value;
  }

  #keyOf({ key }: Member): string {
    if (isAlias(key) || key.anchor) this.of(key);
    const node = isAlias(key) ? this.originals.get(key) : key;
    if (!isScalar(node)) return this.#failAt(key.range[0], 'a key must be text; quote a value that starts with {{');
    this.#size += keyText(node).length;
    return keyText(node);
  }

  #ofMap({ items }: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {};
    const written = new Set<string>();
    for (const member of items) {
      const [offset] = member.key.range;
      if (isMerge(member)) {
        for (const merged of [this.of(member.value)].flat()) {
          if (!isObject(merged)) return this.#failAt(offset, '<< merges mappings only; quote it to use it as a key');
          for (const [key, value] of Object.entries(merged))
            if (!Object.hasOwn(object, key)) setMember(object, key, value);
        }
        continue;
      }
      const key = this.#keyOf(member);
      if (written.has(key)) this.#failAt(offset, 'this key is given twice');
      written.add(key);
      setMember(object, key, this.of(member.value));
    }
    return object;
  }
}
