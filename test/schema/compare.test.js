import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { jsonText, parseJson } from '../../src/model/json.ts';
import { compareSchemas, membersOnlyIn } from '../../src/schema/compare/index.ts';
import { DRAFT_07, exponential, schemas, values } from './arbitraries.js';

const listed = (schema) => ({ schema: parseJson(jsonText(schema)), revision: '2026-07-28' });
const compare = (one, other, options) => compareSchemas(listed(one), listed(other), options);
/** `path keyword` for each witness, and `path?` for a doubt. */
const outcome = (...pair) => {
  const { witnesses, doubt } = compare(...pair);
  return [...witnesses.map(({ path, keyword }) => `${path} ${keyword}`.trim()), ...(doubt ? [`${doubt.path}?`] : [])];
};

const [string, integer, number, nothing] = ['string', 'integer', 'number', 'null'].map((type) => ({ type }));
const object = (properties, more) => ({ type: 'object', properties, ...more });
const matching = (pattern) => ({ ...string, pattern });
const closed = (properties, more) => object(properties, { additionalProperties: false, ...more });
const array = (items, more) => ({ type: 'array', items, ...more });
const tagged = (tag, value) => object({ tag: { const: tag }, value }, { required: ['tag', 'value'] });
const tree = (leaf) => ({ $ref: '#/$defs/n', $defs: { n: object({ children: array({ $ref: '#/$defs/n' }), leaf }) } });
const union = (keyword, last) => ({
  [keyword]: [...Array.from({ length: 20 }, (_, tag) => tagged(tag, string)), last],
});

describe('a narrower schema has a witness, and the wider one is proved to accept all that it does', () => {
  test.for([
    ['type', { type: ['string', 'null'] }, string],
    ['type', number, integer],
    ['type', number, { ...integer, minimum: -1000 }],
    ['enum', { enum: ['a', 'b'] }, { enum: ['a'] }],
    ['enum', string, { ...string, enum: ['sample', 'a'] }],
    ['maximum', { ...integer, maximum: 100 }, { ...integer, maximum: 99 }],
    ['maximum', { ...integer, maximum: 2n ** 63n }, { ...integer, maximum: 2n ** 63n - 1n }],
    ['exclusiveMinimum', { ...number, minimum: 0 }, { ...number, exclusiveMinimum: 0 }],
    ['minimum', { ...number, minimum: 0.1, maximum: 0.3 }, { ...number, minimum: 0.2, maximum: 0.3 }],
    ['multipleOf', { ...integer, multipleOf: 5 }, { ...integer, multipleOf: 10 }],
    ['maxLength', string, { ...string, maxLength: 50_000 }],
    ['minLength', string, { ...string, minLength: 1 }],
    ['pattern', string, { ...string, pattern: '^[a-z]+$' }],
    ['pattern', matching('^[a-z_]+$'), matching('^[a-z]+$')],
    ['pattern', matching('^\\d{1,9}$'), matching('^[0-9]{1,4}$')],
    ['pattern', matching('^v\\d+(\\.\\d+)?(-rc\\d)?$'), matching('^v\\d+(\\.\\d+)?$')],
    ['enum', matching('^(on|off|a\\.b)$'), { enum: ['on', 'a.b'] }],
    ['maxLength', { ...matching('^a+$'), maxLength: 9 }, { ...matching('^a{1,5}$'), maxLength: 5 }],
    ['maxLength', { ...string, format: 'uri' }, { ...string, format: 'uri', maxLength: 2048 }],
    ['maxItems', array(string), array(string, { maxItems: 100 })],
    ['maxItems', array(integer, { uniqueItems: true }), array(integer, { uniqueItems: true, maxItems: 3 })],
    ['uniqueItems', array(string), array(string, { uniqueItems: true })],
    ['[] type', { type: 'array' }, array(string)],
    ['a required', object({ a: string }), object({ a: string }, { required: ['a'] })],
    ['extra additionalProperties', object({ a: string }), closed({ a: string })],
    ['extra additionalProperties', object({ a: string }), object({ a: string }, { unevaluatedProperties: false })],
    ['b additionalProperties', closed({ a: string, b: string }), closed({ a: string })],
    ['extra type', { additionalProperties: number }, { additionalProperties: integer }],
    ['b required', object({}), object({}, { dependentRequired: { a: ['b'] } })],
    ['a[].b type', object({ a: array(object({ b: number })) }), object({ a: array(object({ b: integer })) })],
    ['a type', { anyOf: [object({ a: number }), nothing] }, { anyOf: [nothing, object({ a: integer })] }],
    ['value type', union('anyOf', tagged('z', number)), union('anyOf', tagged('z', integer))],
    ['value type', union('oneOf', tagged('z', number)), union('oneOf', tagged('z', integer))],
    ['leaf type', tree(number), tree(integer)],
  ])('%s (%#)', ([cause, wide, narrow]) => {
    expect(outcome(wide, narrow)).toEqual([cause]);
    expect(outcome(narrow, wide)).toEqual([]);
  });
});

