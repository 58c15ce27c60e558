import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonical } from '../../src/evidence/digest.ts';
import { quoteIntegers, unquoteIntegers, withExactIntegers } from '../../src/evidence/integers.ts';
import { descriptorDigest, matchesPin } from '../../src/evidence/pins.ts';
import { jsonText, numberFrom, parseJson, rounded } from '../../src/model/json.ts';
import { validateValue } from '../../src/schema/validate.ts';

const integers = fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n });

test('integers keep their digits, and all else is read as JSON.parse reads it', () => {
  fc.assert(
    fc.property(integers, fc.json(), fc.string(), (integer, other, prefix) => {
      const members = [JSON.stringify(JSON.parse(other)), JSON.stringify(`${prefix}${integer}`), integer];
      const text = `{"__proto__":${integer},"list":[${members}]}`;
      const value = parseJson(text);
      expect(jsonText(value)).toBe(text);
      expect(canonical(value)).toContain(`"__proto__":${integer},`);
      expect(rounded(value)).toEqual(JSON.parse(text));
      const stored = JSON.parse(JSON.stringify(quoteIntegers({ value })));
      expect(jsonText(unquoteIntegers(stored).value)).toBe(text);
    }),
    { seed: 1 },
  );
});

test.each([
  ['9007199254740993', 9007199254740993n],
  ['10000000000000000', 1e16],
  ['[0.9007199254740993,9007199254740993.0,1e-9007199254740993]', [0.9007199254740993, 2 ** 53, 0]],
  ['{"a":1,"a":9007199254740993}', { a: 9007199254740993n }],
  ['{9007199254740993:1}', undefined],
  ['09007199254740993', undefined],
])('reads %s', (text, value) => expect(parseJson(text)).toEqual(value));

test('reads deep nesting and long runs of digits', () => {
  let value = parseJson(`${'['.repeat(50_000)}9007199254740993${']'.repeat(50_000)}`);
  while (Array.isArray(value)) [value] = value;
  expect(value).toBe(9007199254740993n);
  const digits = '7'.repeat(20_000_000);
  expect(parseJson(`["${digits}",${digits}]`).map((item) => item.length ?? item)).toEqual([digits.length, Infinity]);
});

test.each([
  ['{"uniqueItems":true}', '[9007199254740992,9007199254740993]', 'valid'],
  ['{"uniqueItems":true}', '[{"id":9007199254740992},{"id":9007199254740993}]', 'valid'],
  ['{"uniqueItems":true}', '[9007199254740993,9007199254740993]', 'invalid'],
  ['{"uniqueItems":true,"prefixItems":[{}]}', '[9007199254740992,9007199254740993]', 'valid'],
  ['{"prefixItems":[{"type":"integer"}]}', '[9007199254740993]', 'valid'],
  ['{"prefixItems":[{"type":"string"}]}', '[9007199254740993]', 'invalid'],
  ['{"type":"integer","maximum":9223372036854775807}', '9223372036854775807', 'valid'],
  ['{"type":"number","maximum":9223372036854775807}', '9223372036854775808', 'invalid'],
  ['{"minimum":1234567890123456790}', '1234567890123456800', 'valid'],
  ['{"const":9007199254740993}', '9007199254740992', 'invalid'],
  ['{"enum":[-1e23]}', '-100000000000000000000000', 'valid'],
  ['{"multipleOf":2}', '9007199254740993', 'invalid'],
  ['{"type":"integer"}', '9'.repeat(400), 'valid'],
])('under %s, %s is %s', (schema, value, status) => {
  expect(validateValue(parseJson(schema), parseJson(value), 5000).status).toBe(status);
});

test('a pin tells apart integers that round alike', () => {
  const tools = ['9007199254740992', '9007199254740993'].map((id) => ({ inputSchema: { const: numberFrom(id) } }));
  const matches = tools.map((pinned) => tools.map((tool) => matchesPin(tool, [{ digest: descriptorDigest(pinned) }])));
  expect(matches).toEqual([
    [true, false],
    [false, true],
  ]);
});

test('an expectation that version 0.1 rounded gets its digits from the reply, if that rounds to it', () => {
  const exchange = { expect: { anyOf: [{ body: [2 ** 53, 1e17] }] }, response: { body: '[9007199254740993,7]' } };
  const expected = (version) => withExactIntegers({ tool: { version }, exchanges: [exchange] }).exchanges[0].expect;
  expect(expected('0.1.0').anyOf[0].body).toEqual([9007199254740993n, 1e17]);
  expect(expected('0.2.0')).toBe(exchange.expect);
});
