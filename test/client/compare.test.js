import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compare } from '../../src/jobs/client/compare.ts';

const SEEDED = { seed: 5, numRuns: 300 };
const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));
const key = fc.oneof(fc.string(), fc.constantFrom('_meta', 'resultType', 'ttlMs', 'isError', 'constructor'));
const payload = fc.dictionary(key, json, { minKeys: 1 });

test('an equal value has no differences', () => {
  fc.assert(
    fc.property(payload, (result) => compare(result, JSON.parse(JSON.stringify(result))).length === 0),
    SEEDED,
  );
});

test('losing a member of structuredContent loses meaning, whatever its name and value', () => {
  fc.assert(
    fc.property(payload, (structuredContent) => {
      const rest = Object.fromEntries(Object.entries(structuredContent).slice(1));
      const changes = compare({ structuredContent }, { structuredContent: rest });
      expect(changes).toMatchObject([{ kind: 'dropped', meaning: 'semantic' }]);
    }),
    SEEDED,
  );
});

test.each([
  [{ resultType: 'complete' }, {}, 'result.resultType dropped bookkeeping'],
  [{}, { isError: false }, 'result.isError synthesised bookkeeping'],
  [{}, { isError: true }, 'result.isError synthesised semantic'],
  [{ isError: true }, { is_error: true }, 'result.isError lifted bookkeeping'],
  [{ content: [{ text: 'a' }] }, { content: [{ text: 'b' }] }, 'result.content[0].text changed semantic'],
  [{ futureHint: 'a' }, { extra: { futureHint: 'a' } }, 'result.futureHint lifted bookkeeping'],
])('%j given as %j is %s', (wire, given, expected) => {
  expect(compare(wire, given).map(({ path, kind, meaning }) => `${path} ${kind} ${meaning}`)).toEqual([expected]);
});
