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
import { holdsPlaceholder } from '../protocol/placeholders.ts';
import { type Answer, countIn, every, failure, WITHHELD } from './answer.ts';
import type { Spend } from './pattern.ts';
import { asWritten, isMultiple } from './scalars.ts';

// The keywords that look at a value without the help of a subschema.

export interface Tools {
  spend: Spend;
  matches(pattern: string, text: string): Answer;
}

function hasType(value: Json, type: Json | undefined): boolean {
  if (type === 'integer') return isInteger(value);
  if (type === 'number') return isNumber(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

/** Equal for equal JSON values, whatever the order of their members. */
function identity(value: Json, spend: Spend): Json {
  if (typeof value === 'string') return `"${value}`;
  if (typeof value !== 'object') return asWritten(value);
  const sorted = (_: string, part: Json) => {
    spend(2);
    return isObject(part) ? Object.fromEntries(entriesOf(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  };
  return writtenBy((data) => JSON.stringify(data, sorted), mapScalars(value, asWritten));
}

function equals(one: Json | undefined, other: Json | undefined, spend: Spend): Answer {
  spend(1);
  if (asWritten(one) === asWritten(other)) return true;
  if (typeof one === 'string' && typeof other === 'string' && (holdsPlaceholder(one) || holdsPlaceholder(other)))
    return WITHHELD;
  const alike = (isObject(one) && isObject(other)) || (Array.isArray(one) && Array.isArray(other));
  if (!alike || Object.keys(one).length !== Object.keys(other).length) return failure('const');
  return every(Object.keys(one), (key) => equals(dig(one, key), dig(other, key), spend));
}

function numberHolds(keyword: string, operand: number | bigint, given: number | bigint): boolean {
  const [limit, value] = [asWritten(operand), asWritten(given)];
  if (keyword === 'minimum') return value >= limit;
  if (keyword === 'maximum') return value <= limit;
  if (keyword === 'exclusiveMinimum') return value > limit;
  if (keyword === 'exclusiveMaximum') return value < limit;
  return keyword !== 'multipleOf' || isMultiple(given, operand);
}

function stringHolds(keyword: string, operand: Json, value: string, { spend, matches }: Tools): Answer | false {
  if (keyword === 'pattern') return matches(operand as string, value);
  if (keyword !== 'minLength' && keyword !== 'maxLength') return true;
  if (holdsPlaceholder(value)) return WITHHELD;
  spend(value.length >> 4);
  let length = 0;
  for (const _ of value) length++;
  return keyword === 'minLength' ? length >= (operand as number) : length <= (operand as number);
}

function arrayHolds(keyword: string, operand: Json, value: Json[], { spend }: Tools): boolean {
  if (keyword === 'minItems') return value.length >= (operand as number);
  if (keyword === 'maxItems') return value.length <= (operand as number);
  if (keyword !== 'uniqueItems' || !operand) return true;
  spend(value.length);
  return new Set(value.map((item) => identity(item, spend))).size === value.length;
}

export function hasMembers(value: JsonObject, names: Json | undefined, keyword: string): Answer {
  const missing = arrayOf(names).find((name) => dig(value, name as string) === undefined);
  return missing === undefined || failure(keyword, missing as string);
}

function objectHolds(keyword: string, operand: Json, value: JsonObject): Answer | false {
  if (keyword === 'required') return hasMembers(value, operand, keyword);
  if (keyword === 'minProperties') return Object.keys(value).length >= (operand as number);
  return keyword !== 'maxProperties' || Object.keys(value).length <= (operand as number);
}

function holds(keyword: string, operand: Json, value: Json, tools: Tools): Answer | false {
  if (keyword === 'type') {
    const types = Array.isArray(operand) ? operand : [operand];
    return (
      types.some((type) => hasType(value, type)) || { message: `must be of type ${types.join(' or ')}`, steps: [] }
    );
  }
  if (keyword === 'const' || keyword === 'enum') {
    const listed = keyword === 'const' ? [operand] : arrayOf(operand);
    if (listed.includes(value)) return true;
    return countIn(
      listed.map((one) => equals(one, value, tools.spend)),
      1,
      Number.POSITIVE_INFINITY,
      keyword,
    );
  }
  if (isNumber(value)) return numberHolds(keyword, operand as number, value);
  if (typeof value === 'string') return stringHolds(keyword, operand, value, tools);
  if (Array.isArray(value)) return arrayHolds(keyword, operand, value, tools);
  return !isObject(value) || objectHolds(keyword, operand, value);
}

/** True for a keyword that asserts nothing about this kind of value. */
export function assertion(keyword: string, operand: Json, value: Json, tools: Tools): Answer {
  return holds(keyword, operand, value, tools) || failure(keyword);
}
