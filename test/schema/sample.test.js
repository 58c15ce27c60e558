import Ajv2020 from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { fitsProperty, invalidArguments, sampleArguments } from '../../src/schema/sample.ts';
import { BUDGET, DRAFT_07, exponential, schemas } from './arbitraries.js';

const ajv = addFormats(new Ajv2020({ strict: false, multipleOfPrecision: 9 }));
const taking = (properties, more) => ({ type: 'object', properties, required: Object.keys(properties), ...more });
const mirror = (type, header = 'A') => ({ type, 'x-mcp-header': header });

describe('sampleArguments', () => {
  test.each([
    [{ type: 'string' }, 'sample'],
    [{}, 'sample'],
    [{ const: null }, null],
    [{ type: 'string', default: 'a', examples: ['b'] }, 'a'],
    [{ type: 'string', default: 1, examples: ['b'] }, 'b'],
    [{ enum: [null, 'a', 'b'] }, 'a'],
    [{ anyOf: [{ type: 'null' }, { type: 'integer' }], default: null }, 1],
    [{ type: 'integer', minimum: -(2 ** 53 - 1), maximum: 2 ** 53 - 1 }, 1],
    [{ type: 'integer', exclusiveMaximum: 0 }, -1],
    [{ type: 'integer', minimum: 11, multipleOf: 5 }, 15],
    [{ type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1 }, 0.5],
    [{ type: 'number', minimum: 0.25, maximum: 0.35, multipleOf: 0.1 }, 0.3],
    [{ type: 'boolean' }, false],
    [{ type: 'string', maxLength: 3 }, 'sam'],
    [{ type: 'string', minLength: 8 }, 'samplesa'],
    [{ type: 'string', format: 'uri' }, 'https://sample.invalid/sample'],
    [{ type: 'string', pattern: '^https?://' }, 'https://sample.invalid/sample'],
    [{ type: 'array', items: { type: 'integer' } }, [1]],
    [{ type: 'array', maxItems: 0 }, []],
    [{ allOf: [{ type: 'number' }, { type: 'integer', minimum: 3 }] }, 3],
  ])('%j gives %j', (property, value) => {
    expect(sampleArguments(taking({ a: property }), BUDGET)).toEqual({ a: value });
  });

  const formats = 'date time date-time duration email hostname ipv4 ipv6 uuid uri-reference json-pointer byte';
  const patterns = [
    ...['^[A-Z]{3}-\\d{4}$', '^(GET|POST)$', '^#[0-9a-f]{6}$', '^v\\d+(\\.\\d+){2}$', '^[^/]+/[^/]+$'],
    ...[
      '^\\+?[1-9]\\d{1,14}$',
      '^(?!\\s)\\p{Lu}\\w*?\\.txt$',
      '^(?<year>\\d{4})W\\d\\d$',
      '^(?=.*\\d)(?=.*[A-Z]).{7,}$',
    ],
  ];
  test.each([
    ...formats.split(' ').map((format) => ({ type: 'string', format })),
    ...patterns.map((pattern) => ({ type: 'string', pattern })),
    { type: 'string', pattern: '^id_\\d+$', minLength: 12, maxLength: 12 },
    { type: 'array', items: { type: 'string' }, minItems: 3, uniqueItems: true },
    { type: 'array', items: { enum: [1, 2] }, minItems: 2, uniqueItems: true },
    { type: 'array', prefixItems: [{ type: 'number' }, { const: 'a' }], minItems: 2, items: false },
    { type: 'array', contains: { const: 7 } },
    { type: 'object', minProperties: 2, additionalProperties: { type: 'integer' } },
    { type: 'object', required: ['n1'], patternProperties: { '^n': { type: 'integer' } } },
    { properties: { b: { type: 'integer' } }, required: ['a'], dependentRequired: { a: ['b'] } },
    { oneOf: [{ type: 'integer' }, { type: 'integer', maximum: 2 }] },
    { type: 'object', oneOf: [{ required: ['a'] }, { required: ['b'] }] },
    { type: 'string', not: { const: 'sample' } },
    JSON.parse('{"required":["a"],"if":{"required":["a"]},"then":{"required":["b"]}}'),
  ])('finds a value for %j', (property) => {
    const schema = taking({ a: property });
    expect(ajv.validate(schema, sampleArguments(schema, BUDGET))).toBe(true);
  });

  test.each(['draft-2020-12', 'draft-7'])('satisfies the zod schema behind a %s inputSchema', (target) => {
    const node = z.object({
      name: z.string(),
      get children() {
        return z.array(node);
      },
      get parent() {
        return node.nullable();
      },
    });
    const input = z.strictObject({
      ...{ id: z.uuid(), mail: z.email(), site: z.url(), at: z.iso.datetime(), day: z.iso.date(), ip: z.ipv4() },
      ...{ ulid: z.ulid(), nano: z.nanoid(), data: z.base64(), phone: z.e164(), net: z.cidrv4(), node },
      prefixed: z.string().startsWith('ab').endsWith('yz'),
      count: z.int().positive().multipleOf(4),
      pair: z.tuple([z.string(), z.number()]),
      scores: z.record(z.enum(['a', 'b']), z.number()),
      shape: z.discriminatedUnion('kind', [z.object({ kind: z.literal('a'), size: z.number() })]),
    });
    const missed = Object.entries(input.shape).filter(([, member]) => {
      const one = z.object({ member });
      return !one.safeParse(sampleArguments(z.toJSONSchema(one, { target }), BUDGET)).success;
    });
    expect(missed.map(([name]) => name)).toEqual([]);
    expect(input.safeParse(sampleArguments(z.toJSONSchema(input, { target }), BUDGET)).error).toBeUndefined();
  });

  test('fills in mirrored properties at any depth, and no other optional one', () => {
    const properties = {
      region: { ...mirror(['null', 'string']), default: null },
      other: { type: 'string' },
      scope: { type: 'object', default: {}, properties: { id: mirror('integer', 'B'), note: {} } },
    };
    expect(sampleArguments({ type: 'object', properties }, BUDGET)).toEqual({ region: 'sample', scope: { id: 1 } });
  });

  test('leaves out mirrored properties that cannot be given', () => {
    const schema = { type: 'object', properties: { a: mirror('string') }, not: { required: ['a'] } };
    expect(sampleArguments(schema, BUDGET)).toEqual({});
  });

  test.each([
    ['an older draft', taking({ a: { type: 'integer' } }, { $schema: 'http://json-schema.org/draft-04/schema#' }), 1],
    ['an undeclared draft-07 tuple', taking({ a: { type: 'array', items: [{ const: 2 }] } }), [2]],
    ['$defs in draft-07', taking({ a: { $ref: '#/$defs/a' } }, { $schema: DRAFT_07, $defs: { a: { const: 3 } } }), 3],
    ['an external reference it does not need', taking({ a: { const: 4 }, b: { $ref: 'b' } }, { required: ['a'] }), 4],
  ])('copes with %s', (_, schema, a) => {
    expect(sampleArguments(schema, BUDGET)).toEqual({ a });
  });

  test.each([
    ['contradictory bounds', { type: 'integer', minimum: 2, maximum: 1 }],
    ['endless recursion', { $ref: '#' }],
    ['an external reference', { $ref: 'https://a.invalid/' }],
    ['an invalid schema', { type: 'Date' }],
    ['a huge string', { type: 'string', minLength: 1e9 }],
    ['a huge array', { type: 'array', minItems: 1e9 }],
    ['a huge pattern', { type: 'string', pattern: '^((a{9999}){9999}){9999}$' }],
    ['a regex bomb', { type: 'string', pattern: '^(a+)+$', default: `${'a'.repeat(60)}!`, minLength: 1e9 }],
  ])('gives up on %s', (_, property) => {
    expect(sampleArguments(taking({ a: property }), 300)).toBeUndefined();
  });

  test('gives up on an exponential schema', () => {
    expect(sampleArguments(exponential(60, 'anyOf', { type: 'string' }), 50)).toBeUndefined();
  });
});

