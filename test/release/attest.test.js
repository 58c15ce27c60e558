import { generateKeyPairSync } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sha256 } from '../../src/evidence/digest.ts';
import { attest, whyUnattested } from '../../src/jobs/release/rollback/attestation.ts';
import { checkingKey, signingKey } from '../../src/jobs/release/rollback/keys.ts';
import { readRecord } from '../../src/jobs/release/rollback/record.ts';
import { runCli, scratch } from '../support/cli.js';
import { canary } from './canary.js';
import { PAIR, PRIVATE_PEM, PUBLIC_PEM, rollbackRecord, SECRET } from './rollback.js';

const KEYS = {
  ed25519: { signing: PRIVATE_PEM, checking: PUBLIC_PEM },
  'hmac-sha256': { signing: SECRET, checking: SECRET },
};
const trusting = (algorithm, name = 'release-team') => [
  { name, key: checkingKey(KEYS[algorithm].checking, algorithm) },
];

async function runAttest(members, args = ['--key-file', 'key'], { key = SECRET, env } = {}) {
  const cwd = scratch({ 'rollback.json': JSON.stringify(rollbackRecord(members)), key });
  const run = await runCli(['attest', 'rollback.json', ...args], {
    cwd,
    env: { MCP_CONFORM_ATTEST_KEY: undefined, ...env },
  });
  const file = join(cwd, 'attestation.json');
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  expect(run.stdout + run.stderr + text).not.toContain(SECRET);
  expect(run.stdout + run.stderr + text).not.toContain(PRIVATE_PEM.split('\n')[1]);
  return { ...run, attestation: text ? JSON.parse(text) : undefined };
}

describe.each(Object.keys(KEYS))('an %s attestation', (algorithm) => {
  const { signing } = KEYS[algorithm];
  const signed = attest(rollbackRecord(), signingKey(signing), Date.now(), 60_000);

  it('is made with a key from a file, as Windows saves it, or from the environment', async () => {
    const saved = `\ufeff${signing.replaceAll('\n', '\r\n')}\r\n`;
    for (const run of [
      await runAttest({}, undefined, { key: saved }),
      await runAttest({}, [], { env: { MCP_CONFORM_ATTEST_KEY: signing } }),
    ]) {
      expect([run.code, run.attestation.algorithm]).toEqual([0, algorithm]);
      expect(whyUnattested(run.attestation, trusting(algorithm))).toBeUndefined();
    }
  });

  it('breaks when any field is changed, removed or added', () => {
    const paths = [
      ...Object.keys(signed).map((key) => [key]),
      ...Object.keys(signed.record).map((key) => ['record', key]),
    ];
    // Values that fit the schema, so that only the signature can refuse them.
    const plausible = fc.oneof(
      fc.string().map(sha256),
      fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }).map((date) => date.toISOString()),
      fc.constantFrom('deprecated', 'other-team', '1.4.3', false, ...Object.keys(KEYS)),
    );
    const signers = Object.keys(KEYS).flatMap((name) => [...trusting(name), ...trusting(name, 'other-team')]);
    const reasons = new Set();
    for (const path of [...paths, ['extra'], ['record', 'extra']]) {
      const changeBreaksIt = (value) => {
        const copy = structuredClone(signed);
        (path.length > 1 ? copy.record : copy)[path.at(-1)] = value;
        const text = JSON.stringify(copy);
        fc.pre(text !== JSON.stringify(signed));
        const reason = whyUnattested(JSON.parse(text), signers);
        if (/signature is not valid/.test(reason)) reasons.add(path.at(-1));
        return reason !== undefined;
      };
      const values = fc.oneof(
        { arbitrary: plausible, weight: 3 },
        fc.jsonValue({ maxDepth: 1 }),
        fc.constant(undefined),
      );
      fc.assert(fc.property(values, changeBreaksIt), {
        seed: 7,
        numRuns: 120,
        examples: [[false], ['deprecated'], ['other-team'], ...Object.keys(KEYS).map((name) => [name])],
      });
    }
    const signedFields = [...Object.keys(signed.record).slice(1), 'issuedAt', 'expiresAt', 'algorithm'];
    expect([...reasons].sort()).toEqual(signedFields.sort());
    expect(whyUnattested(signed, signers)).toBeUndefined();
  });

  it('holds only for the signer whose key made it', () => {
    const stranger = algorithm === 'ed25519' ? generateKeyPairSync('ed25519').publicKey : signingKey(sha256('other'));
    expect(whyUnattested(signed, trusting(algorithm, 'other-team'))).toMatch(/signer release-team is not among/);
    expect(whyUnattested(signed, [{ name: 'release-team', key: stranger }])).toMatch(/signature is not valid/);
  });
});

