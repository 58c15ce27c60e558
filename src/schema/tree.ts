import { childPath, dig, entriesOf, isObject, type Json } from '../model/json.ts';
import { type Dialect, dialectNamed, isSchema, KEYWORDS, KEYWORDS_OF_ANY_DIALECT } from './keywords.ts';

/** The position of a subschema. In an invalid schema, `schema` may be any value. */
export interface Place {
  schema: Json;
  parent?: Place;
  /** From the parent to here. */
  steps: (string | number)[];
  /** The URI against which references are resolved here. */
  base: string;
  /** Under a keyword of another dialect, so that it means nothing unless a reference leads to it. */
  foreign: boolean;
}

type Target = Place | 'dangling' | 'external';

export interface Tree {
  dialect: Dialect | undefined;
  /** Every subschema, parents first. */
  places: Place[];
  /** Where the `$ref` of a subschema leads. */
  targets: Map<Json, Target>;
  /** Every keyword that occurs. */
  keywords: Set<string>;
  baseOf(schema: Json): string | undefined;
  /** Where a reference of any kind leads, when the subschemas with the base URIs `scope` are being applied. */
  follow(schema: Json, keyword: string, scope: (string | undefined)[]): Target | undefined;
}

const ROOT_URI = 'schema://root.invalid/';

export function stepsTo(place: Place): (string | number)[] {
  const chain: Place[] = [];
  for (let current: Place | undefined = place; current; current = current.parent) chain.push(current);
  return chain.reverse().flatMap(({ steps }) => steps);
}

export function pathTo(place: Place, ...further: string[]): string {
  return [...stepsTo(place), ...further].reduce<string>(childPath, '');
}

/** The steps of a JSON Pointer, with array positions as numbers. */
export function pointerSteps(pointer: string, root: Json): (string | number)[] {
  let current: Json | undefined = root;
  return pointer
    .split('/')
    .slice(1)
    .map((token) => {
      const name = token.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(current) && /^(0|[1-9]\d*)$/.test(name) ? Number(name) : name;
      current = dig(current, step);
      return step;
    });
}

function locate(reference: string, base: string): { uri: string | undefined; fragment: string } {
  const [address = '', ...rest] = reference.split('#');
  const uri = address === '' ? base : URL.parse(address, base)?.href;
  try {
    return { uri, fragment: decodeURIComponent(rest.join('#')) };
  } catch {
    // Generators write a property name such as `50%` into a pointer unescaped.
    return { uri, fragment: rest.join('#') };
  }
}

class TreeBuilder implements Tree {
  readonly dialect: Dialect | undefined;
  readonly places: Place[] = [];
  readonly targets: Tree['targets'] = new Map();
  readonly keywords = new Set<string>();
  readonly #dynamicTargets: Tree['targets'] = new Map();
  readonly #bySchema = new Map<Json, Place>();
  readonly #byUri = new Map<string, Place>();
  readonly #referring: Place[] = [];

