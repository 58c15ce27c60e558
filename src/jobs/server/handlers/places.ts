import { arrayOf, dig, isObject, type Json, type JsonObject, type JsonPath } from '../../../model/json.ts';
import { isFailure } from '../../../schema/answer.ts';
import { take } from '../../../schema/candidates.ts';
import { evaluate } from '../../../schema/evaluate.ts';
import { declaredNames, itemSchemas, memberSchemas, readingsOf, requiredNames } from '../../../schema/readings.ts';
import { type Tree, treeOf } from '../../../schema/tree.ts';

// A value, read side by side with its schema.

export interface Place {
  path: JsonPath;
  /** Undefined for a declared member that the value lacks. */
  value: Json | undefined;
  optional: boolean;
  /** The schemas that apply here, in each branch that the value fits. */
  readings: JsonObject[][];
}

const BRANCHES = 16;
const MOST_STEPS = 1_000_000;
const MOST_PLACES = 20_000;

/** Whether a value meets the schemas, as far as can be told in a bounded number of steps. */
export function fitsAll(tree: Tree, schemas: Json[], value: Json): boolean {
  let left = MOST_STEPS;
  const spend = (steps: number): void => {
    left -= steps;
    if (left < 0) throw new RangeError('too many steps');
  };
  try {
    return !schemas.some((schema) => isFailure(evaluate(tree, schema, value, spend)));
  } catch {
    return false;
  }
}

export const listedIn = (reading: JsonObject[]): Json[] =>
  reading.flatMap((one) => (one.const === undefined ? arrayOf(one.enum) : [one.const]));

function* walk(tree: Tree, schemas: Json[], place: Omit<Place, 'readings'>): Generator<Place> {
  const { path, value } = place;
  const all = take(readingsOf(tree, schemas), BRANCHES);
  const readings = all.length > 1 && value !== undefined ? all.filter((one) => fitsAll(tree, one, value)) : all;
  yield { ...place, readings };
  const [reading = []] = readings;
  for (const [index, item] of arrayOf(value).entries())
    yield* walk(tree, itemSchemas(reading, index), { path: [...path, index], value: item, optional: false });
  if (!isObject(value)) return;
  const required = requiredNames(reading);
  for (const name of new Set([...declaredNames(reading), ...Object.keys(value)])) {
    const member = { path: [...path, name], value: dig(value, name), optional: !required.includes(name) };
    yield* walk(tree, memberSchemas(reading, name), member);
  }
}

/** The first places in `value`, and the declared members that it lacks. None if the schema cannot be read. */
export function placesIn(schema: Json, value: Json): Place[] {
  try {
    return take(walk(treeOf(schema), [schema], { path: [], value, optional: false }), MOST_PLACES);
  } catch {
    return [];
  }
}

/** A copy with the value at a path replaced, or removed if it is undefined. */
export function withValue(root: Json | undefined, [key, ...rest]: JsonPath, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const member = withValue(dig(root, key), rest, value);
  if (typeof key === 'number') return arrayOf(root).toSpliced(key, 1, ...(member === undefined ? [] : [member]));
  const copy = { ...(isObject(root) ? root : {}), [key]: member };
  if (member === undefined) delete copy[key];
  return copy;
}
