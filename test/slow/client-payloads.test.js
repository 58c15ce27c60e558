import { expect, test } from 'vitest';
import { LOSSY } from '../client/lossy.js';
import { judgedClient } from '../client/rig.js';

const outcomesOf = ({ results }) =>
  results.filter(({ name }) => name.startsWith('payloads-')).map(({ outcome }) => outcome);

test('a correct client passes every family in both eras, as an intermediary too', async () => {
  const evidence = await judgedClient(undefined, { only: ['payloads-*'], role: 'intermediary' });
  expect(evidence.findings).toEqual([]);
  expect(outcomesOf(evidence)).toEqual(Array(14).fill('passed'));
  expect(evidence.redactionEffects).toEqual([]);
  expect(JSON.stringify(evidence).length).toBeLessThan(3e6);
});

test.each(Object.entries(LOSSY))('a client fails that %s', async (name, { scenario, blamed, rules, timeoutMs }) => {
  const { findings, verdict } = await judgedClient(name, { only: [scenario], timeoutMs });
  expect(verdict).toBe('fail');
  expect([...new Set(findings.map(({ rule }) => rule))]).toEqual(rules);
  expect(findings.filter(({ subject }) => !blamed.test(subject))).toEqual([]);
});

test('an honest refusal is a limit, which the report states', async () => {
  const evidence = await judgedClient('refuses what is over 1 MiB', { only: ['payloads-legacy-size'] });
  expect(evidence).toMatchObject({ verdict: 'pass', findings: [] });
  expect(evidence.derived.summary.lines.join()).toMatch(/has limits, and refused: 1025-kib in a result as JSON/);
});

test('rounding to a double is a warning', async () => {
  const { verdict, findings } = await judgedClient('rounds large integers', { only: ['payloads-modern-values'] });
  expect(verdict).toBe('pass');
  expect(findings[0]).toMatchObject({ severity: 'warning', expected: '9007199254740993', actual: '9007199254740992' });
});
