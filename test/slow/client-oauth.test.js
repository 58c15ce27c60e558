import { expect, test } from 'vitest';
import { judgedClient } from '../client/rig.js';
import { CARELESS } from '../client/signing-in.js';

const ofOAuth = ({ results }) => results.filter(({ name }) => name.startsWith('oauth-'));

test('a correct client passes every scenario, and the evidence holds no credential', async () => {
  const evidence = await judgedClient('signs in', { only: ['oauth-*'] });
  expect(evidence.findings).toEqual([]);
  expect(ofOAuth(evidence).map(({ outcome }) => outcome)).toEqual(Array(16).fill('passed'));
  expect(evidence.redactionEffects).toEqual([]);
  expect(JSON.stringify(evidence).match(/made-up-(access|refresh|secret|code)/g)).toBeNull();
});

test('a probe that cannot sign in is not applicable, and is started once', async () => {
  const evidence = await judgedClient(undefined, { only: ['plain', 'oauth-*'] });
  expect(evidence).toMatchObject({ verdict: 'pass', findings: [] });
  expect(new Set(ofOAuth(evidence).map(({ outcome }) => outcome))).toEqual(new Set(['not-applicable']));
  expect(new Set(evidence.exchanges.map((exchange) => exchange.case))).toEqual(new Set(['plain', 'oauth-plain']));
});

test('so it is where a client is to stop, though it does stop', async () => {
  expect((await judgedClient(undefined, { only: ['oauth-no-pkce'] })).verdict).toBe('inconclusive');
});

test.each(Object.entries(CARELESS))('a client is caught that %s', async (name, { scenario, rules }) => {
  const { findings, redactionEffects } = await judgedClient(name, { only: [scenario] });
  expect([...new Set(findings.map(({ rule }) => rule))]).toEqual(rules);
  expect(redactionEffects).toEqual([]);
});
