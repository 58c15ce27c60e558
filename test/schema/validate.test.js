import { createServer } from 'node:http';
import Ajv from 'ajv';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { validateValue, validatorWithin } from '../../src/schema/validate.ts';
import { checkSchema } from '../../src/schema/validity.ts';
import { BUDGET, DIALECTS, DRAFT_07, DRAFT_2019, exponential, schemas, values } from './arbitraries.js';

const MODERN = '2026-07-28';
const statusOf = (schema, value) => validateValue(schema, value, BUDGET).status;

test.each(DIALECTS)('agrees with plain ajv in %s', ($schema) => {
  // These schemas mean the same in every dialect, and ajv's newer dialects throw on some of them.
  const ajv = new Ajv({ strict: false });
  fc.assert(
    fc.property(schemas, fc.array(values, { minLength: 8, maxLength: 8 }), (inner, candidates) => {
      const schema = { $schema, allOf: [{ $ref: '#/definitions/inner' }], definitions: { inner } };
      const validate = ajv.compile(inner);
      for (const value of candidates) expect(statusOf(schema, value)).toBe(validate(value) ? 'valid' : 'invalid');
    }),
    { seed: 2, numRuns: 100 },
  );
});

const CASES = [
  ['a decimal multiple', { multipleOf: 0.01 }, 19.99, 19.995],
  ['a small decimal multiple', { multipleOf: 1e-8 }, 1.00000003, 1.5e-8],
  ['a large whole multiple', { multipleOf: 2 }, 2 ** 53 - 2, 2 ** 53 - 1],
  ['a pattern that the u flag refuses', { pattern: '^[\\w-.]+\\_$' }, 'a-b._', 'a b_'],
  ['a Unicode property', { pattern: '^\\p{L}$' }, 'é', '1'],
  ['a group with flags, which Node 20 does not know', { pattern: '^(?i:o(?-i:k))$' }, 'Ok', 'OK'],
  ['a name in two alternatives, likewise', { pattern: '^((?<n>a)|(?<n>b))$' }, 'b', 'c'],
  ['a regex bomb', { pattern: '^(a+)+$|\\?$' }, `${'a'.repeat(60)}?`, `${'a'.repeat(60)}!`],
  ['an exponential schema', exponential(60, 'anyOf', { type: 'string' }), 'a', 1],
  ['integers past 2^53', { uniqueItems: true }, [2n ** 53n + 1n, 2 ** 53], [2n ** 53n + 1n, 2n ** 53n + 1n]],
  ['two patterns', { allOf: [{ pattern: 'a' }, { pattern: 'b' }] }, 'ab', 'a'],
  ['a format', { type: 'string', format: 'email' }, 'no address', 1],
  ['length in characters', { maxLength: 1 }, '😀', 'ab'],
  ['nullable, which is no keyword', { type: 'string', nullable: true, not: { nullable: true, const: 'b' } }, 'a', null],
  ['$async and id, which are no keywords', { $async: true, id: 'a', type: 'string' }, 'a', 1],
  ['an empty enum', { properties: { a: { enum: [] } } }, {}, { a: 1 }],
  ['inherited names', { properties: { toString: { type: 'string' } }, required: ['valueOf'] }, { valueOf: 1 }, {}],
  ['member order', { const: { a: 1, b: 2 } }, { b: 2, a: 1 }, { a: 1 }],
  ['a 2020-12 tuple', { prefixItems: [{ type: 'string' }], items: false }, ['a'], ['a', 1]],
  ['a 2019-09 tuple', { $schema: DRAFT_2019, items: [{ type: 'string' }], unevaluatedItems: false }, ['a'], ['a', 1]],
  ['a draft-07 tuple', { $schema: DRAFT_07, items: [{ type: 'string' }], prefixItems: [false] }, ['a', 1], [1]],
  ['dependencies, dropped after draft-07', { dependencies: { a: ['b'] }, required: ['a'] }, { a: 1 }, {}],
  ['draft-07 dependencies', { $schema: DRAFT_07, dependencies: { a: ['b'] } }, { a: 1, b: 1 }, { a: 1 }],
  ['unevaluated members', { allOf: [{ properties: { a: {} } }], unevaluatedProperties: false }, { a: 1 }, { b: 1 }],
  ['recursion', { type: 'array', items: { $ref: '#' } }, [[[]]], [[1]]],
  [
    'keywords beside a draft-07 reference',
    { $schema: DRAFT_07, $ref: '#/definitions/a', type: 'null', minimum: 5, definitions: { a: { type: 'number' } } },
    1,
    'a',
  ],
];

test.each(CASES)('%s', (_, schema, good, bad) => {
  expect([statusOf(schema, good), statusOf(schema, bad)]).toEqual(['valid', 'invalid']);
});

test.each([
  ['a lone if', { if: { properties: { a: {} } }, unevaluatedProperties: false }, { a: 1 }],
  ['if and else', { if: { properties: { a: {} } }, else: false, unevaluatedProperties: false }, { a: 1 }],
  ['contains', { contains: { type: 'string' }, unevaluatedItems: false }, ['a']],
  ['items in a branch', { anyOf: [{ items: { type: 'string' } }, true], unevaluatedItems: false }, ['a', 'b']],
  ['contains with a minimum of 0', { contains: false, minContains: 0 }, [1]],
  ['$dynamicRef', { items: { $dynamicRef: '#a' }, type: 'array', $defs: { a: { $dynamicAnchor: 'a' } } }, [1]],
  [
    '__proto__',
    JSON.parse('{"properties":{"__proto__":{}},"patternProperties":{},"additionalProperties":false}'),
    JSON.parse('{"__proto__":1}'),
  ],
  ['a Python anchor', { pattern: '\\Aabc\\Z' }, 'abc'],
  ['a POSIX class', { pattern: '^[[:alpha:]]+$' }, 'abc'],
  ['an inline flag', { pattern: '(?i)abc' }, 'ABC'],
])('raises no false alarm over %s', (_, schema, value) => {
  expect(statusOf(schema, value)).not.toBe('invalid');
});

