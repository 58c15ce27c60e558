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

export interface Tree {
  dialect: Dialect | undefined;
  /** Every subschema, parents first. */
  places: Place[];
  /** Where the `$ref` of a subschema leads. */
  targets: Map<Json, Place | 'dangling' | 'external'>;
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
  readonly #bySchema = new Map<Json, Place>();
  readonly #byUri = new Map<string, Place>();
  readonly #referring: Place[] = [];

  constructor(schema: Json) {
    this.dialect = dialectNamed(dig(schema, '$schema'));
    const root: Place = { schema, steps: [], base: ROOT_URI, foreign: false };
    this.#byUri.set(`${ROOT_URI}#`, root);
    this.#add(root);
    // Following a reference can uncover more of them, which this loop then reaches.
    for (const place of this.#referring) if (!place.foreign) this.targets.set(place.schema, this.#follow(place));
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
    const { $id, $ref, $anchor, $dynamicAnchor } = place.schema as Record<string, Json>;
    if (!place.foreign || !this.#bySchema.has(place.schema)) this.#bySchema.set(place.schema, place);
    if (typeof $ref === 'string') this.#referring.push(place);
    if (typeof $id === 'string') {
      const { uri = place.base, fragment } = locate($id, place.base);
      if (uri !== place.base) this.#byUri.set(`${uri}#`, place);
      if (fragment !== '') this.#byUri.set(`${uri}#${fragment}`, place);
      place.base = uri;
    }
    for (const anchor of [$anchor, $dynamicAnchor])
      if (typeof anchor === 'string') this.#byUri.set(`${place.base}#${anchor}`, place);
  }

  #follow({ schema, base }: Place): Place | 'dangling' | 'external' {
    const { uri, fragment } = locate(dig(schema, '$ref') as string, base);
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
export function treeOf(schema: Json): Tree {
  return new TreeBuilder(schema);
}
