import { describe, expect, test } from 'vitest';
import { settingsOf } from '../../src/config/resolve.ts';
import { clientJob } from '../../src/jobs/client/index.ts';
import { probeClients } from '../../src/jobs/client/run.ts';
import { complaints } from '../support/judged.js';
import { seal } from '../support/seal.js';
import { BROKEN } from './variants.js';

const PROBE = `${import.meta.dirname}/probe.js`;
const reachable = clientJob.sets.flatMap(({ rules }) => rules).filter(({ outOfReach }) => !outOfReach);

async function judged(variant, { role = 'endpoint', era = 'strict', ...choices } = {}) {
  const recording = await probeClients({
    probes: [{ name: 'client', command: [process.execPath, PROBE, ...(variant ? [variant] : [])] }],
    settings: settingsOf(choices),
    ...{ role, era, cases: [], timeoutMs: 20_000, concurrency: 2 },
  });
  return (await seal(recording)).evidence;
}

describe('a correct client', () => {
  test('passes every scenario, and changes no meaning', async () => {
    const evidence = await judged(undefined, { role: 'intermediary' });
    expect(complaints(evidence)).toEqual([]);
    expect(evidence.results.filter(({ outcome }) => outcome !== 'passed')).toEqual([]);
    expect(evidence.derived.differences.filter(({ meaning }) => meaning !== 'bookkeeping')).toEqual([]);
  });

  test.each([
    ['hardened', { profile: 'hardened' }],
    ['bare', {}],
    ['busy', {}],
  ])('passes when it is %s', async (variant, options) => {
    const evidence = await judged(variant, options);
    expect(complaints(evidence)).toEqual([]);
    expect(evidence.verdict).toBe('pass');
  });

  test('that speaks only the legacy protocol passes only where that is accepted', async () => {
    const only = ['plain', 'legacy-*'];
    const strict = await judged('legacy only', { only });
    expect(strict).toMatchObject({ verdict: 'inconclusive', reason: expect.stringContaining('--era fallback') });
    expect(await judged('legacy only', { only, era: 'fallback' })).toMatchObject({ verdict: 'pass', findings: [] });
  });
});

describe('a broken client', () => {
  test.each(Object.entries(BROKEN))('%s', async (name, { rules, scenarios, options }) => {
    const { findings, results } = await judged(name, { ...options, only: scenarios });
    expect([...new Set(findings.map(({ rule }) => rule))].sort()).toEqual(rules);
    expect(results.filter(({ outcome }) => outcome === 'could-not-run')).toEqual([]);
  });

  test('exists for every rule within reach', () => {
    const proven = new Set(Object.values(BROKEN).flatMap(({ rules }) => rules));
    expect(reachable.map(({ id }) => id).filter((id) => !proven.has(id))).toEqual([]);
  });
});
