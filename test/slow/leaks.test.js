// Plants secrets and customers' records by every route, and searches all that a command writes.
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, describe, expect, test } from 'vitest';
import { verify } from '../../src/jobs/index.ts';
import { leaky, RECORDS } from '../cli/leaky.js';
import { ROOT, runCli, scratch } from '../support/cli.js';
import { startMutant } from '../support/mutant.js';
import { freePort } from '../support/port.js';

const FORMATS = ['--format', 'html,junit,sarif,markdown', '--verbose'];
const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const PEM = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
const SHAPED = { jwt: `${part({ alg: 'HS256' })}.${part({ sub: 'ann' })}.c2lnbmF0dXJlLW9mLWFubg`, pem: PEM };
const GIVEN = { path: 'fc-83b1d07ae2', query: 'q7Zx', header: 'blue-heron', bearer: 'tok-4f9c2e7a1b8d' };
const ENVIRONMENT = {
  STRIPE_KEY: 'made-up-4471',
  SMTP_PASS: 'marmalade',
  AZURE_PAT: 'u7d2kq9x',
  DATABASE_URL: 'postgres://app:pg-9921-x@localhost/app',
  ODDLY_NAMED: 'Zx81kQm4Vt7Lp2Rs9Wd3Yb6N',
  ACME: '5be07c1d9a4f42e8b3d6710fa92c84e1',
  ACME_LOGIN: '7d1c09be-52fa-4c33-a8e0-91b7d4f06c2a',
  STORAGE: 'q8Lm2Vx0/Tr5NcWz71KbYh+Ud3Pf9sGe4JaRo6Xi',
};
const FROM_ENVIRONMENT = [...Object.values(ENVIRONMENT).filter((value) => !value.includes('://')), 'pg-9921-x'];
const SECRETS = [...Object.values(GIVEN), SHAPED.jwt, PEM.split('\n')[1], ...FROM_ENVIRONMENT, 'k=z9'];
const SAID = [...Object.values(GIVEN), ...Object.values(SHAPED), ...FROM_ENVIRONMENT].join(' and ');
const HEADERS = ['-H', `X-Acme: ${GIVEN.header}`, '-H', `Authorization: Bearer ${GIVEN.bearer}`];
const suffix = `/${GIVEN.path}/mcp?id=${GIVEN.query}&k=z9`;

const servers = [];
afterAll(() => {
  for (const server of servers) server.close();
});
async function urlOf(mutation) {
  const server = await startMutant(mutation);
  servers.push(server);
  return server.url.replace('/mcp', suffix);
}

/** The planted values that occur in a command's streams or files. */
function found({ stdout, stderr, out }, planted) {
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = [stdout, stderr, ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))];
  return planted.filter((value) => texts.some((text) => text.includes(value)));
}

async function expectVerifiedInFull({ evidence }) {
  expect(evidence.redactionEffects).toEqual([]);
  expect(await verify(evidence)).toMatchObject({ ok: true, notRederived: [], warning: undefined });
}

async function expectClean(result) {
  expect(result.evidence.exchanges.some(({ request }) => request.body.includes('"customers"'))).toBe(true);
  expect(found(result, [...SECRETS, ...Object.values(RECORDS), '8841_ANN'])).toEqual([]);
  await expectVerifiedInFull(result);
}

