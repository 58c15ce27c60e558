import { isUtf8 } from 'node:buffer';
import { generateKeyPairSync, verify as verifyBytes } from 'node:crypto';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { signEvidence } from '../../src/evidence/sign.ts';
import { verify } from '../../src/jobs/index.ts';
import { UsageError } from '../../src/model/errors.ts';
import { scratch } from '../support/cli.js';
import { seal } from '../support/seal.js';
import { BEARER, discover, faultyCall, listing, recording, resealed } from './recordings.js';

const failing = async (options) => (await seal(recording([discover(), listing(), faultyCall(options)]))).evidence;
const evidence = await failing();
const json = JSON.stringify(evidence, null, 2);
const verifyText = (content) => verify(join(scratch({ 'evidence.json': content }), 'evidence.json'));

function whitewash(copy) {
  copy.verdict = 'pass';
  copy.findings = copy.findings.filter(({ severity }) => severity !== 'error');
  for (const result of copy.results) if (result.outcome === 'failed') result.outcome = 'passed';
}

describe('the file', () => {
  it.each([
    ['as written', json],
    ['with a BOM and CRLF', `\ufeff${json.replaceAll('\n', '\r\n')}`],
    ['on one line', JSON.stringify(evidence)],
  ])('verifies %s', async (_, content) => {
    expect(await verifyText(content)).toMatchObject({ ok: true, notRederived: [], anchor: undefined });
  });

  it('fails for any changed byte', async () => {
    const bytes = Buffer.from(JSON.stringify(evidence));
    await fc.assert(
      fc.asyncProperty(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
        const changed = Buffer.from(bytes);
        changed[at] ^= flip;
        // A file that is no longer text cannot be read at all.
        if (isUtf8(changed)) expect((await verifyText(changed)).ok).toBe(false);
        else await expect(verifyText(changed)).rejects.toThrow(UsageError);
      }),
      { seed: 11, numRuns: 150 },
    );
  });

  it.each([
    ['a repeated key', json.replace('{', '{"verdict":"pass",'), /"verdict" occurs twice/],
    [
      'a repeated key, escaped and nested',
      json.replace('"tool": {', '"tool": {"n\\u0061me":"x",'),
      /"name" occurs twice/,
    ],
    ['a cut file', json.slice(0, 500), /not JSON/],
    ['other JSON', '[]', /not evidence/],
    ['a lone surrogate', json.replace('"notes": []', '"notes": ["\\ud800"]'), /no canonical form/],
    ['a later format', JSON.stringify(resealed(evidence, (copy) => Object.assign(copy, { format: 2 }))), /format 2/],
    ['no findings', JSON.stringify(resealed(evidence, (copy) => delete copy.findings)), /"findings"/],
    [
      'a broken exchange',
      JSON.stringify(resealed(evidence, (copy) => delete copy.exchanges[0].request)),
      /cannot be judged/,
    ],
  ])('names the cause for %s', async (_, content, cause) => {
    expect(await verifyText(content)).toMatchObject({ ok: false, problems: [expect.stringMatching(cause)] });
  });

  it('is a usage error when missing', async () => {
    await expect(verify(join(scratch(), 'none.json'))).rejects.toThrow(UsageError);
  });

  it('must have the trusted digest', async () => {
    expect(await verify(evidence, { digest: evidence.digest })).toMatchObject({ ok: true, anchor: 'digest' });
    expect((await verify(evidence, { digest: `sha256:${'0'.repeat(64)}` })).ok).toBe(false);
  });
});