test('an unreadable pattern spoils only the values that meet it', () => {
  const schema = { properties: { a: { pattern: '(?i)a' }, b: { type: 'string' } } };
  expect([{ a: 'a' }, { b: 'b' }, { b: 1 }].map((value) => statusOf(schema, value))).toEqual([
    'unknown',
    'valid',
    'invalid',
  ]);
});

test.each([
  [{ properties: { a: { items: { type: 'string' } } } }, { a: ['', 1] }, 'a[1]', 'must be of type string'],
  [{ properties: { 0: { required: ['a/b'] } } }, { 0: {} }, '["0"]["a/b"]', 'does not satisfy required'],
  [{ additionalProperties: false }, { extra: 1 }, 'extra', 'does not satisfy additionalProperties'],
  [{ anyOf: [{ required: ['a'] }, { type: 'null' }] }, {}, '', 'does not satisfy anyOf'],
])('names the place where %j fails', (schema, value, path, message) => {
  expect(validateValue(schema, value, BUDGET)).toEqual({ status: 'invalid', path, message });
});

test('two schemas with one $id do not clash', () => {
  const of = (type) => ({ $id: 'https://a.invalid/s', contains: { $ref: '#/$defs/a' }, $defs: { a: { type } } });
  expect([statusOf(of('string'), ['a']), statusOf(of('number'), ['a']), statusOf(of('number'), [1])]).toEqual([
    'valid',
    'invalid',
    'valid',
  ]);
});

test('an external reference is not fetched', async () => {
  const requested = [];
  const server = createServer((request, response) => response.end(String(requested.push(request.url))));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  expect(statusOf({ $ref: `${origin}/schema` }, 1)).toBe('unknown');
  await (await fetch(`${origin}/after`)).text();
  expect(requested).toEqual(['/after']);
});

test('a schema that has used up the budget is not tried again, and others still are', () => {
  const [validate, costly] = [validatorWithin(5), { pattern: '(?=.*!)' }];
  const unknown = { status: 'unknown', reason: expect.stringContaining('limits.schemaMs') };
  expect(validate(costly, 'a', MODERN).status).toBe('invalid');
  expect([validate(costly, 'a'.repeat(5000), MODERN), validate(costly, 'a', MODERN)]).toEqual([unknown, unknown]);
  expect(validate({ type: 'null' }, 'a', MODERN).status).toBe('invalid');
});

test('patterns match as they do in JavaScript', () => {
  const { part } = fc.letrec((tie) => ({
    part: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('a', 'b', '.', '\\d', '[^a]', '\\s', '^', '$', '\\b', '\\B', '😀', '\\p{L}', ''),
      fc.tuple(tie('part'), fc.constantFrom('', '', '|'), tie('part')).map((parts) => parts.join('')),
      fc.tuple(tie('part'), fc.constantFrom('*', '+?', '?', '{2}', '{1,2}', '{2,}')).map(([p, n]) => `(${p})${n}`),
      fc.tuple(fc.constantFrom('=', '!', '<=', '<!'), tie('part')).map(([kind, p]) => `(?${kind}${p})`),
    ),
  }));
  const texts = fc.string({ unit: fc.constantFrom('a', 'b', '1', ' ', '\n', '😀'), maxLength: 5 });
  fc.assert(
    fc.property(part, texts, (source, text) => {
      // A leading lazy run keeps Node from starting a match inside an astral character.
      const matches = new RegExp(`^[^]*?(?:${source})`, 'u').test(text);
      expect(statusOf({ pattern: source }, text)).toBe(matches ? 'valid' : 'invalid');
    }),
    { seed: 3, numRuns: 2000 },
  );
});

test.each([
  [{ pattern: '^\\d+$', maxLength: 2, minLength: 40, enum: ['a'] }, 'valid'],
  [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, 'valid'],
  [{ not: { minLength: 1 } }, 'valid'],
  [{ if: { const: 'a' }, else: false }, 'valid'],
  [{ type: 'number' }, 'invalid'],
  [{ enum: [1, null] }, 'invalid'],
])('under %j a withheld string is %s', (schema, status) => {
  expect(statusOf({ items: schema }, ['see [redacted-7]'])).toBe(status);
});

test.each([
  [{ $ref: '#/definitions/a', maximum: 0, definitions: { a: {} } }, 1, 'unknown', 'invalid'],
  [{ dependentRequired: { a: ['b'] } }, { a: 1 }, 'unknown', 'invalid'],
  [{ items: [{ type: 'string' }] }, [1], 'invalid', 'unknown'],
  [{ type: 'string' }, 1, 'invalid', 'invalid'],
])('%j is judged in every dialect where the revision names none', (schema, value, ...statuses) => {
  const validate = validatorWithin(BUDGET);
  expect(['2025-06-18', '2025-11-25'].map((revision) => validate(schema, value, revision).status)).toEqual(statuses);
});

test('a draft-04 schema is invalid only where the revision names a default', () => {
  const schema = { minimum: 0, exclusiveMinimum: true };
  expect(['2025-06-18', MODERN].map((revision) => checkSchema(schema, revision).status)).toEqual([
    'unknown',
    'invalid',
  ]);
});

test.each([[{ $ref: '#' }], [{ type: 'Date' }], [{ $schema: 'urn:example:dialect' }]])(
  '%j judges no value',
  (schema) => {
    expect(statusOf(schema, 1)).toBe('unknown');
  },
);
