import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkSchema } from '../../src/schema/validity.ts';
import { DIALECTS, DRAFT_07 } from './arbitraries.js';

const OPERANDS = [
  ...[null, true, false, -1, 0, 1, 1.5, '', 'string', 'Date', '_a', 'a:b', 'a#b', 'a#', '1a'],
  ...[[], ['string'], ['string', 'string'], ['string', 'Date'], [1], [true], [{}], [{ type: 'Date' }], [[]]],
  ...[{}, { a: true }, { a: 1 }, { a: {} }, { a: [] }, { a: ['b'] }, { a: ['b', 'b'] }, { a: [{}] }, { type: 'Date' }],
  { a: { type: 'Date' } },
];

const validators = DIALECTS.map(([uri, Validator]) => [uri, new Validator({ validateFormats: false })]);
// Taken from ajv's meta-schemas, so that a keyword missing from our table shows. References have tests of their own.
const keywords = [
  ...new Set(
    validators.flatMap(([, ajv]) => Object.values(ajv.schemas).flatMap(({ schema }) => Object.keys(schema.properties))),
  ),
  'unknown',
].filter((keyword) => keyword !== '$ref' && keyword !== '$schema');

describe.each(validators)('agreement with the meta-schema of %s', ($schema, ajv) => {
  // Ajv's copy of draft-07 turns the draft's advice on enum into a demand, and leaves out writeOnly.
  const compared = keywords.filter((key) => $schema !== DRAFT_07 || (key !== 'enum' && key !== 'writeOnly'));
  const agrees = (body) => {
    const schema = { ...body, $schema };
    expect(checkSchema(schema).status, JSON.stringify(schema)).toBe(ajv.validateSchema(schema) ? 'valid' : 'invalid');
  };

  test('on every keyword with every kind of value', () => {
    expect(compared.length).toBeGreaterThan(55);
    for (const keyword of compared) for (const operand of OPERANDS) agrees({ [keyword]: operand });
  });

  test('on nested schemas', () => {
    const { body } = fc.letrec((tie) => ({
      body: fc.dictionary(fc.constantFrom(...compared), tie('operand'), { minKeys: 1, maxKeys: 2 }),
      operand: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(...OPERANDS),
        tie('body'),
        fc.tuple(tie('body')),
        fc.record({ a: tie('body') }),
      ),
    }));
    fc.assert(fc.property(body, agrees), { seed: 1, numRuns: 4000 });
  });
});

test.each([
  ['a pointer', { $ref: '#/$defs/a', $defs: { a: true } }],
  ['the root', { properties: { a: { $ref: '#' } } }],
  ['an escaped pointer', { $ref: '#/$defs/a~1b%20c~0', $defs: { 'a/b c~': {} } }],
  ['a pointer with a bare percent sign', { $ref: '#/$defs/50%', $defs: { '50%': {} } }],
  ['a pointer into an array', { not: { $ref: '#/anyOf/0' }, anyOf: [{}] }],
  ['a pointer under an unknown keyword', { $ref: '#/components/a', components: { a: {} } }],
  ['an anchor', { $ref: '#a', $defs: { a: { $anchor: 'a' } } }],
  ['a draft-07 anchor', { $schema: DRAFT_07, $ref: '#a', definitions: { a: { $id: '#a' } } }],
  ['$defs in draft-07', { $schema: DRAFT_07, $ref: '#/$defs/a', $defs: { a: { items: { $ref: '#/$defs/a' } } } }],
  ['its own absolute URI', { $id: 'https://a.invalid/s', $ref: 'https://a.invalid/s#/$defs/a', $defs: { a: {} } }],
  ['a pointer under a URN', { $id: 'urn:example:a', $ref: '#/$defs/a', $defs: { a: {} } }],
  ['an embedded resource', { $ref: 'b', $defs: { b: { $id: 'b', not: { $ref: '#/$defs/c' }, $defs: { c: {} } } } }],
  ['nothing, inside data', { default: { $ref: '#/none' }, properties: { $ref: { type: 'string' } } }],
])('a reference to %s is valid', (_, schema) => {
  expect(checkSchema(schema)).toEqual({ status: 'valid' });
});

test.each([
  ['a foreign pattern', { pattern: '(?P<name>a)(?i)', patternProperties: { '[': {} } }],
  ['an unknown format or keyword', { format: 'colour', nullable: 3, 'x-a': { type: 'Date' } }],
  ['a draft-07 tuple', { $schema: 'https://json-schema.org/draft-07/schema', items: [{}] }],
  ['a repeated enum value in draft-07', { $schema: DRAFT_07, enum: [1, 1] }],
  ['a member named like one of Object.prototype', { constructor: 1, properties: { toString: {} } }],
])('%s is valid', (_, schema) => {
  expect(checkSchema(schema)).toEqual({ status: 'valid' });
});

test.each([
  [{ properties: { when: { type: 'MARK' } } }, 'properties.when.type'],
  [{ properties: { 'MARK it': 'string' } }, 'properties["MARK it"]'],
  [{ anyOf: [{}, { required: true }] }, 'anyOf[1].required'],
  [{ items: [{}] }, 'items'],
  [{ items: { $ref: '#/$defs/MARK' } }, 'items.$ref'],
  [{ $ref: '#MARK' }, '$ref'],
  [{ $ref: '#/constructor' }, '$ref'],
  [{ $ref: '#/title', title: 'MARK' }, '$ref'],
  [{ $ref: 1 }, '$ref'],
  [{ $ref: '#/parts/a', parts: { a: { type: 'MARK' } } }, 'parts.a.type'],
  [{ $schema: DRAFT_07, $ref: '#/$defs/a', $defs: { a: { type: 'MARK' } } }, '$defs.a.type'],
  [{ $ref: 'https://a.invalid/', type: 'MARK' }, 'type'],
  [{ $schema: 7 }, '$schema'],
  [null, ''],
])('%j is invalid at %s, in our own words', (schema, path) => {
  const verdict = checkSchema(schema);
  expect(verdict).toMatchObject({ status: 'invalid', path });
  expect(verdict.message).not.toContain('MARK');
});

test.each([
  [{ $schema: 'http://json-schema.org/draft-04/schema#', exclusiveMinimum: true }, 'dialect'],
  [{ $defs: { a: { $id: 'a', $schema: DRAFT_07, items: [{}] } } }, 'dialect'],
  [{ items: { $ref: 'https://a.invalid/schema.json' } }, 'external'],
  [{ items: { $ref: 'other.json#/a' } }, 'external'],
])('%j is not judged', (schema, word) => {
  expect(checkSchema(schema)).toEqual({ status: 'unknown', reason: expect.stringContaining(word) });
});

test('depth does not overflow the stack', () => {
  const schema = Array.from({ length: 50_000 }).reduce((inner) => ({ not: inner }), { type: 'Date' });
  expect(checkSchema(schema).status).toBe('invalid');
});
