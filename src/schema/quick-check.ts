import {
  arrayOf,
  dig,
  entriesOf,
  isInteger,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  mapScalars,
  writtenBy,
} from '../model/json.ts';
import { KEYWORDS } from './keywords.ts';
import { asWritten, compilePattern, isMultiple } from './scalars.ts';
import type { Tree } from './tree.ts';

/** Undefined where the answer depends on something that is left to ajv. */
type Answer = boolean | undefined;

const LEFT_TO_AJV = new Set(
  `patternProperties dependencies dependentRequired dependentSchemas unevaluatedProperties unevaluatedItems
   contains prefixItems $dynamicRef $recursiveRef`.split(/\s+/),
);

function every<T>(items: Iterable<T>, test: (item: T) => Answer): Answer {
  let answer: Answer = true;
  for (const item of items) {
    const one = test(item);
    if (one === false) return false;
    if (one === undefined) answer = undefined;
  }
  return answer;
}

const not = (answer: Answer): Answer => (answer === undefined ? undefined : !answer);

function hasType(value: Json, type: Json | undefined): boolean {
  if (type === 'integer') return isInteger(value);
  if (type === 'number') return isNumber(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

/** Equal for equal JSON values, whatever the order of their members. */
function identity(value: Json): Json {
  if (typeof value === 'string') return `"${value}`;
  if (typeof value !== 'object') return asWritten(value);
  const sorted = (_: string, part: Json) =>
    isObject(part) ? Object.fromEntries(entriesOf(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return writtenBy((data) => JSON.stringify(data, sorted), mapScalars(value, asWritten));
}

function matches(source: string, text: string): Answer {
  try {
    return compilePattern(source).test(text);
  } catch {
    return undefined;
  }
}

function numberHolds(keyword: string, operand: number | bigint, given: number | bigint): Answer {
  const [limit, value] = [asWritten(operand), asWritten(given)];
  if (keyword === 'minimum') return value >= limit;
  if (keyword === 'maximum') return value <= limit;
  if (keyword === 'exclusiveMinimum') return value > limit;
  if (keyword === 'exclusiveMaximum') return value < limit;
  return keyword !== 'multipleOf' || isMultiple(given, operand);
}

function stringHolds(keyword: string, operand: Json, value: string): Answer {
  if (keyword === 'pattern') return matches(operand as string, value);
  if (keyword !== 'minLength' && keyword !== 'maxLength') return true;
  let length = 0;
  for (const _ of value) length++;
  return keyword === 'minLength' ? length >= (operand as number) : length <= (operand as number);
}

function arrayHolds(tree: Tree, schema: JsonObject, keyword: string, value: Json[]): Answer {
  const operand = schema[keyword] as Json;
  if (keyword === 'minItems') return value.length >= (operand as number);
  if (keyword === 'maxItems') return value.length <= (operand as number);
  if (keyword === 'uniqueItems') return !operand || new Set(value.map(identity)).size === value.length;
  if (keyword !== 'items') return true;
  if (Array.isArray(operand) || schema.prefixItems !== undefined) return undefined;
  return every(value, (item) => quickCheck(tree, operand, item));
}

function objectHolds(tree: Tree, schema: JsonObject, keyword: string, value: JsonObject): Answer {
  const operand = schema[keyword] as Json;
  switch (keyword) {
    case 'required':
      return arrayOf(operand).every((name) => dig(value, name as string) !== undefined);
    case 'minProperties':
      return Object.keys(value).length >= (operand as number);
    case 'maxProperties':
      return Object.keys(value).length <= (operand as number);
    case 'propertyNames':
      return every(Object.keys(value), (name) => quickCheck(tree, operand, name));
    case 'properties':
      return every(entriesOf(value), ([name, member]) => quickCheck(tree, dig(operand, name) ?? true, member));
    case 'additionalProperties':
      if (schema.patternProperties !== undefined) return undefined;
      return every(
        entriesOf(value),
        ([name, member]) => dig(schema.properties, name) !== undefined || quickCheck(tree, operand, member),
      );
    default:
      return true;
  }
}

function keywordHolds(tree: Tree, schema: JsonObject, keyword: string, value: Json): Answer {
  const operand = schema[keyword] as Json;
  const under = (subschema: Json) => quickCheck(tree, subschema, value);
  switch (keyword) {
    case 'type':
      return Array.isArray(operand) ? operand.some((type) => hasType(value, type)) : hasType(value, operand);
    case 'const':
      return identity(operand) === identity(value);
    case 'enum':
      if (typeof value === 'string') return arrayOf(operand).includes(value);
      return arrayOf(operand).map(identity).includes(identity(value));
    case '$ref': {
      const target = tree.targets.get(schema);
      return typeof target === 'object' ? under(target.schema) : undefined;
    }
    case 'allOf':
      return every(arrayOf(operand), under);
    case 'anyOf':
      return not(every(arrayOf(operand), (branch) => not(under(branch))));
    case 'oneOf': {
      const answers = arrayOf(operand).map(under);
      return answers.includes(undefined) ? undefined : answers.filter(Boolean).length === 1;
    }
    case 'not':
      return not(under(operand));
    case 'if': {
      const condition = under(operand);
      return condition === undefined ? undefined : under((condition ? schema.then : schema.else) ?? true);
    }
  }
  if (LEFT_TO_AJV.has(keyword)) return undefined;
  if (isNumber(value)) return numberHolds(keyword, operand as number, value);
  if (typeof value === 'string') return stringHolds(keyword, operand, value);
  if (Array.isArray(value)) return arrayHolds(tree, schema, keyword, value);
  return !isObject(value) || objectHolds(tree, schema, keyword, value);
}

/**
 * Decides the common keywords, also where ajv is wrong, and spares most runs from loading ajv.
 * `schema` is part of a valid tree.
 * The time it takes is up to the target, so call it within a budget.
 */
export function quickCheck(tree: Tree, schema: Json, value: Json): Answer {
  if (!isObject(schema)) return schema === true;
  const known = KEYWORDS[tree.dialect ?? '2020-12'];
  // Draft-07 ignores whatever stands beside a reference.
  const keywords = tree.dialect === 'draft-07' && schema.$ref !== undefined ? ['$ref'] : Object.keys(schema);
  return every(
    keywords,
    (keyword) => !known.has(keyword) || schema[keyword] === undefined || keywordHolds(tree, schema, keyword, value),
  );
}
