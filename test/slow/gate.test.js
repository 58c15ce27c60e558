// The gate's inputs come from the release demo, which runs every job in full.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
// Only the build that wrote the evidence judges it again.
import { verify } from '../../dist/index.js';
import { evidenceDigest } from '../../src/evidence/digest.ts';
import { decide } from '../../src/jobs/release/gate/decide.ts';
import { gather } from '../../src/jobs/release/gate/gather.ts';
import { readPolicy } from '../../src/jobs/release/gate/policy.ts';
import { ROOT, runCli, scratch } from '../support/cli.js';

const HOUR = 3_600_000;
const folder = scratch();
const at = (name) => join(folder, name);
const text = (name) => readFileSync(at(name), 'utf8');
const decisionIn = (name) => JSON.parse(text(`${name}/evidence.json`)).derived.decision;
const reasonsOf = ({ reasons }, wanted) => reasons.filter(({ kind }) => kind === wanted).map((reason) => reason.text);

const NEEDED = ['candidate', 'sdk', 'proxy-repaired', 'canary']
  .map((name) => `${name}/evidence.json`)
  .concat('attestation.json');
let trust;
let promotable;
const verified = (...files) => gather({ files, candidate: '1.5.0', trust }, verify);

/** The decision on the promotable inputs, with one of them taken out and these put in. */
function decideWith(removed, added = {}) {
  const lists = ['evidence', 'attestations', 'unverified'].map((list) => [
    list,
    [...promotable[list].filter(({ file }) => file !== at(removed)), ...(added[list] ?? [])],
  ]);
  return decide({ ...promotable, ...Object.fromEntries(lists), now: added.now ?? promotable.now });
}

const holding = (content) => verified(join(scratch({ 'input.json': content }), 'input.json'));

beforeAll(async () => {
  await promisify(execFile)(process.execPath, [join(ROOT, 'examples/release/demo.js'), folder]);
  trust = readPolicy(at('policy-resolved.yaml'));
  promotable = await verified(...NEEDED.map(at));
}, 600_000);

describe('the release demo', () => {
  it('rolls back for the SDK and the proxy, then for the SDK alone', () => {
    const [both, one] = [decisionIn('1-two-faults'), decisionIn('2-proxy-repaired')];
    expect([both.action, one.action]).toEqual(['rollback', 'rollback']);
    expect(reasonsOf(both, 'failure').join()).toMatch(/dropped result.tools\[0\].futureHint.*proxy.error-collapsed/);
    expect(new Set(one.reasons.filter(({ kind }) => kind === 'failure').map(({ topic }) => topic))).toEqual(
      new Set(['sdk']),
    );
  });

  it('promotes once the policy accepts the difference, and records why', () => {
    expect(decisionIn('3-resolved').action).toBe('promote');
    expect(reasonsOf(decisionIn('3-resolved'), 'exception').join()).toContain('No caller reads it.');
  });

  it('holds on an altered attestation, and leads a buffered stream only to the attested target', () => {
    expect(decisionIn('4-altered')).toEqual(expect.not.objectContaining({ rollbackTarget: expect.anything() }));
    expect(decisionIn('4-altered').action).toBe('hold');
    expect(decisionIn('5-buffered')).toMatchObject({
      action: 'rollback',
      rollbackTarget: { previousVersion: '1.4.2', restore: 'route mcp --to 1.4.2' },
    });
  });
});