describe('invalidArguments', () => {
  const broken = (schema) => invalidArguments(schema, sampleArguments(schema, BUDGET), BUDGET);

  test('gives one set for each kind of fault', () => {
    expect(broken(taking({ a: { type: 'string' }, b: { type: 'number', maximum: 5.5 } }))).toEqual([
      { label: 'a required argument is missing', arguments: { b: 1 } },
      { label: 'an object stands where a scalar belongs', arguments: { a: { sample: 'sample' }, b: 1 } },
      { label: 'a value is outside its enum or bounds', arguments: { a: 'sample', b: 7 } },
    ]);
  });

  test.each([
    ['nothing where anything goes', { type: 'object', properties: { a: {} } }, []],
    ['no removal of an argument with a default', taking({ a: { default: 1 } }), []],
    [
      'no object for a mirrored argument',
      taking({ a: { ...mirror('string'), enum: ['a'] } }),
      [{}, { a: 'sample-not-listed' }],
    ],
    ['no unsafe integer', { properties: { a: { ...mirror('integer'), maximum: 2 ** 53 - 1 } } }, []],
    [
      'nothing that another branch allows',
      { properties: { a: { anyOf: [{ type: 'string' }, { type: 'object' }] } } },
      [],
    ],
    [
      'a fault in a nested object',
      taking({ a: taking({ b: { type: 'string' } }) }),
      [{}, { a: { b: { sample: 'sample' } } }],
    ],
  ])('gives %s', (_, schema, expected) => {
    expect(broken(schema).map((one) => one.arguments)).toEqual(expected);
  });
});

test('for any schema, ajv accepts the sample and refuses the invalid arguments', () => {
  const counts = { sampled: 0, broken: 0 };
  fc.assert(
    fc.property(schemas, (property) => {
      const schema = taking({ a: property });
      const valid = sampleArguments(schema, BUDGET);
      if (!valid) return;
      counts.sampled++;
      const validate = ajv.compile(schema);
      expect(validate(valid)).toBe(true);
      for (const one of invalidArguments(schema, valid, BUDGET)) {
        counts.broken++;
        expect(validate(one.arguments)).toBe(false);
      }
    }),
    { seed: 3, numRuns: 300 },
  );
  expect(counts.sampled).toBeGreaterThan(150);
  expect(counts.broken).toBeGreaterThan(150);
});

test('fitsProperty tries a value in place and leaves the arguments alone', () => {
  const schema = taking({ a: taking({ b: { type: 'string', maxLength: 2 }, c: {} }) });
  const valid = { a: { b: 'a', c: 1 } };
  const answers = ['世界', '', 'abc', null].map((value) => fitsProperty(schema, ['a', 'b'], valid, value, BUDGET));
  expect(answers).toEqual([true, true, false, false]);
  expect(valid).toEqual({ a: { b: 'a', c: 1 } });
});
