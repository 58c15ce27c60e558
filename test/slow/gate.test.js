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
import { inSamples } from '../release/canary.js';
import { ROOT, runCli, scratch } from '../support/cli.js';
import { startMutant } from '../support/mutant.js';
import { freePort } from '../support/port.js';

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

describe('evidence with one value edited, and its digest recomputed', () => {
  const SUBJECT = ['--subject', '1.5.0'];
  /** What only a signature can vouch for. */
  const STATEMENT = /^(startedAt|durationMs|target\.subject|tool\.version|baseline\.excused\.\d+\.expires)$/;
  const EXCUSE = 'negative-foreign-origin';
  const made = async (name, ...args) => {
    const { code, stdout } = await runCli([args[0], ...SUBJECT, '--out', at(name), ...args.slice(1)]);
    expect(code, stdout).toBe(0);
  };

  beforeAll(async () => {
    const faults = inSamples([1, 3, 5], { before: (call) => call.answer([], 500) });
    const [flaky, port] = [await startMutant(faults), String(await freePort())];
    await made('flaky', 'health', flaky.url, '--samples', '20', '--rate', '1000', '--max-error-rate', '50%');
    await flaky.close();
    await made('fuzzed', 'fuzz', './examples/sdk-server', '--seed', '1', '--time', '2');
    await made('both-eras', 'run', './examples/sdk-server', '--era', 'all');
    await made('no-calls', 'run', './examples/sdk-server', '--calls', 'none');
    await made('skipping', 'run', './examples/sdk-server', '--skip', 'negative-missing-meta');
    await made('open', 'run', './examples/sdk-server', '-H', 'Authorization: Bearer made-up-token');
    await made(
      'gateway',
      'gateway',
      `http://127.0.0.1:${port}/mcp`,
      '--backend-port',
      port,
      '--only',
      'golden-discover',
    );
    // Otherwise these files could be held as dated in the future, whatever they say.
    promotable.now = new Date().toISOString();
    promotable.policy.accept.skipped = [{ name: EXCUSE, reason: 'Checked elsewhere.' }];
  }, 600_000);

  /** Descends by random choices, so that a small member is edited as often as a large one. */
  function edit(document, choices, pick) {
    const path = [];
    let holder = document;
    for (const choice of choices) {
      const keys = Object.keys(holder).filter((key) => holder !== document || key !== 'digest');
      path.push(keys[choice % keys.length]);
      const value = holder[path.at(-1)];
      if (typeof value !== 'object' || !value || Object.keys(value).length === 0) break;
      if (path.length < choices.length) holder = value;
    }
    const old = holder[path.at(-1)];
    const words = ['', '[redacted-1]', 'pass', 'passed', 'info', 'bookkeeping', 'read-only', 'run', EXCUSE];
    const others = typeof old === 'number' ? [0, old + 1, old * 100, '[redacted-1]'] : old === true ? [false] : words;
    holder[path.at(-1)] = others[pick % others.length];
    return path.join('.');
  }

  const actionWith = async (replaced, document) => {
    const sealed = { ...document, digest: evidenceDigest(document) };
    const input = await gather({ files: ['edited'], candidate: '1.5.0', trust }, () => verify(sealed));
    const isDecision = document.job === 'gate' && input.evidence.length > 0;
    const { action } = isDecision
      ? (await verify(sealed)).rederived.derived.decision
      : decideWith(`${replaced}/evidence.json`, input);
    return { ok: input.unverified.length === 0, action, stated: isDecision ? sealed.derived.decision?.action : action };
  };
  const relabelled = fc.constantFrom(undefined, undefined, { version: '0.0.1' }, { build: 'sha256:other' });
  const choices = fc.array(fc.nat(), { minLength: 8, maxLength: 8 });

  it.each([
    ['candidate', 'candidate', 'promote'],
    ['both-eras', 'candidate', 'promote'],
    ['fuzzed', 'nothing', 'hold'],
    ['no-calls', 'candidate', 'hold'],
    ['skipping', 'candidate', 'hold'],
    ['open', 'candidate', 'hold'],
    ['transcripts', 'nothing', 'promote'],
    ['sdk', 'sdk', 'promote'],
    ['proxy-buffering', 'proxy-repaired', 'rollback'],
    ['gateway', 'nothing', 'hold'],
    ['flaky', 'canary', 'rollback'],
    ['2-proxy-repaired', 'nothing', 'rollback'],
  ])(
    '%s in place of %s gives %s, or does not verify, or is doubted',
    async (name, replaced, before) => {
      const original = text(`${name}/evidence.json`);
      expect(await actionWith(replaced, JSON.parse(original))).toMatchObject({ ok: true, action: before });
      await fc.assert(
        fc.asyncProperty(fc.noBias(choices), fc.noBias(fc.nat()), relabelled, async (steps, pick, tool) => {
          const document = JSON.parse(original);
          const path = edit(document, steps, pick);
          fc.pre(!STATEMENT.test(path));
          Object.assign(document.tool, tool);
          const { ok, action, stated } = await actionWith(replaced, document);
          if (!ok) return;
          expect(tool || path === 'job' ? [before, 'hold'] : [before], path).toContain(action);
          if (!tool) expect(stated, path).toBe(action);
        }),
        { seed: 13, numRuns: 60, endOnFailure: true },
      );
    },
    300_000,
  );

  it.each([
    ['flaky', 'canary', ({ derived }) => Object.assign(derived.health, { errors: 0, note: '[redacted-1]' })],
    ['no-calls', 'candidate', ({ settings }) => Object.assign(settings, { calls: 'read-only' })],
    ['skipping', 'candidate', ({ settings }) => Object.assign(settings, { skip: [EXCUSE] })],
    ['skipping', 'candidate', ({ settings }) => Object.assign(settings, { skip: [] })],
    [
      'open',
      'candidate',
      (document) => {
        const { rule, case: name } = document.findings.find(({ rule }) => rule === 'auth.credentials-needed');
        document.findings = document.findings.filter((finding) => finding.rule !== rule);
        document.results.find((result) => result.name === name).outcome = 'passed';
        document.redactionEffects.push({ effect: 'spurious', rule, case: name });
      },
    ],
  ])('%s cannot be edited by hand to promote (%#)', async (name, replaced, change) => {
    for (const tool of [{}, { version: '0.0.1' }, { build: 'sha256:other' }]) {
      const document = JSON.parse(text(`${name}/evidence.json`));
      change(document);
      Object.assign(document.tool, tool);
      expect((await actionWith(replaced, document)).action).toBe('hold');
    }
  });

  it.each([
    ['no-calls', { skipped: [{ name: 'tools/call', reason: 'Calls cost money.' }] }],
    ['open', { findings: [{ rule: 'auth.credentials-needed', reason: 'It is public.' }] }],
  ])('%s promotes once the policy accepts it', async (name, more) => {
    const { policy } = promotable;
    const findings = [...(policy.accept.findings ?? []), ...(more.findings ?? [])];
    const accepting = { ...policy, accept: { ...policy.accept, ...more, findings } };
    const others = promotable.evidence.filter(({ job }) => job !== 'run');
    const evidence = [...others, ...(await verified(at(name))).evidence];
    expect(decide({ ...promotable, evidence, policy: accepting }).action).toBe('promote');
  });

  it('has verify say what narrowed the run', async () => {
    expect((await runCli(['verify', at('no-calls')])).stdout).toContain('Narrowed by: --calls none');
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
