import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { BIN, ROOT, runCli, scratch, startCli } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { NARROW, startTarget, withoutResultType } from './target.js';

const TOKEN = 'tok-4f9c2e7a1b8d';
const REFERENCE = pathToFileURL(join(ROOT, 'dist/reference.js'));

describe('the reference server', () => {
  it('passes over HTTP, and its evidence verifies', async () => {
    const server = startCli(['serve', '--port', '0']);
    const [url] = await server.waitFor(/http:\S+/);
    const { code, stdout, stderr, evidence, out } = await runCli(['run', url, '--subject', 'abc123']);
    expect([code, stderr, evidence.verdict, evidence.target.subject]).toEqual([0, '', 'pass', 'abc123']);
    expect(stdout.split('\n').length).toBeLessThan(25);
    expect(stdout).not.toContain('\x1b');
    expect((await runCli(['serve', '--port', new URL(url).port])).stderr).toMatch(/port is in use/);
    expect((await server.stop()).code).toBe(0);

    const verified = await runCli(['verify', out]);
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringMatching(/^VERIFIED {2}[\s\S]*trusted copy/) });
  });

  it('passes over stdio', async () => {
    const { code, evidence } = await runCli(['run', '--stdio', '--', process.execPath, BIN, 'serve', '--stdio']);
    expect([code, evidence.target.transport]).toEqual([0, 'stdio']);
  });

  it('passes in-process, and exits though the target keeps a timer', async () => {
    const cwd = scratch({
      'server.mjs': `export { default } from '${REFERENCE}';\nsetInterval(() => {}, 1000);\nprocess.exitCode = 9;`,
    });
    expect((await runCli(['run', './server.mjs'], { cwd, out: false })).code).toBe(0);
    const [folder] = readdirSync(join(cwd, 'reports'));
    expect(readdirSync(join(cwd, 'reports', folder))).toEqual(['evidence.json']);
  });
});

describe('a started server whose port opens before it is ready', () => {
  async function run(early, times, ...flags) {
    const port = await freePort();
    const cwd = scratch({
      'server.mjs': `import { createServer } from 'node:http';
import serve from '${REFERENCE}';
let seen = 0;
createServer((request, response) => (++seen <= ${times} ? ${early} : serve(request, response))).listen(${port}, '127.0.0.1');`,
    });
    return runCli(['run', `http://127.0.0.1:${port}/mcp`, '--start', 'node server.mjs', ...NARROW, ...flags], { cwd });
  }

  it.each(['request.socket.destroy()', 'response.writeHead(503).end()'])('is waited for: %s', async (early) => {
    const { code, evidence } = await run(early, 3, '--era', 'fallback');
    expect([code, evidence.era.chosen]).toEqual([0, 'modern']);
  });

  it('has no verdict once the time is over', async () => {
    const { code, evidence } = await run('response.writeHead(502).end()', Infinity, '--start-timeout', '3000');
    expect([code, evidence.reason]).toEqual([3, expect.stringContaining('HTTP 502')]);
  });
});

