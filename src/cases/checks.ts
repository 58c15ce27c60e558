import { isObject, type Json, type JsonObject, type JsonPath, jsonText, splitPath } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import { KEYWORDS_OF_ANY_DIALECT } from '../schema/keywords.ts';
import { treeOf } from '../schema/tree.ts';
import { validateValue } from '../schema/validate.ts';
import { checkSchema } from '../schema/validity.ts';
import { opened, valuesAt } from './select.ts';

/** JSON Schema lets `minItems` pass on what is no list. In a check, such a keyword also demands its type. */
const IMPLIED_TYPES = {
  array: /^(items|prefixItems|contains|m(in|ax)(Items|Contains)|uniqueItems)$/,
  number: /imum$|^multipleOf$/,
  string: /Length$|^pattern$/,
  object: /^(required|\w*[pP]roperties)$/,
};
const ANNOTATIONS = /^(const|default|examples|title|description|\$comment|\$schema)$/;

function typed(schema: JsonObject): JsonObject {
  const types = Object.entries(IMPLIED_TYPES).filter(([, words]) => Object.keys(schema).some((key) => words.test(key)));
  return types.length > 0 ? { type: types.map(([type]) => type), ...schema } : schema;
}

/** Why a schema would not check what its writer meant. */
export function mistakeInCheck(schema: JsonObject): string | undefined {
  const verdict = checkSchema(schema);
  if (verdict.status === 'invalid') return `this is no valid JSON Schema: ${verdict.path} ${verdict.message}`;
  if (verdict.status === 'unknown') return `this JSON Schema cannot be used: ${verdict.reason}`;
  const keywords = treeOf(schema).places.flatMap((place) => (isObject(place.schema) ? Object.keys(place.schema) : []));
  if (keywords.includes('format')) return 'format is not checked; use pattern';
  const unknown = keywords.find((keyword) => !KEYWORDS_OF_ANY_DIALECT.has(keyword) && !ANNOTATIONS.test(keyword));
  return unknown && `${unknown} is no keyword of JSON Schema`;
}

export interface FailedCheck {
  path: JsonPath;
  schema: string;
  actual: Json | undefined;
}

/** The first value that fails each check. A check fails, too, if its path leads to no value. */
export function failedChecks(checks: Record<string, JsonObject>, outcome: Json): FailedCheck[] {
  return Object.entries(checks).flatMap(([path, stated]) => {
    const schema = typed(stated);
    const wantsStructure = [schema.type].flat().some((type) => type === 'array' || type === 'object');
    const fails = ([, value]: [JsonPath, Json | undefined]): boolean =>
      value === undefined ||
      validateValue(schema, wantsStructure ? (opened(value) as Json) : value, DEFAULT_LIMITS.schemaMs).status !==
        'valid';
    const values = valuesAt(outcome, path);
    const failed = values.length > 0 ? values.find(fails) : ([splitPath(path), undefined] as const);
    return failed ? { path: failed[0], schema: jsonText(stated), actual: failed[1] } : [];
  });
}