describe('nothing that was planted gets out', () => {
  const options = { env: ENVIRONMENT };
  const golden = ['--only', 'golden-*'];

  test('run', async () => {
    const result = await runCli(['run', await urlOf(leaky(SAID)), ...HEADERS, ...FORMATS], options);
    await expectClean(result);
    // The customer's id was taken from one result for another call, whose error stays.
    expect(JSON.stringify(result.evidence.exchanges)).toMatch(/\[redacted-\d+\] is locked/);
  });

  test('--keep-data keeps the records, and still no secret', async () => {
    const args = ['run', await urlOf(leaky(SAID)), '--keep-data', ...golden, ...HEADERS, ...FORMATS];
    const result = await runCli(args, options);
    expect(found(result, Object.values(RECORDS))).toEqual(Object.values(RECORDS));
    expect(found(result, SECRETS)).toEqual([]);
    await expectVerifiedInFull(result);
  });

  test('fuzz', async () => {
    const args = ['fuzz', await urlOf(leaky(SAID)), '--seed', '1', '--time', '2', ...HEADERS, ...FORMATS];
    await expectClean(await runCli([...args, '--out', scratch()], options));
  });

  test('health', async () => {
    const window = ['--samples', '20', '--duration', '1s', '--rate', '100'];
    await expectClean(await runCli(['health', await urlOf(leaky(SAID)), ...window, ...HEADERS, ...FORMATS], options));
  });

  test('proxy, before an upstream', async () => {
    const port = String(await freePort());
    const relay = await startRelay(port);
    const upstream = ['--origin-port', port, '--upstream', await urlOf(leaky(SAID)), '--idle', '0'];
    await expectClean(await runCli(['proxy', relay, ...upstream, ...golden, ...HEADERS, ...FORMATS], options));
  });

  test('a started server that prints its environment', async () => {
    const print = `console.error(Object.values(process.env).join(' '), ${JSON.stringify(SHAPED)}.pem); process.exit(1)`;
    const cwd = scratch({ 'server.cjs': print });
    const result = await runCli(['run', ...FORMATS, '--stdio', '--', 'node', 'server.cjs'], { ...options, cwd });
    expect(result.evidence.targetLog).toContain('postgres://app:[redacted-');
    expect(found(result, SECRETS)).toEqual([]);
  });

  test('the build keeps its name, whichever variable holds it', async () => {
    const build = ['--subject', ENVIRONMENT.ACME, '--only', 'golden-discover'];
    const { evidence } = await runCli(['run', await urlOf(leaky(SAID)), ...build], options);
    expect(evidence.target.subject).toBe(ENVIRONMENT.ACME);
  });

  test('an in-process target that writes straight to stdout', async () => {
    const write = `process.stdout.write(process.env.STRIPE_KEY + '\\n'); writeSync(1, 'direct ${SHAPED.jwt}\\n');`;
    const cwd = scratch({
      'server.mjs': `import { writeSync } from 'node:fs'; ${write} export default () => new Response();`,
    });
    const result = await runCli(['run', 'server.mjs', ...FORMATS], { ...options, cwd });
    expect(result.evidence.targetLog).toMatch(/\[redacted-\d+\]\ndirect \[redacted-\d+\]/);
    expect(found(result, SECRETS)).toEqual([]);
  });

  async function startRelay(originPort) {
    const child = spawn(process.execPath, [join(ROOT, 'bench/relay.js'), originPort]);
    servers.push({ close: () => child.kill() });
    const [line] = await once(createInterface(child.stdout), 'line');
    return /http:\S+/.exec(line)[0];
  }
});

test('health finishes a window of replies that together pass the limit, and still judges each', async () => {
  const cwd = scratch({ 'mcp-conform.yaml': 'limits: { runBytes: 400000 }\nhealth: { tools: [list_colors] }' });
  const watch = async (faultyCall) => {
    let calls = 0;
    const lengthen = (result) => {
      result.content.push({ type: 'text', text: RECORDS.prose.repeat(2000) });
      if (++calls === faultyCall) result.content.push({ type: 'image', mimeType: 'image/png', data: '!' });
    };
    const url = await urlOf({ before: leaky('').before, results: { 'tools/call': lengthen } });
    const result = await runCli(['health', url, '--samples', '40', '--duration', '1s', '--rate', '100'], { cwd });
    expect(found(result, [RECORDS.prose])).toEqual([]);
    await expectVerifiedInFull(result);
    return result.evidence;
  };
  const [sound, faulty] = await Promise.all([watch(), watch(18)]);
  expect(sound).toMatchObject({ verdict: 'pass', derived: { health: { samples: 40, errors: 0 } } });
  expect(faulty.derived.health).toMatchObject({ samples: 40, errors: 1 });
});

test('of a faulty result, only the string that the finding rests on stays', async () => {
  const result = await runCli([
    'run',
    await urlOf(leaky('', { code: 'not-a-code' })),
    '--only',
    'golden-call-*',
    ...FORMATS,
  ]);
  expect(result.evidence.findings.map(({ rule }) => rule)).toContain('tools.structured-conforms');
  expect(found(result, ['not-a-code', ...Object.values(RECORDS)])).toEqual(['not-a-code']);
  await expectVerifiedInFull(result);
});

test('secrets change neither pins nor a baseline, be they common words or part of a description', async () => {
  const url = await urlOf(leaky('', { code: 'not-a-code' }, `Finds customers. Signed in with ${GIVEN.bearer}.`));
  const written = async (env) => {
    const cwd = scratch();
    const files = ['--pins', 'pins.yaml', '--baseline', 'known.yaml', '--only', 'golden-*', ...HEADERS];
    await runCli(['run', url, ...files, '--update-pins', '--update-baseline'], { cwd, env });
    const again = await runCli(['run', url, ...files], { cwd, env });
    expect(again.code).toBe(0);
    await expectVerifiedInFull(again);
    return ['pins.yaml', 'known.yaml'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  };
  const words = { DB_PASSWORD: 'customers', A_PASS: 'golden', B_PASS: 'match', C_PASSWORD: 'list_colors' };
  const [without, among] = await Promise.all([written({}), written(words)]);
  expect(among).toEqual(without);
  expect(without[0]).not.toContain(GIVEN.bearer);
  expect(without[1]).toContain('subject: customers');
});
