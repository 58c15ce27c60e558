import { execFileSync } from 'node:child_process';
import { createPublicKey, generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SignJWT } from 'jose';
import { afterAll, describe, expect, test } from 'vitest';
import { assertPassed, check, run, verify } from '../../dist/index.js';
import { BIN, runCli, scratch, startCli } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { faulty, good, listenerOf } from './server.js';

// Node would read these certificates at the start of each of the many commands below.
delete process.env.NODE_EXTRA_CA_CERTS;

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const STORED = here('1');
const stored = (name) => join(STORED, name);
const read = (folder, name) => readFileSync(join(folder, name), 'utf8');
const evidenceOf = (name) => JSON.parse(read(STORED, `evidence/${name}.json`));
const outcomes = ({ results }) => Object.fromEntries(results.map(({ name, outcome }) => [name, outcome]));
const rulesIn = ({ findings }) => findings.map(({ rule }) => rule);

/** The gate's evidence was made last of all that has a date, so everything is fresh at its time. */
const MADE = Date.parse(evidenceOf('gate').startedAt);
const clockAt = (time) => ({
  NODE_OPTIONS: `--import ${new URL('clock.js', import.meta.url)}`,
  CLOCK: new Date(time).toISOString(),
});

/** Commands run in a copy, since some write beside the files that they read. */
function copy() {
  const folder = scratch();
  cpSync(STORED, folder, { recursive: true });
  return folder;
}

function edit(folder, name, from, to) {
  writeFileSync(join(folder, name), read(folder, name).replaceAll(from, to));
}

