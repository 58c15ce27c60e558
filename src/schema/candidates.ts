import { arrayOf, dig, type Json, type JsonObject, jsonText } from '../model/json.ts';
import { TYPES } from './keywords.ts';
import { quickCheck } from './quick-check.ts';
import { declaredNames, itemSchemas, memberSchemas, readingsOf, requiredNames } from './readings.ts';
import { limitsOf, numberGuesses, stringGuesses } from './sample-scalars.ts';
import type { Tree } from './tree.ts';

const MOST_MEMBERS = 256;
const LARGEST_TEXT = 65_536;

interface Site {
  tree: Tree;
  /** Paths below here that get a value although they are optional. */
  wanted: string[][];
  /** The readings of the enclosing values. */
  enclosing: JsonObject[][];
}

export function take<T>(items: Iterable<T>, most: number): T[] {
  const taken: T[] = [];
  for (const item of items) if (taken.push(item) >= most) break;
  return taken;
}

function* arrayGuesses(reading: JsonObject[], site: Site): Generator<Json> {
  const contained = reading.flatMap(({ contains }) => (contains === undefined ? [] : [contains]));
  const matching = contained.length > 0 ? Math.max(1, ...limitsOf(reading, 'minContains')) : 0;
  const least = Math.max(matching, ...limitsOf(reading, 'minItems'));
  if (least > MOST_MEMBERS) return;
  const unique = reading.some(({ uniqueItems }) => uniqueItems);
  // An array with one item tests more than an empty one. Deeply nested arrays stay empty, to bound the work.
  for (const length of new Set([site.enclosing.length > 3 ? least : Math.max(least, 1), least])) {
    const items: Json[] = [];
    for (let index = 0; index < length; index++) {
      const schemas = [...itemSchemas(reading, index), ...(index < matching ? contained : [])];
      const item = take(candidates(schemas, { ...site, wanted: [] }), unique ? index + 1 : 1).findLast(
        (option) => !unique || !items.includes(option),
      );
      if (item === undefined) break;
      items.push(item);
    }
    if (items.length === length) yield items;
  }
}

function* objectGuesses(reading: JsonObject[], site: Site): Generator<Json> {
  const options = (name: string, most: number): Json[] => {
    const wanted = site.wanted.filter(([first]) => first === name).map((path) => path.slice(1));
    return take(candidates(memberSchemas(reading, name), { ...site, wanted }), most);
  };
  const members = new Map<string, Json>();
  const names = new Set([...requiredNames(reading), ...site.wanted.flatMap((path) => path.slice(0, 1))]);
  const required = new Set(requiredNames(reading));
  for (const name of names) {
    const [value] = options(name, 1);
    if (value === undefined && required.has(name)) return;
    if (value === undefined) continue;
    members.set(name, value);
    for (const { dependentRequired, dependencies, dependentSchemas } of reading) {
      const needs = dig(dependentRequired, name) ?? dig(dependencies, name) ?? dig(dependentSchemas, name);
      for (const other of arrayOf(dig(needs, 'required') ?? needs)) names.add(other as string);
    }
  }
  const least = Math.min(MOST_MEMBERS, Math.max(0, ...limitsOf(reading, 'minProperties')));
  if (members.size < least) {
    const naming = [{ type: 'string' }, ...reading.map(({ propertyNames }) => propertyNames ?? true)];
    for (const name of [...declaredNames(reading), ...(take(candidates(naming, site), least) as string[])]) {
      const [value] = members.size < least && !members.has(name) ? options(name, 1) : [];
      if (value !== undefined) members.set(name, value);
    }
  }
  const first = Object.fromEntries(members);
  yield first;
  // A condition across members may rule out the first choice for one of them.
  for (const name of members.keys()) for (const value of options(name, 3).slice(1)) yield { ...first, [name]: value };
}

const TYPE_HINTS: [type: string, keywords: RegExp][] = [
  ['object', /^(properties|required|additionalProperties|minProperties)$/],
  ['array', /^(items|prefixItems|minItems|contains)$/],
  ['integer', /^(minimum|maximum|exclusiveM..imum|multipleOf)$/],
];

function typesFor(reading: JsonObject[]): string[] {
  const hinted = TYPE_HINTS.filter(([, hint]) => reading.some((one) => Object.keys(one).some((key) => hint.test(key))));
  const allows = (name: string, type: Json | undefined) =>
    type === undefined || [type].flat().some((one) => one === name || (one === 'number' && name === 'integer'));
  return [...new Set([...hinted.map(([type]) => type), ...TYPES])].filter((name) =>
    reading.every(({ type }) => allows(name, type)),
  );
}

function* guesses(reading: JsonObject[], site: Site): Generator<Json> {
  const listed = (keyword: string) => reading.flatMap((one) => arrayOf(one[keyword]));
  const single = (keyword: string) => reading.map((one) => one[keyword]).filter((value) => value !== undefined);
  const fixed = [...single('const'), ...listed('enum')];
  // A ready-made object would lack the members that are wanted.
  const offered = site.wanted.some((path) => path.length > 0) ? [] : [...single('default'), ...listed('examples')];
  // Null and the empty string come last: they test little, and are not mirrored into a header.
  const isBlank = (value: Json) => value === null || value === '';
  yield* [...offered, ...fixed].filter((value) => !isBlank(value));
  if (fixed.length > 0) return yield* fixed.filter(isBlank);
  const inner = { ...site, enclosing: [...site.enclosing, reading] };
  const recurs = reading.some((one) => site.enclosing.filter((outer) => outer.includes(one)).length >= 2);
  for (const type of typesFor(reading)) {
    if (type === 'string') yield* stringGuesses(reading);
    else if (type === 'integer' || type === 'number') yield* numberGuesses(reading, type === 'integer');
    else if (type === 'boolean') yield* [false, true];
    else if (type === 'null') yield null;
    else if (recurs) yield type === 'array' ? [] : {};
    else yield* (type === 'array' ? arrayGuesses : objectGuesses)(reading, inner);
  }
  yield* offered.filter(isBlank);
}

/** Distinct values that `quickCheck` does not rule out, best first. Call it within a budget. */
export function* candidates(schemas: Json[], site: Site): Generator<Json> {
  const seen = new Set<string>();
  for (const reading of readingsOf(site.tree, schemas)) {
    for (const guess of guesses(reading, site)) {
      const text = jsonText(guess);
      if (seen.has(text) || text.length > LARGEST_TEXT) continue;
      seen.add(text);
      if (schemas.every((schema) => quickCheck(site.tree, schema, guess) !== false)) yield guess;
    }
  }
}
