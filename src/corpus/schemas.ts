import type { JsonObject } from '../model/json.ts';
import type { Feature } from '../protocol/revisions.ts';
import { type Entry, membersOf, tool } from './entry.ts';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
const DRAFT_2019 = 'https://json-schema.org/draft/2019-09/schema';
const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';
const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
const point = { type: 'object', properties: { x: integer }, required: ['x'] };

/** A tool that has this schema for its input and its output. */
function entry(name: string, why: string, keywords: JsonObject, needs?: Feature): Entry {
  const schema = { type: 'object', ...keywords };
  const members = () => membersOf({ inputSchema: schema, outputSchema: schema });
  return { name, why, needs, parts: { tools: () => `[${tool(name, members())}]` } };
}

const having = (properties: JsonObject): JsonObject => ({ properties });
const TYPED = 'A type with a fixed set of keywords drops these.';

export const SCHEMAS: Entry[] = [
  entry('defs', 'A copy of only properties and required leaves references dangling.', {
    ...having({ from: { $ref: '#/$defs/point' }, to: { $ref: '#/$defs/point' } }),
    $defs: { point },
  }),
  entry('definitions', 'Draft-07 keeps its definitions under another keyword.', {
    $schema: DRAFT_07,
    ...having({ at: { $ref: '#/definitions/point' } }),
    definitions: { point },
  }),
  entry(
    'ref-to-property',
    'A reference may lead to any subschema.',
    having({ a: point, b: { $ref: '#/properties/a' } }),
  ),
  entry('ref-escaped', 'A pointer escapes / and ~.', {
    ...having({ at: { $ref: '#/$defs/a~1b~0c' } }),
    $defs: { 'a/b~c': point },
  }),
  entry('ref-with-siblings', 'Inlining a reference loses the keywords beside it.', {
    $schema: DRAFT_2020,
    ...having({ count: { $ref: '#/$defs/count', maximum: 9, description: 'At most nine.' } }),
    $defs: { count: integer },
  }),
  entry('anchor', 'A reference may name an anchor.', {
    $schema: DRAFT_2020,
    ...having({ at: { $ref: '#point' } }),
    $defs: { point: { $anchor: 'point', ...point } },
  }),
  entry('recursion', 'Inlining these references never ends.', {
    ...having({ tree: { $ref: '#/$defs/node' } }),
    $defs: { node: { type: 'object', ...having({ children: { type: 'array', items: { $ref: '#/$defs/node' } } }) } },
  }),
  entry('root-recursion', 'A schema may refer to its own root.', having({ name: string, next: { $ref: '#' } })),
  entry('boolean-subschemas', 'A schema may be true or false.', {
    ...having({ any: { type: 'array', items: true }, none: { type: 'array', items: false } }),
    additionalProperties: false,
  }),
  entry('boolean-properties', 'So may that of a property.', having({ any: true, none: false }), 'anyJsonSchema'),
  entry(
    'empty-schemas',
    'An empty schema gets dropped, or is given a type.',
    having({ any: {}, map: { type: 'object' } }),
  ),
  entry('no-properties', 'A schema need not list properties.', { additionalProperties: integer }),
  entry(
    'type-list',
    'type may be a list.',
    having({ a: { type: ['string', 'null'] }, b: { type: ['integer', 'string'] } }),
  ),
  entry(
    'unions',
    'Unions get flattened to their first branch.',
    having({
      any: { anyOf: [string, integer, { type: 'null' }] },
      one: { oneOf: [{ type: 'number' }, integer] },
      all: { allOf: [string, { minLength: 2 }] },
      not: { not: string },
    }),
  ),
  entry('root-union', 'The root may have a union beside its type.', {
    ...having({ a: string, b: string }),
    anyOf: [{ required: ['a'] }, { required: ['b'] }],
  }),
  entry('conditions', TYPED, {
    $schema: DRAFT_2020,
    ...having({ a: string, b: string, c: string }),
    ...Object.fromEntries([
      ['if', { required: ['a'] }],
      ['then', { required: ['b'] }],
      ['else', { required: ['c'] }],
    ]),
    dependentRequired: { c: ['b'] },
  }),
  entry(
    'constraints',
    TYPED,
    having({
      number: { type: 'number', minimum: 0, exclusiveMaximum: 1.5, multipleOf: 0.25 },
      text: { ...string, maxLength: 0 },
      code: { ...string, pattern: '^\\d+\\.[a-z]$' },
      list: { type: 'array', items: integer, minItems: 2, uniqueItems: true },
      some: { type: 'array', contains: { const: 0 } },
      map: { type: 'object', patternProperties: { '^x': integer }, propertyNames: { maxLength: 3 }, maxProperties: 2 },
    }),
  ),
  entry(
    'mixed-enum',
    'An enum need not hold strings, and a const may be null.',
    having({ choice: { enum: [0, '0', false, null, ''] }, nothing: { const: null } }),
  ),
  entry('wide-bound', 'A double rounds this bound.', having({ id: { ...integer, maximum: 9223372036854775807n } })),
  entry(
    'schema-annotations',
    'They assert nothing, but a model reads them.',
    having({
      when: { ...string, title: 'When', format: 'date-time', examples: ['2020-01-02T03:04:05Z'], deprecated: true },
      flag: { type: 'boolean', default: false },
      note: { type: ['string', 'null'], default: null },
    }),
  ),
  entry(
    'keywords-as-names',
    'A filter of keywords also hits properties of those names.',
    having({ type: string, title: string, default: string, properties: point, $schema: string, required: integer }),
  ),
  entry('keywords-2020-12', TYPED, {
    $schema: DRAFT_2020,
    ...having({ pair: { type: 'array', prefixItems: [string, integer], items: { type: 'boolean' } }, a: string }),
    dependentSchemas: { pair: { maxProperties: 1 } },
    unevaluatedProperties: false,
  }),
  entry('keywords-2019-09', TYPED, {
    $schema: DRAFT_2019,
    ...having({ list: { type: 'array', contains: integer, minContains: 2, maxContains: 3 } }),
  }),
  entry('keywords-draft-07', 'Without its $schema, or as 2020-12, this means something else.', {
    $schema: DRAFT_07,
    ...having({ pair: { type: 'array', items: [string, integer], additionalItems: false }, a: string }),
    dependencies: { a: ['pair'] },
  }),
  entry('vendor-keywords', 'A schema may have keywords that no dialect defines.', {
    ...having({ a: { ...string, 'x-example-widget': { rows: 2 } } }),
    'x-example-order': ['a'],
  }),
];
