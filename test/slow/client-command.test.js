import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { evidenceDigest } from '../../src/evidence/digest.ts';
import { ROOT, runCli, scratch, startCli } from '../support/cli.js';

const PROBE = join(ROOT, 'test/client/probe.js');
const client = (flags, ...command) => runCli(['client', ...flags, '--', process.execPath, ...command]);
const only = (...scenarios) => scenarios.flatMap((scenario) => ['--only', scenario]);
const verify = ({ out }) => runCli(['verify', join(out, 'evidence.json')]);
const brief = ({ findings }) => findings.map(({ severity, rule, case: name }) => `${severity} ${rule} ${name}`);

describe('a probe that breaks its contract could not run', () => {
  const printing = (text) => `console.log(${JSON.stringify(text)})`;
  test.each([
    ['crashes', 'throw new Error("no SDK here")', /exited with code 1.*no SDK here/s],
    ['is killed', 'process.kill(process.pid, "SIGKILL")', /was ended by SIGKILL/],
    ['prints junk', printing('Starting up'), /neither.*Starting up/s],
    ['prints other JSON', printing('{"ok":true}'), /neither/],
    ['prints nothing', '', /printed 0 line\(s\) for 2 call\(s\)/],
    ['prints results without asking', printing('{"result":{}}\n{"result":{}}'), /sent nothing/],
    ['prints without end', 'setInterval(() => process.stdout.write("x".repeat(1e7)), 20)', /printed more than/],
    ['sends without end', '(async () => { for (;;) await fetch(process.argv.at(-1)); })()', /sent more than/],
  ])('when it %s', async (_, script, reason) => {
    const { code, evidence } = await client(only('failures'), '-e', script);
    expect(code).toBe(3);
    expect(evidence.results.find(({ name }) => name === 'failures')).toMatchObject({
      outcome: 'could-not-run',
      reason: expect.stringMatching(reason),
    });
  });

  test('when it hangs, and it is not started for every scenario', async () => {
    const { code, evidence } = await client(['--timeout', '200'], '-e', 'setInterval(() => {}, 1000)');
    expect(code).toBe(3);
    expect(evidence.results.every(({ outcome }) => outcome === 'could-not-run')).toBe(true);
    expect(evidence.results[0].reason).toContain('did not finish within 200 ms');
    expect(evidence.results.at(-1).reason).toContain('not started');
  });

  test('when it does its calls and then crashes', async () => {
    const { code } = await client(only('plain'), '--import', 'data:text/javascript,process.exitCode=7', PROBE);
    expect(code).toBe(3);
  });

  test('when it does not exist', async () => {
    const { code, stdout } = await runCli(['client', '--', './no-such-probe']);
    expect(code).toBe(3);
    expect(stdout).toContain('no-such-probe was not found');
  });

  test('and its stderr is redacted', async () => {
    const script = 'console.error("sent Authorization: Bearer " + process.env.MADE_UP); process.exit(1)';
    const { stdout, stderr, evidence } = await runCli(['client', ...only('plain'), '--', 'node', '-e', script], {
      env: { MADE_UP: 'made-up-token-4711' },
    });
    expect(stdout).toContain('sent Authorization');
    expect(stdout + stderr + JSON.stringify(evidence)).not.toContain('made-up-token-4711');
  });
});

