import { beforeAll, describe, expect, it } from 'vitest';
import { Case } from '../../src/jobs/gateway/names.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { complaints } from '../support/judged.js';
import { BROKEN, withIncoming } from './broken.js';
import { failedRules, judgedReference, sealedAndVerified } from './rig.js';

// test/slow/payloads.test.js proves the rules of the corpus.
const RULES = [...(await loadJudge('gateway')).rules.keys()].filter((id) =>
  /^gateway\.(?!payload-|broken-reply)/.test(id),
);

describe('the reference gateway', () => {
  const runs = {};
  beforeAll(async () => {
    runs.modern = await judgedReference({ profile: 'hardened' });
    runs.legacyBackend = await judgedReference({ profile: 'hardened', gateway: { legacyBackend: true } });
  });

  it.each(['modern', 'legacyBackend'])('passes the hardened profile without a finding: %s', (name) => {
    expect(complaints(runs[name])).toEqual([]);
    expect(runs[name].verdict).toBe('pass');
  });

  it('passes with one backend, one identity and no optional feature', async () => {
    const gateway = { pins: false, roles: false, rateLimit: undefined };
    const run = await judgedReference({ backends: 1, gateway, facts: {} });
    expect(complaints(run)).toEqual([]);
    expect(run.verdict).toBe('pass');
  });

  it('gives every rule of the job something to pass', () => {
    const exercised = Object.values(runs).flatMap((run) => run.exercised);
    expect(RULES.filter((id) => !exercised.includes(id))).toEqual([]);
  });

  it('has had to skip an empty event before the answer to initialize', () => {
    const opening = runs.legacyBackend.recording.exchanges.find(({ link, session }) => link && session);
    expect(opening.response.events.map(({ data }) => data !== '')).toEqual([false, true]);
  });

  it('leaves evidence that holds no credential and is judged alike again', async () => {
    const { evidence, verification } = await sealedAndVerified(runs.legacyBackend);
    expect(JSON.stringify(evidence)).not.toMatch(/backend-credential|eyJhbGci/);
    expect(evidence.redactionEffects).toEqual([]);
    expect(verification.problems).toEqual([]);
  });
});

describe('a gateway with one fault', () => {
  it('exists for every rule of the job', () => {
    const broken = Object.values(BROKEN).map(({ rule }) => rule);
    expect(RULES.filter((id) => !broken.includes(id))).toEqual([]);
  });

  it('is warned when it leaves out one failed backend in silence', async () => {
    const replace = (standard) => ({
      async dispatch(call) {
        return standard.dispatch(call).catch(() => standard.dispatch({ ...call, backends: call.backends.slice(1) }));
      },
    });
    expect(complaints(await judgedReference({ only: [Case.outage], replace }))).toEqual([
      'warning gateway.failure-visible',
    ]);
  });

  async function failsForItsFault(name) {
    const { rule, also = [], cases, gateway, replace, wrap = (listener) => listener } = BROKEN[name];
    const run = await judgedReference({
      only: cases,
      gateway,
      replace,
      wrap: (listener) => withIncoming(wrap(listener)),
    });
    expect(failedRules(run)).toEqual([rule, ...also].sort());
    expect(run.verdict).toBe('fail');
    expect(run.findings.find((finding) => finding.rule === rule).boundary).toMatch(
      /^gateway → (caller|backend (alpha|beta))$/,
    );
    expect((await sealedAndVerified(run)).evidence.redactionEffects).toEqual([]);
  }

  // The order case delays a backend so briefly that the work of other tests could undo the delay.
  const racesBackends = (name) => BROKEN[name].cases.includes(Case.order);
  const names = Object.keys(BROKEN);
  it.each(names.filter(racesBackends))('fails when it %s', failsForItsFault);
  it.concurrent.each(names.filter((name) => !racesBackends(name)))('fails when it %s', failsForItsFault);
});