/** `words` is split at spaces. The clock stands at the time when the files were made. */
const cli = (words, { cwd = copy(), env, out } = {}) =>
  runCli(words.split(' '), { cwd, out, env: { ...clockAt(MADE), ...env } });

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function serve(handler) {
  const server = createServer(listenerOf(handler)).listen(0, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/mcp`;
}
const [GOOD, FAULTY] = [await serve(good), await serve(faulty)];

describe.concurrent('evidence', () => {
  const key = createPublicKey(read(STORED, 'signing.pub'));

  // Rules and messages may change, so nothing here demands that every detail is derived again.
  test.each([
    ['run', 'run', 'pass'],
    ['run-baseline', 'run', 'fail'],
    ['run-fallback', 'run', 'pass'],
    ['run-stdio', 'run', 'pass'],
    ['check', 'check', 'pass'],
    ['proxy', 'proxy', 'pass'],
    ['client', 'client', 'pass'],
    ['gateway', 'gateway', 'pass'],
    ['health', 'health', 'pass'],
    ['gate', 'gate', 'fail'],
  ])('%s verifies, and renders in every format', async (name, job, verdict) => {
    const verified = await verify(stored(`evidence/${name}.json`));
    expect(verified).toMatchObject({ ok: true, problems: [], evidence: { job, verdict } });

    const { code, stderr, out } = await cli(
      `report evidence/${name}.json --format html,junit,sarif,markdown --out rendered`,
    );
    expect(code, stderr).toBe(0);
    expect(read(out, 'report.html')).toContain(verified.evidence.digest);
    expect(read(out, 'report.md')).toContain(verified.evidence.digest);
    expect(read(out, 'junit.xml')).toContain('<testcase');
    const reported = JSON.parse(read(out, 'report.sarif')).runs[0].results.map(({ ruleId }) => ruleId);
    expect(reported).toEqual(expect.arrayContaining(rulesIn(verified.evidence)));
  });

  // Judged like any other reply, the 502 leaves its run without a verdict and the refused probe fails its run.
  test.each([
    ['run', [429, 502]],
    ['run-fallback', [400]],
  ])('the unjudged marks of %s are honoured', async (name, statuses) => {
    const { ok, warning, evidence } = await verify(evidenceOf(name));
    const marked = evidence.exchanges.filter(({ unjudged }) => unjudged).map(({ response }) => response.status);
    expect(marked).toEqual(expect.arrayContaining(statuses));
    expect({ ok, warning }).toEqual({ ok: true, warning: undefined });
  });

  test('a signature holds for its key alone', async () => {
    const { digest } = evidenceOf('run');
    const { code, stdout } = await cli(`verify evidence/run.json --key signing.pub --digest ${digest}`);
    expect(code, stdout).toBe(0);
    expect((await verify(evidenceOf('gate'), { key })).ok).toBe(true);
    expect((await verify(evidenceOf('run'), { key: generateKeyPairSync('ed25519').publicKey })).ok).toBe(false);
  });

  test('a changed file does not verify', async () => {
    expect((await verify({ ...evidenceOf('run-baseline'), verdict: 'pass' })).ok).toBe(false);
  });

  test('assertPassed throws the stored finding', async () => {
    await expect(assertPassed(evidenceOf('run'))).resolves.toBeUndefined();
    await expect(assertPassed(evidenceOf('run-baseline'))).rejects.toThrow('result.type-present');
  });

  test('diff compares it with itself and with a new run', async () => {
    expect((await cli('diff evidence/run.json evidence/run.json')).code).toBe(0);
    const repaired = await run(GOOD, { only: ['golden-list-prompts'] });
    const cwd = copy();
    writeFileSync(join(cwd, 'repaired.json'), JSON.stringify(repaired));
    const { code, stdout } = await cli('diff evidence/run-baseline.json repaired.json', { cwd });
    expect(code).toBe(1);
    expect(stdout).toContain('result.type-present');
  });
});

describe.concurrent('a release', () => {
  const GATE = 'gate evidence/run-baseline.json evidence/health.json --policy policy.yaml --subject 1.5.0';

  test('the gate decides as it did, from the same evidence, policy and attestation', async () => {
    const { code, stdout, evidence } = await cli(GATE);
    expect(code, stdout).toBe(1);
    const kinds = ({ reasons }) => reasons.map(({ topic, kind }) => `${topic} ${kind}`);
    const [now, then] = [evidence, evidenceOf('gate')].map(({ derived }) => derived.decision);
    expect(now).toMatchObject({ action: 'rollback', rollbackTarget: then.rollbackTarget });
    expect(kinds(now)).toEqual(expect.arrayContaining(kinds(then)));
    expect(kinds(now)).not.toContain('health doubt');
  });

  test('the gate holds once the files are stale', async () => {
    const { code, evidence } = await cli(GATE, { env: clockAt(MADE + 2 * 24 * 3600_000) });
    expect([code, evidence.derived.decision.action]).toEqual([3, 'hold']);
  });

  test('attest signs the rollback record', async () => {
    const env = { MCP_CONFORM_ATTEST_KEY: randomBytes(32).toString('hex') };
    const { code, stderr, out } = await cli('attest rollback.yaml --out signed', { env });
    expect(code, stderr).toBe(0);
    expect(read(out, 'attestation.json')).toContain('route mcp --to 1.4.2');
  });
});

describe.concurrent('baselines and pins', () => {
  test('the baseline excuses its finding, and is out of date once that is repaired', async () => {
    const flags = '--only golden-list-prompts --baseline baseline.yaml';
    const known = await cli(`run ${FAULTY} ${flags}`);
    expect([known.code, known.evidence.verdict]).toEqual([0, 'fail']);
    const repaired = await cli(`run ${GOOD} ${flags}`);
    expect([repaired.code, repaired.evidence.verdict]).toEqual([1, 'pass']);
  });

  test('the pins accept their tool, and notice a change to it', async () => {
    const reworded = await serve(async (request) => {
      const response = await good(request);
      return new Response((await response.text()).replace('in a city', 'in a town'), response);
    });
    const flags = '--only golden-list-tools --pins pins.yaml';
    const same = await cli(`run ${GOOD} ${flags}`);
    expect(same.code, same.stdout).toBe(0);
    const changed = await cli(`run ${reworded} ${flags}`);
    expect([changed.code, rulesIn(changed.evidence)]).toEqual([1, ['pins.tool-changed']]);
  });
});

describe.concurrent('configs', () => {
  async function withEveryKey(command) {
    const cwd = copy();
    const tls = join(cwd, 'tls');
    mkdirSync(tls);
    // No private key is stored, so the files that the config names are made here.
    const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out cert.pem';
    execFileSync('openssl', request.split(' '), { cwd: tls, stdio: 'ignore' });
    cpSync(join(tls, 'cert.pem'), join(tls, 'ca.pem'));
    const env = { PORT: String(await freePort()), SERVER: here('server.js') };
    const ended = await cli(`${command} --config every-key.yaml`, { cwd, env, out: false });
    expect(ended.stderr).not.toContain('every-key.yaml');
    return { ...ended, out: join(cwd, 'out'), evidence: JSON.parse(read(cwd, 'out/evidence.json')) };
  }

  test('run follows the one with every key', async () => {
    const { code, stdout, evidence, out } = await withEveryKey('run');
    expect(code, stdout).toBe(0);
    expect(evidence).toMatchObject({
      target: { subject: '1.5.0' },
      era: { policy: 'fallback' },
      settings: { profile: 'hardened', failOn: 'warning', limits: { pages: 10 } },
    });
    expect(evidence.baseline.excused).toHaveLength(1);
    expect(evidence.exercised).toContain('pins.tool-changed');
    expect(outcomes(evidence)['first-tool-is-called']).toBe('passed');
    expect(JSON.stringify(evidence.exchanges)).toContain('X-Team');
    expect(JSON.stringify(evidence.exchanges)).not.toContain('Oslo');
    expect(readdirSync(out)).toEqual(expect.arrayContaining(['junit.xml', 'report.html', 'report.md', 'report.sarif']));
  });

  test('health follows it too, with the stored figures and earlier evidence', async () => {
    const { code, stdout, evidence } = await withEveryKey(`health ${GOOD}`);
    // The server sends no stream, so maxFirstEvent cannot be measured and there is no verdict.
    expect(code, stdout).toBe(3);
    expect(outcomes(evidence)['health-window']).toBe('could-not-run');
    expect(evidence.derived.health).toMatchObject({ samples: 4, errors: 0, resources: { cpu: 0.62 } });
    expect(JSON.stringify(evidence.input)).toContain(evidenceOf('health').digest);
  });

  test('run follows the one with a stdio command', async () => {
    const { code, evidence } = await cli('run --config stdio.yaml', { env: { CLI: BIN } });
    expect([code, evidence.target.transport]).toEqual([0, 'stdio']);
  });

  test('run follows the one that init wrote', async () => {
    const cwd = copy();
    edit(cwd, 'init.yaml', /http:[^"]+/g, GOOD);
    const { code, evidence } = await cli('run --config init.yaml --only golden-discover', { cwd });
    expect([code, evidence.target.name]).toEqual([0, GOOD]);
  });

  test('the reference gateway admits its backend, and applies its pins and policy', async () => {
    const cwd = join(copy(), 'gateway');
    for (const name of readdirSync(cwd)) edit(cwd, name, 'http://127.0.0.1:3001/mcp', GOOD);
    const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(join(cwd, 'keys.json'), JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] }));
    const claims = { iss: 'https://login.example.com', aud: 'http://127.0.0.1:3000/mcp', sub: 'ada', groups: 'reader' };
    const token = await new SignJWT({ ...claims, exp: Math.floor(MADE / 1000) + 3600 })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(privateKey);
    const env = { ...clockAt(MADE), GATEWAY_SEAL_KEY: randomBytes(32).toString('hex'), BACKEND_TOKEN: 'made-up-token' };
    const gateway = startCli(['serve', 'gateway', '--config', 'gateway.yaml', '--port', '0'], { cwd, env });
    const [url] = await gateway.waitFor(/http:\S+\/mcp/);

    const call = (city, reply) => ({
      request: { method: 'tools/call', params: { name: 'weather.forecast', arguments: { city } } },
      expect: { reply },
    });
    const calls = { name: 'calls', era: 'modern', steps: [call('Oslo', 'success'), call('Paris', 'refusal')] };
    const cases = [scratch({ 'calls.json': JSON.stringify(calls) })];
    const evidence = await run(url, { headers: { Authorization: `Bearer ${token}` }, cases, only: ['calls'] });
    expect(outcomes(evidence).calls).toBe('passed');
  });
});

describe.concurrent('transcripts', () => {
  test('check judges the recorded ones', async () => {
    const evidence = await check([stored('recorded')]);
    expect(evidence.verdict).toBe('pass');
    expect(evidence.cases.map(({ name }) => name)).toEqual(evidenceOf('check').cases.map(({ name }) => name));
    expect(evidence.exchanges).toHaveLength(7);
  });

  test('run replays the live cases and a recorded one', async () => {
    const evidence = await run(GOOD, { cases: [stored('cases'), stored('recorded/modern.yaml')], onlyCases: true });
    const recorded = /^name: (.+)/m.exec(read(STORED, 'recorded/modern.yaml'))[1];
    expect(outcomes(evidence)).toMatchObject({
      'forecast-needs-a-city': 'passed',
      'first-tool-is-called': 'passed',
      [recorded]: 'passed',
    });
  });

  test('client plays the scenarios to a probe that follows the contract', async () => {
    const args = ['client', '--cases', 'scenarios', '--only-cases', '--', process.execPath, here('probe.js')];
    const { code, stdout, evidence } = await runCli(args, { cwd: STORED });
    expect(code, stdout).toBe(0);
    expect(outcomes(evidence)).toEqual({ forecast: 'passed', refused: 'passed' });
  });
});
