import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut } from '../../src/report/html/json-lines.ts';

test('indents as JSON.stringify does, and finds the lines of a member', () => {
  const value = fc.jsonValue({ maxDepth: 4 });
  fc.assert(
    fc.property(value, value, (other, wanted) => {
      const message = { before: other, list: [other, { wanted }], after: { wanted: other } };
      const { lines, found } = layOut(JSON.stringify(message), ['list', 1, 'wanted']);
      expect(lines.join('\n')).toBe(JSON.stringify(message, null, 2));
      const marked = lines.slice(found.from, found.to + 1).join('');
      expect(JSON.stringify(JSON.parse(`{${marked}}`))).toBe(JSON.stringify({ wanted }));
    }),
    { seed: 1 },
  );
});

test('keeps repeated keys, escapes and long numbers as they were sent', () => {
  const { lines } = layOut('{"id":9007199254740993,"id":"\\u0041"}');
  expect(lines).toEqual(['{', '  "id": 9007199254740993,', '  "id": "\\u0041"', '}']);
});

test('copes with any depth', () => {
  expect(layOut('['.repeat(20_000) + ']'.repeat(20_000)).lines).toHaveLength(39_999);
});
