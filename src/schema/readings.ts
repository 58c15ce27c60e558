import { arrayOf, dig, entriesOf, isObject, type Json, type JsonObject } from '../model/json.ts';
import { compilePattern } from './pattern.ts';
import type { Tree } from './tree.ts';

function choicesOf(schema: JsonObject): Json[][][] {
  const nullLast = (branches: Json[]) =>
    branches.toSorted((a, b) => Number(dig(a, 'type') === 'null') - Number(dig(b, 'type') === 'null'));
  const choices = [schema.anyOf, schema.oneOf]
    .filter((branches) => Array.isArray(branches))
    .map((branches) => nullLast(branches).map((branch) => [branch]));
  return schema.if === undefined ? choices : [...choices, [[schema.else ?? true], [schema.if, schema.then ?? true]]];
}

/**
 * The ways to satisfy all of `schemas`: each is a flat list of schemas that apply together, with references and
 * `allOf` opened and one branch of every choice taken.
 */
export function* readingsOf(
  tree: Tree,
  schemas: Json[],
  taken: JsonObject[] = [],
  undecided: Json[][][] = [],
): Generator<JsonObject[]> {
  const flat = new Set(taken);
  const choices = [...undecided];
  const queue = [...schemas];
  for (const schema of queue) {
    if (schema === false) return;
    if (!isObject(schema) || flat.has(schema)) continue;
    flat.add(schema);
    const target = tree.targets.get(schema);
    if (typeof target === 'object') queue.push(target.schema);
    queue.push(...arrayOf(schema.allOf));
    choices.push(...choicesOf(schema));
  }
  const [choice, ...later] = choices;
  if (!choice) yield [...flat];
  else for (const branch of choice) yield* readingsOf(tree, branch, [...flat], later);
}

/** The subschemas that govern one member of an object. */
export function memberSchemas(reading: JsonObject[], name: string): Json[] {
  return reading.flatMap(({ properties, patternProperties, additionalProperties }) => {
    const patterned = entriesOf(patternProperties).filter(([pattern]) => compilePattern(pattern).test(name));
    const own = [dig(properties, name), ...patterned.map(([, schema]) => schema)].filter((one) => one !== undefined);
    return own.length > 0 ? own : [additionalProperties ?? true];
  });
}

/** The subschemas that govern one position of an array. */
export function itemSchemas(reading: JsonObject[], index: number): Json[] {
  return reading.map(({ prefixItems, items, additionalItems }) =>
    Array.isArray(items) ? (items[index] ?? additionalItems ?? true) : (arrayOf(prefixItems)[index] ?? items ?? true),
  );
}

export function declaredNames(reading: JsonObject[]): string[] {
  return [...new Set(reading.flatMap(({ properties }) => entriesOf(properties).map(([name]) => name)))];
}

export function requiredNames(reading: JsonObject[]): string[] {
  return reading.flatMap(({ required }) => arrayOf(required) as string[]);
}
