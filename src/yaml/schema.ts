import type { JsonObject } from '../model/json.ts';

// Shorthands for the JSON Schemas of the files that users write.

export const text: JsonObject = { type: 'string' };
export const flag: JsonObject = { type: 'boolean' };
export const count: JsonObject = { type: 'integer', minimum: 0 };
export const positive: JsonObject = { type: 'integer', minimum: 1 };
export const anyObject: JsonObject = { type: 'object' };

export const listOf = (items: JsonObject): JsonObject => ({ type: 'array', items });
export const mapOf = (values: JsonObject): JsonObject => ({ type: 'object', additionalProperties: values });
export const oneOf = (...values: (string | number)[]): JsonObject => ({ enum: values });
export const described = (description: string, schema: JsonObject): JsonObject => ({ description, ...schema });

/** One value, or a list of them. */
export const oneOrMore = (item: JsonObject): JsonObject => ({
  if: { type: 'array' },
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  then: { type: 'array', items: item, minItems: 1 },
  else: item,
});

/** An object with no other keys than these. */
export const record = (properties: Record<string, JsonObject>, required: string[] = []): JsonObject => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
  additionalProperties: false,
});
