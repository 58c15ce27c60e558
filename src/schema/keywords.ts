import { isInteger, isNumber, isObject, type Json } from '../model/json.ts';

export type Dialect = '2020-12' | '2019-09' | 'draft-07';

/** The dialect that a `$schema` value names, or undefined for one we do not know. */
export function dialectNamed(uri: Json | undefined): Dialect | undefined {
  if (uri === undefined) return '2020-12';
  if (typeof uri !== 'string') return undefined;
  const match = /^https?:\/\/json-schema\.org\/(?:draft\/(2020-12|2019-09)|(draft-07))\/schema#?$/.exec(uri);
  return (match?.[1] ?? match?.[2]) as Dialect | undefined;
}

/** What a keyword's value must be. Subschemas inside it are judged on their own. */
interface Form {
  expected: string;
  test: (value: Json | undefined) => boolean;
  /** Whether the value is a subschema (or a list of them), or names subschemas. */
  holds?: 'schemas' | 'named';
}

export const TYPES = ['string', 'integer', 'number', 'boolean', 'object', 'array', 'null'];

export function isSchema(value: Json | undefined): boolean {
  return typeof value === 'boolean' || isObject(value);
}

function isNameList(value: Json | undefined): value is string[] {
  return (
    Array.isArray(value) && value.every((name) => typeof name === 'string') && new Set(value).size === value.length
  );
}

function form(expected: string, test: Form['test'], holds?: Form['holds']): Form {
  return { expected, test, holds };
}

function matching(expected: string, pattern: RegExp): Form {
  return form(expected, (value) => typeof value === 'string' && pattern.test(value));
}

function mapOf(members: string, test: Form['test'], holds?: Form['holds']): Form {
  return form(`an object of ${members}`, (value) => isObject(value) && Object.values(value).every(test), holds);
}

const string = form('a string', (value) => typeof value === 'string');
const boolean = form('a boolean', (value) => typeof value === 'boolean');
const schema = form('a schema (an object or a boolean)', isSchema, 'schemas');
const schemaList = form('a non-empty array of schemas', (value) => Array.isArray(value) && value.length > 0, 'schemas');
const schemaMap = form('an object of schemas', isObject, 'named');
const count = form('an integer of 0 or more', (value) => isInteger(value) && value >= 0);

/** Each key lists the keywords that share a form. */
type Forms = Record<string, Form>;

const everyDialect: Forms = {
  '$schema $ref $comment title description pattern format contentMediaType contentEncoding': string,
  'readOnly writeOnly uniqueItems': boolean,
  'maximum exclusiveMaximum minimum exclusiveMinimum': form('a number', isNumber),
  'maxLength minLength maxItems minItems maxProperties minProperties': count,
  'enum examples': form('an array', Array.isArray),
  'const default': form('any value', () => true),
  'contains additionalProperties propertyNames if then else not': schema,
  'allOf anyOf oneOf': schemaList,
  'definitions properties patternProperties': schemaMap,
  multipleOf: form('a number above 0', (value) => isNumber(value) && value > 0),
  required: form('an array of distinct strings', isNameList),
  dependencies: mapOf(
    'schemas or arrays of distinct strings',
    (entry) => isSchema(entry) || isNameList(entry),
    'named',
  ),
  type: form(`one of ${TYPES.join(', ')}, or a non-empty array of distinct ones`, (value) =>
    isNameList(value)
      ? value.length > 0 && value.every((name) => TYPES.includes(name))
      : TYPES.includes(value as string),
  ),
};

const before2020: Forms = {
  items: form('a schema or a non-empty array of them', (value) => isSchema(value) || schemaList.test(value), 'schemas'),
  additionalItems: schema,
};

const since2019: Forms = {
  $id: matching('a URI without a fragment', /^[^#]*#?$/),
  $recursiveRef: string,
  $vocabulary: mapOf('booleans', boolean.test),
  '$defs dependentSchemas': schemaMap,
  'unevaluatedItems unevaluatedProperties contentSchema': schema,
  'maxContains minContains': count,
  dependentRequired: mapOf('arrays of distinct strings', isNameList),
  deprecated: boolean,
};

function table(...groups: Forms[]): ReadonlyMap<string, Form> {
  const entries = groups.flatMap((group) => Object.entries(group));
  return new Map(entries.flatMap(([names, shared]) => names.split(' ').map((name) => [name, shared] as const)));
}

export const KEYWORDS: Record<Dialect, ReadonlyMap<string, Form>> = {
  'draft-07': table(everyDialect, before2020, { $id: string }),
  '2019-09': table(everyDialect, before2020, since2019, {
    $anchor: matching('a plain name', /^[A-Za-z][-\w.:]*$/),
    $recursiveAnchor: boolean,
  }),
  '2020-12': table(everyDialect, since2019, {
    '$anchor $dynamicAnchor $recursiveAnchor': matching('a plain name', /^[A-Za-z_][-\w.]*$/),
    $dynamicRef: string,
    prefixItems: schemaList,
    items: { ...schema, expected: 'one schema; 2020-12 describes tuples with prefixItems' },
  }),
};

export const KEYWORDS_OF_ANY_DIALECT = new Map(Object.values(KEYWORDS).flatMap((keywords) => [...keywords]));