  constructor(schema: Json, dialect: Dialect | undefined) {
    this.dialect = dialect;
    const root: Place = { schema, steps: [], base: ROOT_URI, foreign: false };
    this.#byUri.set(`${ROOT_URI}#`, root);
    this.#add(root);
    // Following a reference can uncover more of them, which this loop then reaches.
    for (const place of this.#referring) {
      const dynamic = dialect === '2019-09' ? '$recursiveRef' : '$dynamicRef';
      for (const [keyword, targets] of [
        ['$ref', this.targets],
        [dynamic, this.#dynamicTargets],
      ] as const) {
        const reference = dig(place.schema, keyword);
        if (!place.foreign && typeof reference === 'string') targets.set(place.schema, this.#resolve(reference, place));
      }
    }
  }

  baseOf(schema: Json): string | undefined {
    return this.#bySchema.get(schema)?.base;
  }

  follow(schema: Json, keyword: string, scope: (string | undefined)[]): Target | undefined {
    if (keyword === '$ref') return this.targets.get(schema);
    const first = this.#dynamicTargets.get(schema);
    const { fragment } = locate(dig(schema, keyword) as string, ROOT_URI);
    const isAnchor = (target: Target | undefined): boolean =>
      typeof target === 'object' &&
      (keyword === '$dynamicRef'
        ? dig(target.schema, '$dynamicAnchor') === fragment
        : dig(target.schema, '$recursiveAnchor') === true);
    if (!isAnchor(first)) return first;
    return [...new Set(scope)].map((base) => this.#byUri.get(`${base}#${fragment}`)).find(isAnchor) ?? first;
  }

  #add(start: Place): void {
    const own = KEYWORDS[this.dialect ?? '2020-12'];
    const queue = [start];
    for (const parent of queue) {
      this.places.push(parent);
      const { schema } = parent;
      if (!isObject(schema)) continue;
      this.#register(parent);
      for (const keyword in schema) {
        this.keywords.add(keyword);
        const holds = KEYWORDS_OF_ANY_DIALECT.get(keyword)?.holds;
        const value = schema[keyword];
        if (!holds || value === undefined) continue;
        const foreign = parent.foreign || !own.has(keyword);
        const enqueue = (child: Json, ...steps: Place['steps']) =>
          queue.push({ schema: child, parent, steps, base: parent.base, foreign });
        if (holds === 'named') {
          for (const [name, child] of entriesOf(value))
            if (keyword !== 'dependencies' || !Array.isArray(child)) enqueue(child, keyword, name);
        } else if (Array.isArray(value)) for (const [index, child] of value.entries()) enqueue(child, keyword, index);
        else enqueue(value, keyword);
      }
    }
  }

  #register(place: Place): void {
    const { $id, $ref, $dynamicRef, $recursiveRef, $anchor, $dynamicAnchor } = place.schema as Record<string, Json>;
    if (!place.foreign || !this.#bySchema.has(place.schema)) this.#bySchema.set(place.schema, place);
    if (($ref ?? $dynamicRef ?? $recursiveRef) !== undefined) this.#referring.push(place);
    // Draft-07 ignores whatever stands beside a reference. Generators name their root there all the same.
    const isIgnored = this.dialect === 'draft-07' && $ref !== undefined && place.parent !== undefined;
    if (typeof $id === 'string' && !isIgnored) {
      const { uri = place.base, fragment } = locate($id, place.base);
      if (uri !== place.base) this.#byUri.set(`${uri}#`, place);
      if (fragment !== '') this.#byUri.set(`${uri}#${fragment}`, place);
      place.base = uri;
    }
    for (const anchor of [$anchor, $dynamicAnchor])
      if (typeof anchor === 'string') this.#byUri.set(`${place.base}#${anchor}`, place);
  }

  #resolve(reference: string, { base }: Place): Target {
    const { uri, fragment } = locate(reference, base);
    const resource = this.#byUri.get(`${uri}#`);
    if (!resource) return 'external';
    // Validators commonly read `#/` as the root.
    const isPointer = fragment.startsWith('/');
    const named = fragment === '/' ? resource : this.#byUri.get(`${uri}#${fragment}`);
    const steps = isPointer ? pointerSteps(fragment, resource.schema) : [];
    const target = named ? named.schema : isPointer ? dig(resource.schema, ...steps) : undefined;
    if (target === undefined || !isSchema(target)) return 'dangling';
    const known = this.#bySchema.get(target);
    if (known && !known.foreign) return known;
    const parent = known?.parent ?? resource;
    const place: Place = { schema: target, parent, steps: known?.steps ?? steps, base: parent.base, foreign: false };
    this.#add(place);
    return place;
  }
}

/** Finds every subschema and resolves every local reference. Nothing is fetched, and no depth overflows the stack. */
export function treeOf(schema: Json, dialect = dialectNamed(dig(schema, '$schema'))): Tree {
  return new TreeBuilder(schema, dialect);
}
