import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { JsonObject } from '../../model/json.ts';

const lenient = { strict: false, validateFormats: false, addUsedSchema: false, logger: false } as const;
const [current, ...older] = [new Ajv2020(lenient), new Ajv2019(lenient), new Ajv(lenient)];
const strict = new Ajv2020({ addUsedSchema: false, logger: false });

/** The validator of the dialect that a backend's schema names. It throws on one it does not know, and fetches nothing. */
export function validatorFor({ $schema }: JsonObject): Pick<Ajv, 'compile' | 'validateSchema'> {
  return older.find((ajv) => typeof $schema === 'string' && $schema.replace(/#$/, '') === ajv.defaultMeta()) ?? current;
}

/** Throws on an unknown keyword, since a misspelt restriction would let everything through. */
export function compileRestriction(schema: JsonObject): ValidateFunction {
  return strict.compile(schema);
}
