import { arrayOf, dig, entriesOf, isObject, type Json, type JsonObject, jsonText } from '../../model/json.ts';
import { mayBeSame } from '../../protocol/redacted.ts';
import { KEYWORDS, KEYWORDS_OF_ANY_DIALECT } from '../keywords.ts';
import type { Tree } from '../tree.ts';

const ANNOTATION =
  /^(title|description|default|examples|deprecated|(read|write)Only|definitions|content\w+|\$(?!(dynamic|recursive)?[rR]ef$).*)$/;
const IN_PLACE = ['$ref', '$dynamicRef', '$recursiveRef', 'allOf', 'anyOf', 'oneOf', 'if'];

/** The keywords that constrain a value, spelled as in 2020-12, and with `if` in place of dependencies. */
function constraintsOf(schema: JsonObject, { dialect = '2020-12' }: Tree): JsonObject {
  if (dialect === 'draft-07' && schema.$ref !== undefined) return { $ref: schema.$ref };
  const known = entriesOf(schema).filter(([keyword]) => KEYWORDS[dialect].has(keyword) && !ANNOTATION.test(keyword));
  const { additionalItems, dependencies, dependentRequired, dependentSchemas, ...own } = Object.fromEntries(known);
  if (Array.isArray(own.items)) Object.assign(own, { prefixItems: own.items, items: additionalItems ?? true });
  const conditions = [dialect === 'draft-07' ? dependencies : undefined, dependentRequired, dependentSchemas]
    .flatMap(entriesOf)
    .map(([name, needed]) => ({
      if: { type: 'object', required: [name] },
      else: true,
      // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
      then: Array.isArray(needed) ? { required: needed } : needed,
    }));
  if (conditions.length > 0) own.allOf = [...arrayOf(own.allOf), ...conditions];
  if (own.unevaluatedProperties !== undefined && !IN_PLACE.some((keyword) => keyword in own)) {
    own.additionalProperties ??= own.unevaluatedProperties;
    delete own.unevaluatedProperties;
  }
  for (const keyword of ['items', 'additionalProperties']) if (own[keyword] === true) delete own[keyword];
  return own;
}

/** A subschema, together with the document in which its references are resolved. */
export class Part {
  readonly id: string;
  readonly own: JsonObject;
  readonly #siblings: Map<Json, Part>;

  private constructor(
    readonly schema: Json,
    readonly tree: Tree,
    /** Tells the two documents of a comparison apart. */
    readonly side: string,
    siblings: Map<Json, Part>,
  ) {
    this.id = side + siblings.size;
    this.own = isObject(schema) ? constraintsOf(schema, tree) : {};
    this.#siblings = siblings.set(schema, this);
  }

  static rootOf(tree: Tree, side: string): Part {
    return new Part(tree.places[0]?.schema ?? true, tree, side, new Map());
  }

  /** Another subschema of the same document. One that is absent allows anything. */
  at(schema: Json = true): Part {
    return this.#siblings.get(schema) ?? new Part(schema, this.tree, this.side, this.#siblings);
  }

  list(keyword: string): Part[] {
    return arrayOf(this.own[keyword]).map((schema) => this.at(schema));
  }

  named(keyword: string): [string, Part][] {
    return entriesOf(this.own[keyword]).map(([name, schema]) => [name, this.at(schema)]);
  }

  /** Where its `$ref` leads, if that is within the document. */
  get target(): Part | undefined {
    const target = this.tree.targets.get(this.schema);
    return typeof target === 'object' ? this.at(target.schema) : undefined;
  }

  get allowsAnything(): boolean {
    return this.schema !== false && Object.keys(this.own).length === 0;
  }
}

/** A part and all that its references and the given keywords lead to, which describe the same value. */
export function opened(parts: Part[], ...keywords: string[]): Part[] {
  const all = new Set(parts);
  for (const part of all)
    for (const next of [part.target ?? part, ...keywords.flatMap((keyword) => part.list(keyword))]) all.add(next);
  return [...all];
}

/** Follows references that have nothing beside them. */
export function resolved(start: Part): Part {
  const chain = new Set([start]);
  for (const { target, own } of chain) if (target && Object.keys(own).length === 1) chain.add(target);
  return [...chain].at(-1) as Part;
}

function isSameValue(one: Json | undefined, other: Json | undefined): boolean {
  if (one === other) return true;
  if (typeof one !== 'object' || typeof other !== 'object' || !one || !other)
    return one !== undefined && other !== undefined && mayBeSame(one, other);
  const keys = Object.keys(one);
  if (Array.isArray(one) !== Array.isArray(other) || keys.length !== Object.keys(other).length) return false;
  return keys.every((key) => isSameValue(dig(one, key), dig(other, key)));
}

const asSet = (value: Json | undefined): string =>
  jsonText(
    [value]
      .flat()
      .map((one) => jsonText(one))
      .sort(),
  );

/** Tells whether two parts state the same constraints, however their references are laid out. */
export class Sameness {
  readonly #known = new Map<string, boolean>();

  constructor(readonly spend: (steps: number) => void) {}

  /** Compares the given keywords, or else all. */
  test(one: Part, other: Part, keywords?: string[]): boolean {
    const key = `${one.id} ${other.id} ${keywords}`;
    const answer = this.#known.get(key) ?? this.#compare(one, other, keywords);
    this.#known.set(key, answer);
    return answer;
  }

  #compare(first: Part, second: Part, only?: string[]): boolean {
    const pairs = new Map<string, [Part, Part]>();
    const alike = (one: Part, other: Part, keyword: string): boolean => {
      const [left, right] = [one.own[keyword], other.own[keyword]];
      if (left === undefined || right === undefined) return left === right;
      if (keyword === '$ref' && (one.target || other.target)) return later(one.target, other.target);
      // Where a dynamic reference leads depends on the way by which it was reached.
      if (keyword === '$dynamicRef' || keyword === '$recursiveRef') return false;
      const holds = KEYWORDS_OF_ANY_DIALECT.get(keyword)?.holds;
      if (!holds)
        return isSameValue(left, right) || (/^(type|enum|required)$/.test(keyword) && asSet(left) === asSet(right));
      if (holds === 'schemas' && !Array.isArray(left)) return later(one.at(left), other.at(right));
      const keys = Object.keys(left as object);
      return (
        keys.length === Object.keys(right as object).length &&
        keys.every((key) => dig(right, key) !== undefined && later(one.at(dig(left, key)), other.at(dig(right, key))))
      );
    };
    // Each pair is queued once, so recursive schemas end.
    const later = (one: Part | undefined, other: Part | undefined): boolean => {
      if (one && other) pairs.set(`${one.id} ${other.id}`, [resolved(one), resolved(other)]);
      return Boolean(one && other);
    };
    if (!(only ? only.every((keyword) => alike(first, second, keyword)) : later(first, second))) return false;
    for (const [one, other] of pairs.values()) {
      const keywords = Object.keys({ ...one.own, ...other.own });
      this.spend(1 + keywords.length);
      if ((one.schema === false) !== (other.schema === false)) return false;
      if (!keywords.every((keyword) => alike(one, other, keyword))) return false;
    }
    return true;
  }
}
