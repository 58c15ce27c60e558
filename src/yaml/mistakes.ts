import { Ajv, type ErrorObject } from 'ajv';
import { childPath, type Json, type JsonObject, jsonText } from '../model/json.ts';

export type Path = (string | number)[];

export interface Mistake {
  path: Path;
  /** The key is at fault, not its value. */
  atKey: boolean;
  cause: string;
}

const ajv = new Ajv({
  strict: false,
  verbose: true,
  allErrors: true,
  validateSchema: false,
  meta: false,
  code: { optimize: false },
});

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  null: 'null',
};

const folded = (name: unknown): string =>
  (typeof name === 'string' ? name : String(jsonText(name))).toLowerCase().replace(/[\s_-]|s$/g, '');

function choices(given: unknown, known: unknown[]): string {
  const near = known.find((name) => folded(name) === folded(given));
  return near === undefined ? `use one of: ${known.join(', ')}` : `did you mean ${near}?`;
}

function causeOf({ keyword, params, parentSchema, data, message }: ErrorObject, name: string): string {
  switch (keyword) {
    case 'required':
      return `${name} lacks the key ${params.missingProperty}`;
    case 'enum':
      return `${name} has an unknown value; ${choices(data, params.allowedValues)}`;
    case 'type': {
      const types = String(params.type).split(',');
      if (typeof data === 'bigint' && /integer|number/.test(params.type)) return `${name} is too large`;
      const quote = types.includes('string') && typeof data !== 'object' ? '; put it in quotes' : '';
      return `${name} must be ${types.map((type) => TYPE_WORDS[type]).join(' or ')}${quote}`;
    }
    case 'pattern':
      return parentSchema?.description ? `${name} is malformed. ${parentSchema.description}` : `${name} ${message}`;
    default:
      return `${name} ${message}`;
  }
}

/** The most telling way in which a user's file breaks its schema. Values are never quoted: they may be secret. */
export function firstMistake(schema: JsonObject, value: Json): Mistake | undefined {
  const validate = ajv.compile(schema);
  if (validate(value)) return undefined;
  const errors = validate.errors as ErrorObject[];
  // A misspelt key also shows as a missing one, and the misspelling is the cause.
  const error = errors.find(({ keyword }) => keyword === 'additionalProperties') ?? (errors[0] as ErrorObject);
  const path = error.instancePath
    .split('/')
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~')));
  if (error.keyword !== 'additionalProperties') {
    return { path, atKey: false, cause: causeOf(error, path.reduce(childPath, '') || 'the document') };
  }
  const key = error.params.additionalProperty;
  const known = Object.keys(error.parentSchema?.properties ?? {});
  return { path: [...path, key], atKey: true, cause: `unknown key ${jsonText(key)}; ${choices(key, known)}` };
}