describe('no decision is promote', () => {
  const SEEDED = { seed: 7, numRuns: 40 };
  const anInput = fc.constantFrom(...NEEDED);

  it('unless the inputs are as they were', () => {
    expect(decideWith('nothing').action).toBe('promote');
  });

  it('when inputs are removed', () => {
    fc.assert(
      fc.property(fc.subarray(NEEDED, { minLength: 1 }), (removed) => {
        const isKept = ({ file }) => !removed.map(at).includes(file);
        const { evidence, attestations } = promotable;
        const rest = { evidence: evidence.filter(isKept), attestations: attestations.filter(isKept) };
        expect(decide({ ...promotable, ...rest }).action).toBe('hold');
      }),
      SEEDED,
    );
  });

  it('when an input is corrupted or cut short', () =>
    fc.assert(
      fc.asyncProperty(anInput, fc.nat(), fc.boolean(), async (name, position, cut) => {
        const original = text(name);
        const rest = original.slice(position % (original.length - 200));
        const index = original.length - rest.length + rest.search(/[a-z]/);
        const changed = original.slice(0, index) + (original[index] === 'x' ? 'y' : 'x') + original.slice(index + 1);
        expect(decideWith(name, await holding(cut ? original.slice(0, index) : changed)).action).toBe('hold');
      }),
      SEEDED,
    ));

  it('when an input has aged, or is dated in the future', () => {
    const shift = fc.oneof(fc.integer({ min: -9e10, max: -25 * HOUR }), fc.integer({ min: HOUR, max: 9e10 }));
    fc.assert(
      fc.property(anInput, shift, (name, by) => {
        const moved = (time) => new Date(Date.parse(time) + by).toISOString();
        const isIt = ({ file }) => file === at(name);
        const evidence = promotable.evidence.filter(isIt).map((it) => ({ ...it, startedAt: moved(it.startedAt) }));
        const attestations = promotable.attestations
          .filter(isIt)
          .map((it) => ({ ...it, issuedAt: moved(it.issuedAt), expiresAt: moved(it.expiresAt) }));
        expect(decideWith(name, { evidence, attestations }).action).toBe('hold');
        expect(decideWith('nothing', { now: new Date(Date.now() + Math.abs(by) + 1).toISOString() }).action).toBe(
          'hold',
        );
      }),
      SEEDED,
    );
  });

  it('when an input is swapped for any other file of the release', async () => {
    const others = ['admission', 'previous', 'transcripts', 'proxy-collapsing', 'proxy-buffering', '3-resolved'];
    const names = [...NEEDED, ...others, 'altered.json', 'rollback.json', 'policy.yaml'];
    const inputs = new Map();
    for (const name of names) inputs.set(name, await verified(at(name)));
    fc.assert(
      fc.property(anInput, fc.constantFrom(...names), (removed, added) => {
        fc.pre(removed !== added);
        expect(decideWith(removed, inputs.get(added)).action).not.toBe('promote');
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });

  it('when failing evidence is edited to pass, with its digest recomputed', async () => {
    const forged = { ...JSON.parse(text('proxy-buffering/evidence.json')), verdict: 'pass', findings: [] };
    const input = await holding(JSON.stringify({ ...forged, digest: evidenceDigest(forged) }));
    expect(decideWith('proxy-repaired/evidence.json', input).action).toBe('hold');
  });
});

describe('gate', () => {
  const gate = (names, policy = '', ...flags) => {
    const files = { 'policy.yaml': text('policy-resolved.yaml') + policy, 'release.pub': text('release.pub') };
    return runCli(['gate', ...names.map(at), '--policy', 'policy.yaml', ...flags], { cwd: scratch(files) });
  };
  const without = (name) => NEEDED.filter((other) => !other.startsWith(name));

  it('waives a source with a reason, renders in every format, and is derived again by verify', async () => {
    const waiver = 'waive: [{ source: proxy, reason: Clients connect directly. }]\n';
    const { code, evidence, out } = await gate(without('proxy'), waiver, '--format', 'html,junit,sarif,markdown');
    expect(code).toBe(0);
    expect(evidence.results).toContainEqual(expect.objectContaining({ name: 'proxy', outcome: 'not-applicable' }));
    for (const file of ['report.html', 'report.md'])
      expect(readFileSync(join(out, file), 'utf8')).toContain('Clients connect directly');
    expect((await runCli(['verify', out])).code).toBe(0);
  });

  it('writes a decision that cannot be edited into promote', async () => {
    const forged = JSON.parse(text('2-proxy-repaired/evidence.json'));
    forged.derived.decision.action = 'promote';
    const cwd = scratch({ 'evidence.json': JSON.stringify({ ...forged, digest: evidenceDigest(forged) }) });
    expect((await runCli(['verify', 'evidence.json'], { cwd })).code).toBe(1);
  });

  it('holds on a run narrowed by --only', async () => {
    const narrow = ['--only', 'golden-discover,negative-missing-meta', '--subject', '1.5.0', '--out', at('narrow')];
    expect((await runCli(['run', './examples/sdk-server', ...narrow])).code).toBe(0);
    const { code, stdout } = await gate([...without('candidate'), 'narrow']);
    expect([code, stdout]).toEqual([3, expect.stringContaining('narrowed by --only')]);
  });

  it('holds on a failure when no target is ready', async () => {
    expect((await gate(['proxy-collapsing'])).code).toBe(3);
  });

  it('names the place of a mistake in the policy', async () => {
    const { code, stderr } = await gate(NEEDED, 'waive: [{ source: proxy }]\n');
    expect([code, stderr]).toEqual([2, expect.stringMatching(/policy.yaml:\d+:\d+.*reason/)]);
  });
});
