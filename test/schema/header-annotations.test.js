import { expect, test } from 'vitest';
import { looksSensitive, scanHeaderAnnotations } from '../../src/schema/header-annotations.ts';

const mirror = (header, type = 'string') => ({ type, 'x-mcp-header': header });
const kindsIn = (schema) => scanHeaderAnnotations(schema).problems.map(({ kind }) => kind);
const holder = { properties: { a: mirror('A') } };

test('finds mirrored properties at any depth, whatever their names', () => {
  const properties = {
    region: mirror('Region', ['string', 'null']),
    properties: { properties: { items: mirror("!#$%&'*+-.^_`|~", 'integer') } },
    optional: { anyOf: [{ type: 'boolean' }, { type: 'null' }], 'x-mcp-header': 'Method' },
    untyped: { 'x-mcp-header': 'Untyped' },
    again: { $ref: '#/properties/region' },
  };
  expect(scanHeaderAnnotations({ properties })).toEqual({
    count: 4,
    problems: [],
    mirrored: [
      { header: 'Region', path: ['region'], type: 'string' },
      { header: 'Method', path: ['optional'], type: 'boolean' },
      { header: 'Untyped', path: ['untyped'] },
      { header: "!#$%&'*+-.^_`|~", path: ['properties', 'items'], type: 'integer' },
    ],
  });
});

test.each([
  { properties: { 'x-mcp-header': { type: 'string' } }, required: ['x-mcp-header'] },
  { $defs: { 'x-mcp-header': {} }, dependentRequired: { 'x-mcp-header': ['a'] } },
  { default: holder, const: holder, enum: [holder], examples: [holder], 'x-vendor': holder },
  null,
])('%j holds no annotation', (schema) => {
  expect(scanHeaderAnnotations(schema).count).toBe(0);
});

test.each(['', 'a b', 'a:b', 'a\n', 'é', '(a)', 1, null, true, [['A']]])('%j is no token', (header) => {
  expect(scanHeaderAnnotations({ properties: { a: mirror(header) } })).toMatchObject({
    mirrored: [],
    problems: [{ kind: 'token', path: 'properties.a.x-mcp-header' }],
  });
});

test('values that differ only in case clash, across levels', () => {
  expect(kindsIn({ properties: { a: mirror('a'), b: holder } })).toEqual(['unique']);
});

test.each([['number'], ['object'], ['array'], ['null'], [['number', 'null']], [['string', 'array']]])(
  'type %j cannot be mirrored',
  (type) => {
    expect(kindsIn({ properties: { a: mirror('A', type) } })).toEqual(['type']);
  },
);

const single = `items additionalItems contains unevaluatedItems additionalProperties unevaluatedProperties
  propertyNames not if then else contentSchema`.split(/\s+/);
const named = ['$defs', 'definitions', 'patternProperties', 'dependentSchemas', 'dependencies'];

test.each([
  mirror('Root'),
  ...single.map((keyword) => ({ [keyword]: holder })),
  ...['allOf', 'anyOf', 'oneOf', 'prefixItems', 'items'].map((keyword) => ({ [keyword]: [holder] })),
  ...named.map((keyword) => ({ [keyword]: { properties: holder } })),
  { properties: { list: { items: mirror('A') } } },
  { properties: { a: { $ref: '#/components/a' } }, components: { a: mirror('A') } },
  { $schema: 'http://json-schema.org/draft-07/schema#', $ref: '#/$defs/a', $defs: { a: holder } },
])('the annotation in %j is out of reach', (schema) => {
  expect(scanHeaderAnnotations(schema)).toMatchObject({ count: 1, mirrored: [], problems: [{ kind: 'reachable' }] });
});

test('tells sensitive names from harmless ones', () => {
  const sensitive =
    'password apiKey X-Api-Key access_token Authorization ssn userEmail card_number CVV pin phoneNumber';
  const harmless = 'region page_token max_tokens key sort_key tenant_id spin email_format has_password include_email';
  expect(sensitive.split(' ').filter((name) => !looksSensitive(name))).toEqual([]);
  expect(harmless.split(' ').filter(looksSensitive)).toEqual([]);
});