it('prints a curl line that reproduces a failure', async () => {
  const target = await startTarget();
  target.edit = withoutResultType('tools/list');
  const { code, stdout } = await runCli(['run', target.url, ...NARROW]);
  expect(code).toBe(1);
  const reply = await promisify(execFile)('bash', ['-c', /reproduce (.*)/.exec(stdout)[1]], {
    env: { ...process.env, no_proxy: '*' },
  });
  expect(reply.stdout).toMatch(/200 OK[\s\S]*"result":\{"tools"/);
});

it('keeps an echoed token out of every output', async () => {
  const target = await startTarget();
  target.edit = (result, method, { headers }) =>
    method === 'tools/list' &&
    Object.assign(result, { resultType: headers['x-tenant'], nextCursor: [headers.authorization] });
  const args = [
    '-H',
    `Authorization: Bearer ${TOKEN}`,
    '-H',
    `X-Tenant: \${TENANT}`,
    '--verbose',
    '--format',
    'html,junit,sarif,markdown',
  ];
  const { code, stdout, stderr, out } = await runCli(['run', target.url, '--only', 'result.*,page.*', ...args], {
    env: { TENANT: 'acme-77120' },
  });
  const files = readdirSync(out).map((name) => readFileSync(join(out, name), 'utf8'));
  expect([code, files.length]).toEqual([1, 5]);
  expect(stdout).toContain('[redacted-');
  expect([stdout, stderr, ...files].filter((text) => text.includes(TOKEN) || text.includes('acme-77120'))).toEqual([]);
});

it('lets flags beat the config', async () => {
  const { url } = await startTarget();
  const cwd = scratch({
    'mcp-conform.yaml': `target: ${url}\nsubject: configured\nprofile: hardened\nonly: [rpc.*]\n`,
  });
  const { evidence } = await runCli(['run', '--subject', 'flagged', '--only', 'result.type-present'], { cwd });
  expect(evidence).toMatchObject({
    target: { name: url, subject: 'flagged' },
    settings: { profile: 'hardened', only: ['result.type-present'] },
  });
});

describe('no verdict', () => {
  it('is the result for a closed port', async () => {
    const server = startCli(['serve', '--port', '0']);
    const [url] = await server.waitFor(/http:\S+/);
    await server.stop();
    const { code, stdout, evidence } = await runCli(['run', url]);
    expect([code, evidence.verdict]).toEqual([3, 'inconclusive']);
    expect(stdout).toContain('NO VERDICT');
    expect(stdout).not.toMatch(/pass/i);
  });

  it.each(['SIGINT', 'SIGTERM', 'SIGHUP'])('is the result of %s, with incomplete evidence', async (signal) => {
    const target = await startTarget();
    target.edit = (_, method) => method === 'tools/list' && new Promise(() => run.stop(signal));
    const run = startCli(['run', target.url, ...NARROW]);
    const { code, evidence } = await run.done;
    expect([code, evidence.verdict]).toEqual([3, 'inconclusive']);
    expect(evidence.incomplete).toMatch(/interrupted/);
  });

  it('is the result for an in-process target that ends the process', async () => {
    const cwd = scratch({ 'server.mjs': 'export default () => process.exit(0);' });
    expect((await runCli(['run', './server.mjs'], { cwd })).code).toBe(3);
  });
});

describe('a usage error', () => {
  it.each([
    [['--out', 'file/sub'], /cannot be written: a part of the path is a file/],
    [['--timeout', '5s'], /whole number/],
    [['--format', 'pdf'], /html, junit/],
    [['-H', `Bearer ${TOKEN}`], /Name: value/],
    [[`--api-key=${TOKEN}`], /unknown option '--api-key=\[redacted-1\]'/],
    [['--config', 'none.yaml'], /none\.yaml: cannot be read/],
    [['--baseline', 'none.yaml'], /--update-baseline/],
    [['--pins', 'none.yaml'], /--update-pins/],
    [['--sign-key', 'file'], /not an unencrypted private key/],
    [['--only-cases'], /--cases/],
    [['second'], /one target/],
  ])('sends and writes nothing: %j', async (args, message) => {
    const target = await startTarget();
    const cwd = scratch({ file: '' });
    const { code, stderr } = await runCli(['run', target.url, ...args], { cwd, out: false });
    expect([code, target.methods, readdirSync(cwd)]).toEqual([2, [], ['file']]);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(new RegExp(`${TOKEN}|\\n +at `));
  });

  it.each([[[]], [['run']], [['rnu']], [['rules', 'no.such-rule']], [['verify', 'none.json']]])(
    'exits 2: %j',
    async (args) => {
      expect(await runCli(args, { cwd: scratch() })).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringMatching(/\w/),
      });
    },
  );
});

it('shows an example in every help', async () => {
  const { stdout } = await runCli(['--help']);
  const names = [
    ...stdout
      .split('Commands:')[1]
      .split('\n\n')[0]
      .matchAll(/^ {2}(?!help)(\w+)/gm),
  ].map(([, name]) => [name]);
  expect(names).toContainEqual(['run']);
  const lacking = [];
  for (const words of [[], ...names, ['serve', 'server'], ['serve', 'gateway']]) {
    const help = await runCli([...words, '--help'], { out: false });
    if (help.code !== 0 || !/Examples?:\n.*mcp-conform /.test(help.stdout)) lacking.push(words.join(' '));
  }
  expect(lacking).toEqual([]);
});

it('lists and explains rules', async () => {
  expect((await runCli(['rules', 'header'])).stdout).toMatch(/^header\.method-mismatch +error/m);
  expect((await runCli(['rules', 'header.method-mismatch'])).stdout).toMatch(/clause +https:.*\n +fix +\w/);
});

it('is quiet when its reader has gone', async () => {
  const { child, done } = startCli(['rules']);
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: '' });
});

it('uses colour when forced, unless NO_COLOR is set', async () => {
  const { url } = await startTarget();
  const coloured = async (env) => (await runCli(['run', url, ...NARROW], { env })).stdout.includes('\x1b[');
  expect([await coloured({ FORCE_COLOR: '1' }), await coloured({ FORCE_COLOR: '1', NO_COLOR: '1' })]).toEqual([
    true,
    false,
  ]);
});
