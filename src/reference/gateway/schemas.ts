import { Ajv } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Json, JsonObject } from '../../model/json.ts';
import { rounded } from '../../model/json.ts';
import { DEFAULT_LIMITS } from '../../model/limits.ts';
import { validateValue } from '../../schema/validate.ts';

const lenient = { strict: false, validateFormats: false, addUsedSchema: false, logger: false } as const;
const [current, ...older] = [new Ajv2020(lenient), new Ajv2019(lenient), new Ajv(lenient)];
const strict = new Ajv2020({ addUsedSchema: false, logger: false });

/** The validator of the dialect that a backend's schema names. It throws on one it does not know, and fetches nothing. */
export function validatorFor({ $schema }: JsonObject): Pick<Ajv, 'compile' | 'validateSchema'> {
  return older.find((ajv) => typeof $schema === 'string' && $schema.replace(/#$/, '') === ajv.defaultMeta()) ?? current;
}

/** Throws on an unknown keyword, since a misspelt restriction would let everything through. */
export function compileRestriction(schema: JsonObject): (value: Json) => boolean {
  const allows = strict.compile(rounded(schema));
  // Ajv knows no bigint, and two ids that round alike must not share a grant.
  const isExact = (value: Json) => rounded(schema) === schema && rounded(value) === value;
  return (value) =>
    allows(rounded(value)) &&
    (isExact(value) || validateValue(schema, value, DEFAULT_LIMITS.schemaMs).status === 'valid');
}
