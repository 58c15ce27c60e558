import { join } from 'node:path';
import { expect, it } from 'vitest';
import { assertPassed, check, run, UsageError, verify } from '../../dist/index.js';
import handler from '../../dist/reference.js';
import { ROOT } from '../support/cli.js';
import { startTarget, withoutResultType } from './target.js';

it('runs the suite on a handler', async () => {
  const evidence = await run(handler, { subject: 'abc123', profile: 'hardened' });
  await assertPassed(evidence);
  expect(evidence.target).toMatchObject({ transport: 'in-process', subject: 'abc123' });
  expect(await verify(evidence)).toMatchObject({ ok: true, problems: [], notRederived: [] });
});

it('throws the report of a failure, without secrets', async () => {
  const target = await startTarget();
  target.edit = withoutResultType('tools/list');
  const evidence = await run(target.url, { only: ['result.type-present'], headers: { 'X-Api-Key': 'key-8c1d77e0' } });
  await expect(assertPassed(evidence)).rejects.toThrow(/result\.type-present[\s\S]*X-Api-Key: \[redacted-1\]/);
});

it('checks transcripts', async () => {
  const evidence = await check([join(ROOT, 'transcripts')]);
  expect([evidence.job, evidence.verdict, (await verify(evidence)).problems]).toEqual(['check', 'pass', []]);
});

it('refuses a misspelt option', async () => {
  await expect(run(handler, { failon: 'warning' })).rejects.toThrow(
    new UsageError('options: unknown key "failon"; did you mean failOn?'),
  );
});