describe('keys', () => {
  it('are never used with the other algorithm', () => {
    const bare = PUBLIC_PEM.split('\n')[1];
    const jwk = JSON.stringify(PAIR.publicKey.export({ format: 'jwk' }));
    for (const text of [PUBLIC_PEM, bare, jwk])
      expect(() => checkingKey(text, 'hmac-sha256')).toThrow(/must not be a public/);
    const forged = attest(rollbackRecord(), signingKey(SECRET), Date.now(), 60_000);
    expect(whyUnattested(forged, trusting('ed25519'))).toMatch(/uses hmac-sha256, for which the policy has no key/);
  });

  const rsa = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  it.each([
    ['no key', [], '', /there is no key/],
    ['an empty key', undefined, '\n', /at least 32 random characters/],
    ['a short key', undefined, 'correct horse', /at least 32 random characters/],
    ['a monotonous key', undefined, '0'.repeat(64), /at least 32 random characters/],
    ['a public key', undefined, PUBLIC_PEM, /not an unencrypted private key/],
    ['an RSA key', undefined, rsa, /the key is rsa/],
    ['a key in place of its variable', ['--key-env', SECRET], '', /is not set/],
    ['a key in place of its file', ['--key-file', SECRET], '', /cannot be read/],
  ])('refuse %s', async (_, args, key, words) => {
    const { code, stderr, attestation } = await runAttest({}, args, { key });
    expect([code, stderr, attestation]).toEqual([2, expect.stringMatching(words), undefined]);
  });

  it('are not published through the record', async () => {
    expect((await runAttest({ restore: `deploy --with ${SECRET}` })).stderr).toMatch(/holds the key/);
  });
});

describe('the record', () => {
  it.each([
    [{ healthy: 'yes' }, /healthy must be true or false/],
    [{ healthy: 1 }, /healthy must be true or false/],
    [{ healthy: undefined }, /lacks the key healthy/],
    [{ registryStatus: 'fine' }, /registryStatus has an unknown value/],
    [{ artifactDigest: 'trust me' }, /artifactDigest is malformed/],
    [{ descriptorDigest: `${sha256('')}\n` }, /descriptorDigest is malformed/],
    [{ admissionDigest: true }, /admissionDigest must be text/],
    [{ previousVersion: 1.4 }, /previousVersion must be text; put it in quotes/],
    ...['latest', 'app:latest', '^1.4.0', '1.x', '1.*', ''].map((name) => [
      { previousVersion: name },
      /one exact build/,
    ]),
    [{ healthCheckedAt: '2030-01-01T12:00:00' }, /with its zone/],
    [{ restore: ' ' }, /restore is malformed/],
    [{ version: 2 }, /version has an unknown value/],
  ])('is refused by name for %j', async (members, words) => {
    const file = join(scratch({ 'r.json': JSON.stringify(rollbackRecord(members)) }), 'r.json');
    await expect(readRecord(file, {})).rejects.toThrow(words);
  });

  it('is signed as not ready when the target is not', async () => {
    const { code, stdout, attestation } = await runAttest({ registryStatus: 'revoked', healthy: false });
    expect([code, attestation.record.healthy]).toEqual([1, false]);
    expect(stdout).toMatch(/NOT READY[\s\S]*registryStatus is revoked[\s\S]*healthy is not true/);
  });

  it('takes admission and health from evidence about that version', async () => {
    const url = await canary({});
    const run = await runCli(['run', url, '--subject', '1.4.2']);
    const health = await runCli(['health', url, '--subject', '1.4.2', '--samples', '2']);
    const open = { admissionDigest: undefined, healthy: undefined, healthCheckedAt: undefined };
    const args = ['--key-file', 'key', '--admission', run.out, '--health', health.out];
    const { record } = (await runAttest(open, args)).attestation;
    expect(record).toMatchObject({ admissionDigest: run.evidence.digest, healthy: true });
    expect(Date.parse(record.healthCheckedAt)).toBe(Date.parse(health.evidence.startedAt) + health.evidence.durationMs);

    expect((await runAttest({ ...open, previousVersion: '1.4.1' }, args)).stderr).toMatch(/is about 1\.4\.2/);
    expect((await runAttest({}, args)).stderr).toMatch(/another digest/);
    expect((await runAttest({}, ['--key-file', 'key', '--health', run.out])).stderr).toMatch(/of run, not of health/);
  });
});
