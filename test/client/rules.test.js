import { describe, expect, test } from 'vitest';
import { LEFT_OUT } from '../../src/cases/selection.ts';
import { jobRules } from '../../src/jobs/client/rules/index.ts';
import { complaints } from '../support/judged.js';
import { LOSSY } from './lossy.js';
import { judgedClient } from './rig.js';
import { CARELESS } from './signing-in.js';
import { BROKEN } from './variants.js';

/** These are proved in test/slow. */
const SLOW = ['payloads-*', 'oauth-*'];
const reachable = jobRules.sets.flatMap(({ rules }) => rules).filter(({ outOfReach }) => !outOfReach);

describe('a correct client', () => {
  test('passes every scenario, and changes no meaning', async () => {
    const evidence = await judgedClient(undefined, { role: 'intermediary', skip: SLOW });
    expect(complaints(evidence)).toEqual([]);
    expect(evidence.results.filter(({ outcome, reason }) => outcome !== 'passed' && reason !== LEFT_OUT.skip)).toEqual(
      [],
    );
    expect(evidence.derived.differences.filter(({ meaning }) => meaning !== 'bookkeeping')).toEqual([]);
  });

  test('passes when it is hardened', async () => {
    const evidence = await judgedClient('hardened', { profile: 'hardened', skip: SLOW });
    expect(complaints(evidence)).toEqual([]);
    expect(evidence.verdict).toBe('pass');
  });

  test('that speaks only the legacy protocol passes only where that is accepted', async () => {
    const only = ['plain', 'legacy-*'];
    const strict = await judgedClient('legacy only', { only });
    expect(strict).toMatchObject({ verdict: 'inconclusive', reason: expect.stringContaining('--era fallback') });
    expect(await judgedClient('legacy only', { only, era: 'fallback' })).toMatchObject({
      verdict: 'pass',
      findings: [],
    });
  });
});

describe('a broken client', () => {
  test.each(Object.entries(BROKEN))('%s', async (name, { rules, scenarios, options }) => {
    const { findings, results } = await judgedClient(name, { ...options, only: scenarios });
    expect([...new Set(findings.map(({ rule }) => rule))].sort()).toEqual(rules);
    expect(results.filter(({ outcome }) => outcome === 'could-not-run')).toEqual([]);
  });

  test('exists for every rule within reach', () => {
    const proven = new Set(Object.values({ ...BROKEN, ...LOSSY, ...CARELESS }).flatMap(({ rules }) => rules));
    expect(reachable.map(({ id }) => id).filter((id) => !proven.has(id))).toEqual([]);
  });
});
