import { expect, it } from 'vitest';
import { lossOf } from '../../src/corpus/compare.ts';
import { CORPUS } from '../../src/corpus/index.ts';
import { readJson } from '../../src/model/json.ts';

it('notices the loss of any one keyword of any schema', () => {
  const without = function* (schema) {
    for (const [key, value] of typeof schema === 'object' && schema ? Object.entries(schema) : []) {
      const { [key]: _, ...rest } = schema;
      if (!Array.isArray(schema)) yield [key, rest];
      for (const [path, inner] of without(value))
        yield [`${key}.${path}`, Object.assign(structuredClone(schema), { [key]: inner })];
    }
  };
  const unnoticed = CORPUS.filter(({ family, carrier }) => family === 'schemas' && carrier === 'json').flatMap(
    ({ entry, json }) => {
      const [tool] = readJson(json());
      return [...without(tool.inputSchema)]
        .filter(([, inputSchema]) => !lossOf('tools', [tool], [{ ...tool, inputSchema }], { revision: '2026-07-28' }))
        .map(([path]) => `${entry} ${path}`);
    },
  );
  // These schemas mean the same in the default dialect, and `items: true` says nothing.
  expect(unnoticed.filter((loss) => !loss.endsWith(' $schema'))).toEqual(['boolean-subschemas properties.any.items']);
});
