import { expect, test } from 'vitest';
import { serverRules } from '../../src/jobs/server/rules/index.ts';
import { complaints } from '../support/judged.js';
import { play, severitiesOf } from './proof.js';
import { proofs } from './proofs/index.js';

// The `case.` rules are about the user's own transcripts, and are proved where those are tested.
const rules = new Map(
  serverRules.flatMap((set) => set.rules).flatMap((rule) => (rule.id.startsWith('case.') ? [] : [[rule.id, rule]])),
);

const idsWithout = (isProof, among = () => true) =>
  [...rules.values()]
    .filter((rule) => among(rule) && !proofs.some((proof) => proof.id === rule.id && isProof(proof, rule)))
    .map(({ id }) => id);

test('every rule has a proof at its own severity, and every proof a rule', () => {
  expect(idsWithout((proof, rule) => proof.severity === rule.severity)).toEqual([]);
  expect(proofs.map(({ id }) => id).filter((id) => !rules.has(id))).toEqual([]);
});

test('a rule that asks for nothing is proved without a config', () => {
  const isBare = ({ setting }) => !setting.facts;
  expect(idsWithout(isBare, ({ needs }) => !needs)).toEqual([]);
});

test('a rule that the hardened profile raises has a warning to raise', () => {
  const isWarning = ({ severity }) => severity === 'warning';
  expect(idsWithout(isWarning, ({ hardened }) => hardened)).toEqual([]);
});

const controls = new Map();
const summary = (run) => ({ exercised: run.exercised, complaints: complaints(run) });

/** The run against the unbroken server, which proofs with the same case and setting share. */
function control(proof, profile) {
  const { lawful } = proof.setting;
  if (lawful) return play(proof, lawful, profile).then(summary);
  const key = JSON.stringify([process.env.WHOLE_RUNS ?? proof.caseName, proof.setting, profile]);
  if (!controls.has(key)) controls.set(key, play(proof, {}, profile).then(summary));
  return controls.get(key);
}

// One at a time: many cases listen for a fraction of a second, which the work of other tests could fill.
test.for(proofs)('$area: $id holds, and is broken as $severity ($number)', async (proof, { expect }) => {
  const { id, severity } = proof;
  const profile = severity === 'policy' ? 'hardened' : 'spec';
  const sound = await control(proof, profile);
  expect.soft(sound.exercised.includes(id), 'the rule judged something on the sound server').toBe(true);
  expect
    .soft(
      sound.complaints.filter((complaint) => complaint !== 'info http.authenticates' || id === 'http.authenticates'),
    )
    .toEqual([]);

  const broken = await play(proof, proof.broken, profile);
  const told = complaints(broken).join('\n');
  expect(severitiesOf(broken, id), told).toContain(severity);
  const usual = severity === 'error' || severity === 'policy' ? 'fail' : 'pass';
  expect(broken.verdict, told).toBe(proof.setting.verdict ?? usual);

  if (severity === 'policy') expect((await play(proof, proof.broken)).verdict, 'without the profile').not.toBe('fail');
  if (severity === 'warning' && rules.get(id).hardened)
    expect(severitiesOf(await play(proof, proof.broken, 'hardened'), id)).toEqual(['policy']);
});