test.for([
  [object({ a: { $ref: '#/$defs/a' } }, { $defs: { a: { pattern: '^a' } } }), object({ a: { pattern: '^a' } })],
  [{ type: ['string', 'null'], format: 'date' }, { anyOf: [nothing, { ...string, format: 'date', title: 'Day' }] }],
  [matching('^(on|off)$'), { enum: ['off', 'on'] }],
  [matching('^\\w+$'), { ...matching('^[A-Za-z0-9_]*$'), minLength: 1 }],
  [{ enum: [1, 2, 3] }, { ...integer, exclusiveMinimum: 0, maximum: 3 }],
  [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, { enum: ['b', 'a'] }],
  [{ allOf: [object({ a: string }), { required: ['a'] }] }, object({ a: string }, { required: ['a'] })],
  [
    { $schema: DRAFT_07, items: [string], additionalItems: false },
    { prefixItems: [string], items: false },
  ],
  [tree(string), object({ children: array({ $ref: '#' }), leaf: string })],
  [{ const: 'Bearer [redacted-1]' }, { const: 'Bearer abc' }],
])('two spellings of one meaning do not differ (%#)', ([one, other]) => {
  expect([outcome(one, other), outcome(other, one)]).toEqual([[], []]);
});

test('each cause gets a witness of its own', () => {
  const after = closed({ a: integer, b: { ...string, maxLength: 3 }, c: string }, { required: ['c'] });
  expect(outcome(object({ a: number, b: string, c: string }), after)).toEqual([
    'c required',
    'a type',
    'b maxLength',
    'extra additionalProperties',
  ]);
});

test('a pattern with lookaround gets a witness where one is found, and a doubt otherwise', () => {
  expect(outcome(matching('^[a-z_]+$'), matching('^(?!_)[a-z_]+$'))).toEqual(['pattern']);
  expect(outcome(matching('^[a-z]+$'), matching('^(?!_)[a-z_]+$'))).toEqual(['?']);
});

test('two plain patterns are always decided, and as RegExp decides them', () => {
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('a', 'b', '1', '[a-c]', '[^a]', '\\d', '\\W', '\\s', '.', '^', '$', ''),
      fc.tuple(tie('pattern'), fc.constantFrom('', '', '|'), tie('pattern')).map((parts) => parts.join('')),
      fc
        .tuple(tie('pattern'), fc.constantFrom('*', '+', '?', '{2}', '{1,2}', '{2,}'))
        .map(([one, times]) => `(${one})${times}`),
    ),
  }));
  const longer = (texts) => ['', ...texts.flatMap((text) => [...'abc1 -\n'].map((character) => text + character))];
  const texts = longer(longer(longer([''])));
  const anchored = fc.tuple(pattern, fc.boolean()).map(([source, isWhole]) => (isWhole ? `^(${source})$` : source));
  const property = fc.property(anchored, anchored, (one, other) => {
    const [accepting, refusing] = [one, other].map((source) => new RegExp(source, 'u'));
    const tellsApart = (text) => accepting.test(text) && !refusing.test(text);
    const { witnesses, doubt } = compare(matching(one), matching(other));
    expect(doubt).toBeUndefined();
    expect(witnesses.length > 0 ? witnesses.every(({ value }) => tellsApart(value)) : !texts.some(tellsApart)).toBe(
      true,
    );
  });
  fc.assert(property, { seed: 18, numRuns: 200 });
});

