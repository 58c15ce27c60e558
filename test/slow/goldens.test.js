import { expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { recordMorning, replay } from '../goldens/loop.js';

test.each([
  ['modern', 'http'],
  ['legacy', 'http'],
  ['modern', 'stdio'],
  ['legacy', 'stdio'],
])('after one update, a %s recording over %s passes on twenty fresh starts', async (era, over) => {
  const folder = await recordMorning(era, over);
  expect((await replay(folder, { era, over, update: true })).verdict).toBe('pass');
  expect((await check([folder])).findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  for (let start = 0; start < 20; start++) {
    const { verdict, reason, failures } = await replay(folder, { era, over });
    expect({ verdict, reason, failures }).toEqual({ verdict: 'pass', reason: undefined, failures: [] });
  }
});
