import { isInteger, isObject, type Json, type JsonObject, rounded } from '../../model/json.ts';
import { invalidParams } from '../front/errors.ts';

/** The part of JSON Schema that this server's arguments and forms use. */
export type Field = {
  type: 'string' | 'number' | 'integer' | 'boolean';
  description: string;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  default?: Json;
  examples?: Json[];
  'x-mcp-header'?: string;
};

export type FlatSchema = { type: 'object'; properties: Record<string, Field>; required?: string[] };

/** Returns the values with defaults filled in, in the order of the schema, or refuses them with -32602. */
export function readFields({ properties, required = [] }: FlatSchema, given: Json | undefined): JsonObject {
  if (!isObject(given)) throw invalidParams('The values must be given as an object');
  const names = Object.keys(properties);
  if (Object.keys(given).some((name) => !names.includes(name))) {
    throw invalidParams(`Only these values are taken: ${names.join(', ') || 'none'}`);
  }
  const values: JsonObject = {};
  for (const [name, field] of Object.entries(properties)) {
    const value = given[name] === undefined ? field.default : given[name];
    if (value === undefined && required.includes(name)) throw invalidParams(`${name} is required`);
    if (value === undefined) continue;
    const wanted = unmetDemand(field, value);
    if (wanted) throw invalidParams(`${name} must be ${wanted}`);
    values[name] = value;
  }
  return values;
}

function unmetDemand({ type, enum: choices, minimum, maximum }: Field, value: Json): string | undefined {
  if (type === 'integer' ? !isInteger(value) : typeof rounded(value) !== type) return `of type ${type}`;
  if (choices && !choices.includes(String(value))) return `one of ${choices.join(', ')}`;
  if (minimum !== undefined && Number(value) < minimum) return `at least ${minimum}`;
  if (maximum !== undefined && Number(value) > maximum) return `at most ${maximum}`;
  return undefined;
}