describe('an edit with its digest recomputed', () => {
  const blame = (effect, rule) => (copy) => {
    whitewash(copy);
    copy.redactionEffects = [{ effect, rule, case: 'call' }];
  };
  const edits = {
    'the verdict': (copy) => Object.assign(copy, { verdict: 'pass' }),
    'the verdict, findings and results': whitewash,
    'a severity': (copy) =>
      Object.assign(
        copy.findings.find(({ severity }) => severity === 'error'),
        { severity: 'info' },
      ),
    'a result': (copy) => copy.results.pop(),
    'a derived table': (copy) => Object.assign(copy.derived, { summary: { headline: 'promote' } }),
    'a forged spurious effect': blame('spurious', 'result.type-present'),
    'a forged outcome effect': blame('outcome', '*'),
    'a forged version': (copy) => {
      whitewash(copy);
      copy.tool.version = '0.0.1';
    },
    'a baseline that excuses one failure twice': (copy) => {
      const finding = copy.findings.findIndex(({ severity }) => severity === 'error');
      copy.baseline = { digest: '', excused: [{ finding }, { finding }], stale: [], expired: [] };
    },
    'a derived table beside a placeholder': (copy) => Object.assign(copy.derived, { health: { note: '[redacted-1]' } }),
    'a baseline that excuses nothing real': (copy) => {
      copy.baseline = { digest: '', excused: [{ finding: 99 }], stale: [], expired: [] };
    },
  };

  it.each(Object.keys(edits))('fails: %s', async (name) => {
    for (const original of [evidence, await failing({ headers: [BEARER] })]) {
      expect((await verify(resealed(original, edits[name]))).ok).toBe(false);
    }
  });

  it('is reported loudly where redaction could explain it', async () => {
    const original = await failing({ params: { name: 'lookup', arguments: { password: 'hunter2222' } } });
    const { warning, notRederived } = await verify(resealed(original, blame('spurious', 'result.type-present')));
    expect(warning).toMatch(/exchanges yield fail; the verdict pass/);
    expect(notRederived).toEqual(['result.type-present in call arises only after redaction']);
  });
});

it('lists what another version derived differently', async () => {
  const older = resealed(evidence, (copy) => {
    copy.tool.version = '0.0.1';
    copy.findings[0].message = 'older words';
  });
  const { ok, notRederived } = await verify(older);
  expect(ok).toBe(true);
  expect(notRederived[0]).toMatch(/version 0\.0\.1 made it/);
});

describe('evidence from another build of this version', () => {
  const fromOtherBuild = (edit) =>
    verify(
      resealed(evidence, (copy) => {
        copy.tool.build = 'sha256:other';
        edit(copy);
      }),
    );
  const passing = (copy) => {
    Object.assign(copy, { verdict: 'pass', findings: [] });
    for (const result of copy.results) result.outcome = 'passed';
  };

  it('verifies with a reworded message, and says so', async () => {
    const { ok, notRederived } = await fromOtherBuild((copy) => Object.assign(copy.findings[0], { message: 'older' }));
    expect(ok).toBe(true);
    expect(notRederived[0]).toMatch(/another build/);
  });

  it('verifies in part when only a rule that it lacked fails it now', async () => {
    const { ok, warning } = await fromOtherBuild((copy) => {
      copy.exercised = copy.exercised.filter((id) => !copy.findings.some(({ rule }) => rule === id));
      copy.tool.rules = 'sha256:fewer';
      passing(copy);
    });
    expect(ok).toBe(true);
    expect(warning).toMatch(/exchanges yield fail/);
  });

  it.each([
    ['a failure under a rule that it judged', passing],
    ['a failure under a rule that it had', (copy) => passing(Object.assign(copy, { exercised: [] }))],
    ['a pass beside a listed failure', (copy) => Object.assign(copy, { verdict: 'pass', exercised: [] })],
  ])('is refused for %s', async (_, edit) => {
    expect((await fromOtherBuild(edit)).ok).toBe(false);
  });
});

describe('signatures', () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const signed = signEvidence(evidence, privateKey);

  it('are DSSE envelopes around an in-toto statement', async () => {
    const [{ payload, payloadType, signatures }] = signed.signatures;
    const body = Buffer.from(payload, 'base64');
    const encoded = Buffer.from(`DSSEv1 28 ${payloadType} ${body.length} ${body}`);
    expect(verifyBytes(null, encoded, publicKey, Buffer.from(signatures[0].sig, 'base64'))).toBe(true);
    expect(JSON.parse(body)).toMatchObject({
      _type: 'https://in-toto.io/Statement/v1',
      subject: [{ digest: { sha256: evidence.digest.slice(7) } }],
      predicate: { verdict: 'fail' },
    });
    expect(await verify(signed, { key: publicKey })).toMatchObject({ ok: true, anchor: 'signature' });
  });

  it.each([
    ['none', evidence, /not signed/],
    ["another key's", signEvidence(evidence, generateKeyPairSync('ed25519').privateKey), /valid for this key/],
    ["another document's", resealed(signed, (copy) => copy.notes.push('edited')), /another document/],
    [
      'an edited payload',
      { ...signed, signatures: [{ ...signed.signatures[0], payload: btoa('{}') }] },
      /valid for this key/,
    ],
  ])('fail for %s', async (_, document, cause) => {
    expect(await verify(document, { key: publicKey })).toMatchObject({
      ok: false,
      problems: [expect.stringMatching(cause)],
    });
  });
});
