import { arrayOf, dig, isNumber, isObject, type Json, type JsonObject } from '../model/json.ts';
import { withinBudget } from './budget.ts';
import { candidates, take } from './candidates.ts';
import { scanHeaderAnnotations } from './header-annotations.ts';
import { quickCheck } from './quick-check.ts';
import { declaredNames, memberSchemas, readingsOf, requiredNames } from './readings.ts';
import { limitsOf } from './sample-scalars.ts';
import { type Tree, treeOf } from './tree.ts';
import { validateValue } from './validate.ts';
import { checkTree } from './validity.ts';

/** How many values are put to the validator before giving up. */
const ATTEMPTS = 12;

interface Readable {
  schema: JsonObject;
  tree: Tree;
  /** The paths of the arguments that are mirrored into headers. */
  mirrored: string[][];
}

/** The schema and its tree, if it is valid. One of an older draft is read as draft-07, so the tool can be called. */
function readable(original: Json | undefined): Readable | undefined {
  if (!isObject(original)) return undefined;
  const { $schema } = original;
  const older = typeof $schema !== 'string' || /\/draft-0[46]\/schema#?$/.test($schema);
  for (const schema of [
    original,
    ...(older ? [{ ...original, $schema: 'http://json-schema.org/draft-07/schema#' }] : []),
  ]) {
    const tree = treeOf(schema);
    if (checkTree(tree).status === 'valid')
      return { schema, tree, mirrored: scanHeaderAnnotations(schema).mirrored.map(({ path }) => path) };
  }
  return undefined;
}

/** Undefined when it cannot be decided. */
function accepts({ schema, tree }: Readable, value: Json, budgetMs: number): boolean | undefined {
  const quick = withinBudget(budgetMs, () => quickCheck(tree, schema, value));
  if ('reason' in quick) return undefined;
  if (quick.value !== undefined) return quick.value;
  const { status } = validateValue(schema, value, budgetMs);
  return status === 'unknown' ? undefined : status === 'valid';
}

/** Valid, harmless arguments for a tool: the required ones and, if the schema allows, the mirrored ones. */
export function sampleArguments(schema: Json | undefined, budgetMs: number): JsonObject | undefined {
  const input = readable(schema);
  if (!input) return undefined;
  for (const wanted of input.mirrored.length > 0 ? [input.mirrored, []] : [[]]) {
    const options = candidates([input.schema, { type: 'object' }], { tree: input.tree, wanted, enclosing: [] });
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const next = withinBudget(budgetMs, () => options.next());
      if ('reason' in next || next.value.done) break;
      const answer = accepts(input, next.value.value, budgetMs);
      if (answer) return next.value.value as JsonObject;
      if (answer === undefined) break;
    }
  }
  return undefined;
}

/** A copy with the value at a path replaced, or removed if it is undefined. */
function withValue(root: Json | undefined, [name, ...rest]: string[], value: Json | undefined): Json | undefined {
  if (name === undefined) return value;
  const member = withValue(dig(root, name), rest, value);
  const copy = { ...(isObject(root) ? root : {}), [name]: member };
  if (member === undefined) delete copy[name];
  return copy;
}

/** Whether the arguments are certain to stay valid with `value` at `path`. */
export function fitsProperty(
  schema: Json | undefined,
  path: string[],
  valid: JsonObject,
  value: Json,
  budgetMs: number,
): boolean {
  const input = readable(schema);
  return input !== undefined && accepts(input, withValue(valid, path, value) as Json, budgetMs) === true;
}

interface Argument {
  path: string[];
  required: boolean;
  mirrored: boolean;
  reading: JsonObject[];
}

/** The declared arguments, and those of the objects that `value` holds. */
function argumentsOf(input: Readable, reading: JsonObject[], value: Json | undefined, above: string[]): Argument[] {
  if (!isObject(value)) return [];
  const required = new Set(requiredNames(reading));
  return [...new Set([...required, ...declaredNames(reading)])].flatMap((name) => {
    const path = [...above, name];
    const [own = []] = take(readingsOf(input.tree, memberSchemas(reading, name)), 1);
    const isMirrored = input.mirrored.some((steps) => path.every((step, index) => steps[index] === step));
    return [
      { path, required: required.has(name), mirrored: isMirrored, reading: own },
      ...argumentsOf(input, own, dig(value, name), path),
    ];
  });
}

function hasType({ reading }: Argument, ...types: string[]): boolean {
  return reading.some(({ type }) => [type].flat().some((name) => types.includes(name as string)));
}

function outsideValues({ reading }: Argument): Json[] {
  const listed = reading.flatMap((one) => (one.const === undefined ? arrayOf(one.enum) : [one.const]));
  const numbers = listed.filter(isNumber).map(Number);
  const above = limitsOf(reading, 'maximum', 'exclusiveMaximum');
  if (numbers.length > 0) above.push(numbers.reduce((a, b) => Math.max(a, b)));
  // Whole numbers, so that rounding repairs nothing and a header can carry them.
  const beyond = [
    ...limitsOf(reading, 'minimum', 'exclusiveMinimum').map((limit) => Math.floor(limit) - 1),
    ...above.map((limit) => Math.ceil(limit) + 1),
  ].filter(Number.isSafeInteger);
  return listed.some((value) => typeof value === 'string') ? ['sample-not-listed', ...beyond] : beyond;
}

/** For each kind of fault, the values to put in an argument's place. Undefined removes it. */
const FAULTS: Record<string, (argument: Argument) => (Json | undefined)[]> = {
  // A server may fill in a default.
  'a required argument is missing': ({ required, reading }) =>
    required && reading.every((one) => one.default === undefined) ? [undefined] : [],
  'an object stands where a scalar belongs': (argument) =>
    !argument.mirrored && hasType(argument, 'string', 'integer', 'number', 'boolean') ? [{ sample: 'sample' }] : [],
  'a value is outside its enum or bounds': outsideValues,
};

/** At most one set of arguments per kind of fault, each certainly invalid even for a server that converts types. */
export function invalidArguments(
  schema: Json | undefined,
  valid: JsonObject,
  budgetMs: number,
): { label: string; arguments: JsonObject }[] {
  const input = readable(schema);
  if (!input) return [];
  const found = withinBudget(budgetMs, () =>
    take(readingsOf(input.tree, [input.schema]), ATTEMPTS).flatMap((reading) => argumentsOf(input, reading, valid, [])),
  );
  if ('reason' in found) return [];
  return Object.entries(FAULTS).flatMap(([label, valuesFor]) => {
    const changes = found.value.flatMap((argument) => valuesFor(argument).map((value) => ({ ...argument, value })));
    for (const { path, value } of changes.slice(0, ATTEMPTS)) {
      const broken = withValue(valid, path, value) as JsonObject;
      const answer = accepts(input, broken, budgetMs);
      if (answer === false) return [{ label, arguments: broken }];
      if (answer === undefined) break;
    }
    return [];
  });
}
