// Clients that are unusual but legal. Each scenario starts a process.
import { expect, test } from 'vitest';
import { judgedClient } from '../client/rig.js';
import { complaints } from '../support/judged.js';

test.each(['bare', 'busy'])('a correct client passes when it is %s', async (variant) => {
  const evidence = await judgedClient(variant);
  expect(complaints(evidence)).toEqual([]);
  expect(evidence.verdict).toBe('pass');
});
