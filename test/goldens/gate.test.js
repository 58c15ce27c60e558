import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { verify } from '../../dist/index.js';
import { decide } from '../../src/jobs/release/gate/decide.ts';
import { gather } from '../../src/jobs/release/gate/gather.ts';
import { readPolicy } from '../../src/jobs/release/gate/policy.ts';
import { ROOT, runCli, scratch } from '../support/cli.js';

const CITIES =
  'name: cities\nera: modern\nrequest: { method: tools/call, params: { name: list_cities } }\nchecks:\n  result.content: { minItems: 1 }';
const cwd = scratch({
  'cases/cities.yaml': CITIES,
  'other/cities.yaml': CITIES.replace('minItems: 1', 'minItems: 0'),
  'other/unplayed.yaml': CITIES.replace('name: cities', 'name: cities-on-stdio\ntransport: stdio'),
});
const runs = {};

beforeAll(async () => {
  const run = (...flags) => runCli(['run', join(ROOT, 'examples/sdk-server'), '--subject', '2.0.0', ...flags], { cwd });
  const own = ['--only-cases', '--pins', 'pins.json', '--cases'];
  runs.updating = await run(...own, 'cases', '--update-pins', '--update-cases');
  [runs.bare, runs.own, runs.weakened] = await Promise.all([run(), run(...own, 'cases'), run(...own, 'other')]);
});

/** What the gate holds against the runs. */
async function doubts(requirement, ...names) {
  const policy = JSON.stringify({ version: 1, require: [{ job: 'run', ...requirement }] });
  const trust = readPolicy(join(scratch({ 'policy.yaml': policy }), 'policy.yaml'));
  const { reasons } = decide(await gather({ files: names.map((name) => runs[name].out), trust }, verify));
  return reasons.filter(({ topic }) => topic === 'transcript').map(({ text }) => text);
}

test('a run of the cases alone adds to a full one, and does not stand in for it', async () => {
  expect(await doubts({ cases: ['cit*'], pins: true }, 'bare', 'own')).toEqual([]);
  expect(await doubts({ cases: ['cities'] }, 'own')).toEqual([expect.stringContaining('narrowed by --only-cases')]);
  expect(await doubts({ count: 2 }, 'bare', 'own')).toEqual([expect.stringContaining('requires 2')]);
});

test('the policy can require cases, their digest and pins', async () => {
  const casesDigest = runs.own.evidence.ownCases.digest;
  expect(await doubts({ casesDigest }, 'bare', 'own')).toEqual([]);
  for (const [requirement, ...names] of [
    [{ cases: ['cities'] }, 'bare'],
    [{ pins: true }, 'bare'],
    [{ cases: ['cities', 'rivers'] }, 'bare', 'own'],
    [{ casesDigest }, 'bare', 'weakened'],
    [{ casesDigest: runs.weakened.evidence.ownCases.digest }, 'bare', 'weakened'],
    [{ cases: ['cit*'] }, 'bare', 'weakened'],
    [{ cases: ['cities'] }, 'bare', 'updating'],
  ])
    expect(await doubts(requirement, ...names)).toEqual([expect.stringContaining('the policy requires 1 of run')]);
});