describe('your own scenarios', () => {
  test('every recorded transcript of the project plays', async () => {
    const { evidence } = await client(['--only-cases', '--cases', 'transcripts'], PROBE);
    expect(evidence.results.filter(({ outcome }) => outcome.includes('-not-run'))).toEqual([]);
    expect(brief(evidence).filter((finding) => finding.includes(' golden-'))).toEqual([]);
  });

  test('what `record` wrote is replayed, and a loss is named by its path', async () => {
    const server = startCli(['serve']);
    const [upstream] = await server.waitFor(/http:\S+/);
    const folder = scratch();
    const recorder = startCli(['record', upstream, '--port', '0', '--out', folder]);
    const [url] = await recorder.waitFor(new RegExp(`http://(?!${new URL(upstream).host})[\\d.:]+/mcp`));
    const calls = [
      { method: 'tools/list' },
      { method: 'tools/call', params: { name: 'add', arguments: { a: 1, b: 2 } } },
    ];
    spawnSync(process.execPath, [PROBE, url], { input: JSON.stringify({ calls }) });
    await Promise.all([recorder.stop(), server.stop()]);

    const flags = ['--only-cases', '--cases', folder];
    expect((await client(flags, PROBE)).code).toBe(0);
    const { code, evidence } = await client(flags, PROBE, 'loses structuredContent');
    expect(code).toBe(1);
    expect(evidence.findings).toMatchObject([{ rule: 'policy.client-meaning-kept', path: 'result.structuredContent' }]);
  });

  test.each([
    ['name: a\nera: modern\nrequest: { method: tools/list }', /own\.yaml:1:1: a scenario needs a recorded reply/],
    ['name: a\nera: both\nrequest: { method: tools/list }\nresult: {}', /own\.yaml:2:\d+: .*either modern or legacy/],
    ['name: plain\nera: modern\nrequest: { method: tools/list }\nresult: {}', /duplicate name plain/],
  ])('a mistake is a usage error: %j', async (text, message) => {
    const { code, stderr } = await client(['--cases', scratch({ 'own.yaml': text })], PROBE);
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
  });
});

test('no probe is a usage error', async () => {
  expect(await runCli(['client'])).toMatchObject({ code: 2, stderr: expect.stringContaining('no probe') });
});

test('the role decides whether a dropped additive member fails, and it is recorded either way', async () => {
  const folder = scratch({ 'c.yaml': 'client: { role: intermediary }' });
  const sound = await client(only('additive-fields'), PROBE);
  for (const [flags, code] of [
    [[], 0],
    [['--config', join(folder, 'c.yaml')], 1],
  ]) {
    const run = await client(
      [...flags, ...only('additive-fields')],
      PROBE,
      'drops additive members as an intermediary',
    );
    expect(run.code).toBe(code);
    expect(run.evidence.derived.differences.filter(({ meaning }) => meaning !== 'bookkeeping')).toEqual([
      { probe: 'client', case: 'additive-fields', path: 'result.futureHint', kind: 'dropped', meaning: 'additive' },
    ]);
    expect(await runCli(['diff', sound.out, run.out])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('dropped result.futureHint in additive-fields'),
    });
  }
});

test('several probes share a table of where they disagree', async () => {
  const probes = ['--probe', `good=node "${PROBE}"`, '--probe', `bad=node "${PROBE}" "loses isError"`];
  const { code, stdout } = await runCli(['client', ...probes, ...only('failures@*')]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/failures +result\.isError +kept +dropped/);
});

test('the evidence verifies, secrets and all, until a verdict is edited', async () => {
  const run = await client(
    only('plain', 'sensitive-annotation', 'encoded-*', 'mirrored-*'),
    PROBE,
    'sends its token only once',
  );
  expect(run.code).toBe(1);
  expect(JSON.stringify(run.evidence)).not.toMatch(/made-up-token|correct-horse-battery/);
  expect((await verify(run)).code).toBe(0);

  const file = join(run.out, 'evidence.json');
  const { digest: _, ...edited } = { ...JSON.parse(readFileSync(file, 'utf8')), verdict: 'pass', findings: [] };
  writeFileSync(file, JSON.stringify({ ...edited, digest: evidenceDigest(edited) }));
  expect((await verify(run)).code).toBe(1);
});

test('the TypeScript SDK falls back after -32021, and drops additive members inside tools', async () => {
  const run = await client(only('plain', 'refused-missing-capability', 'additive-fields'), 'probes/typescript.mjs');
  expect(brief(run.evidence)).toEqual(['warning client.no-downgrade refused-missing-capability']);
  expect(run.evidence.derived.differences.filter(({ meaning }) => meaning !== 'bookkeeping')).toMatchObject([
    { path: 'result.tools[0].futureHint', kind: 'dropped', meaning: 'additive' },
    { path: 'result.content[0].futureHint', kind: 'dropped', meaning: 'additive' },
  ]);
  expect((await verify(run)).code).toBe(0);
});