test('a text that lacks its format is no witness, and a format may widen', () => {
  const formed = (format, more) => ({ ...string, format, ...more });
  expect(outcome(formed('date'), formed('date', { pattern: '^\\d{4}-\\d\\d-\\d\\d$' }))).toEqual(['?']);
  expect(outcome(formed('date'), formed('date', { pattern: '^19' }))).toEqual(['pattern']);
  expect(outcome(formed('uri'), formed('uri-reference'))).toEqual([]);
  expect(outcome(formed('uri-reference'), formed('uri'))).toEqual(['?']);
});

test('what no value can show is left in doubt', () => {
  expect(outcome(object({ a: string }), object({ a: { ...string, format: 'email' } }))).toEqual(['a?']);
  expect(outcome({ $ref: 'https://example.invalid/a' }, { $ref: 'https://example.invalid/b' })).toEqual(['?']);
  expect(outcome({ enum: ['a', '[redacted-1]'] }, { enum: ['b', 'c', 'a'] })).toEqual(['?']);
  expect(outcome(string, { type: 'text' })).toEqual(['?']);
});

test('a new optional member refuses nothing if callers send only what was declared', () => {
  const declaredOnly = { declaredOnly: true };
  const [before, after] = [object({ a: object({}) }), object({ a: object({ b: string }), c: string })];
  expect(outcome(before, after)).toEqual(['a.b type', 'c type']);
  expect(outcome(before, after, declaredOnly)).toEqual([]);
  expect(outcome(object({ a: { type: 'object' } }), after, declaredOnly)).toEqual(['a.b type']);
  expect(membersOnlyIn(listed(after), listed(before))).toEqual(['c', 'a.b']);
});

test('schemas that branch at every level, or refer to themselves without end, get an answer', () => {
  expect(outcome(exponential(40, 'anyOf', integer), exponential(40, 'anyOf', number)).join()).toMatch(/^\??$/);
  expect(outcome(string, { anyOf: [{ $ref: '#' }, integer] })).toEqual(['?']);
});

test('every witness is real, and no pair that is called compatible has a counterexample', () => {
  const ajv = new Ajv({ strict: false, validateSchema: false, code: { optimize: false } });
  // Unrelated schemas nearly always differ, so most pairs share all but one keyword or subschema.
  const edited = (schema, other, [pick, ...picks]) => {
    const keys = typeof schema === 'object' && pick !== undefined ? Object.keys(schema) : [];
    const key = keys[pick % keys.length];
    if (key === undefined) return other;
    const { [key]: operand, ...rest } = schema;
    if (/^(items|not|if|then|else|additionalProperties)$/.test(key))
      return { ...rest, [key]: edited(operand, other, picks) };
    if (/Of$/.test(key) && Array.isArray(operand))
      return { ...rest, [key]: [...operand.slice(1), edited(operand[0], other, picks)] };
    if (key === 'properties') return { ...rest, properties: { ...operand, a: edited(operand.a ?? {}, other, picks) } };
    return rest;
  };
  const samples = fc.sample(values, { seed: 18, numRuns: 300 });
  const counts = { compatible: 0, broken: 0, undecided: 0 };
  const property = fc.property(schemas, schemas, fc.array(fc.nat(), { maxLength: 3 }), (one, other, picks) => {
    const pair = [one, edited(one, other, picks)].map((schema) => [schema, ajv.compile(schema)]);
    for (const [[accepting, accepts], [refusing, stillAccepts]] of [pair, pair.toReversed()]) {
      const { witnesses, doubt } = compare(accepting, refusing);
      const tellsApart = (value) => accepts(value) && !stillAccepts(value);
      expect(witnesses.filter(({ value }) => !tellsApart(value))).toEqual([]);
      const kind = witnesses.length > 0 ? 'broken' : doubt ? 'undecided' : 'compatible';
      if (kind === 'compatible') expect(samples.filter(tellsApart)).toEqual([]);
      counts[kind]++;
    }
  });
  fc.assert(property, { seed: 18, numRuns: 150 });
  expect(Math.min(counts.compatible, counts.broken)).toBeGreaterThan(10 * counts.undecided);
});
