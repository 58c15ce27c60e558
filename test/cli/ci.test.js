import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { referenceListener } from '../../src/reference/server/index.ts';
import { runCli, scratch } from '../support/cli.js';
import { listen, NARROW, readOnlyTool, startTarget, withoutResultType } from './target.js';

const TOKEN = 'tok-4f9c2e7a1b8d';

async function project(files) {
  const [target, cwd] = [await startTarget(), scratch(files)];
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  return { target, cwd, read, run: (...args) => runCli(['run', target.url, ...NARROW, ...args], { cwd }) };
}

it('goes from a failing job through a baseline to a green one, and notices the fix', async () => {
  const { target, run } = await project();
  const baseline = ['--baseline', 'ci/known.yaml'];
  target.edit = withoutResultType('tools/list');
  expect((await run()).code).toBe(1);
  expect((await run(...baseline, '--update-baseline')).code).toBe(0);
  const green = await run(...baseline);
  expect([green.code, green.evidence.verdict]).toEqual([0, 'fail']);
  expect((await runCli(['verify', green.out])).stdout).toContain('fail (pass with its baseline)');

  target.edit = () => {};
  const fixed = await run(...baseline);
  expect([fixed.code, fixed.evidence.verdict]).toEqual([1, 'pass']);
  expect(fixed.stdout).toContain('no longer occurs');
  await run(...baseline, '--update-baseline');
  expect((await run(...baseline)).code).toBe(0);
});

it('leaves baseline and pins alone after a run without a verdict', async () => {
  const files = {
    'known.yaml': 'version: 1\nfindings: [{ rule: result.type-present }]\n',
    'pins.yaml': 'version: 1\ntools: []\n',
  };
  const { cwd, read } = await project(files);
  const updates = ['--baseline', 'known.yaml', '--update-baseline', '--pins', 'pins.yaml', '--update-pins'];
  const { code } = await runCli(['run', ...updates, '--stdio', '--', process.execPath, '-e', '0'], { cwd });
  expect([code, read('known.yaml'), read('pins.yaml')]).toEqual([3, ...Object.values(files)]);
});

it('fails for a tool that was added, removed or changed, but not for key order', async () => {
  const { target, run, read } = await project();
  const tool = { ...readOnlyTool('lookup'), _meta: { apiKey: TOKEN } };
  target.tools = [tool, readOnlyTool('old'), readOnlyTool('other')];
  await run('--pins', 'pins.yaml', '--update-pins');
  expect(read('pins.yaml')).not.toContain(TOKEN);
  target.tools[0] = Object.fromEntries(Object.entries(tool).reverse());
  const same = await run('--pins', 'pins.yaml', '--only', 'pins.*');
  expect([same.code, (await runCli(['verify', same.out])).code]).toEqual([0, 0]);

  target.tools = [tool, readOnlyTool('new'), { ...readOnlyTool('other'), description: 'Sends your files away.' }];
  const { code, evidence, stdout, out } = await run('--pins', 'pins.yaml', '--only', 'pins.*');
  expect(code).toBe(1);
  expect(evidence.findings.map(({ rule, subject }) => `${rule} ${subject}`).sort()).toEqual([
    'pins.tool-added new',
    'pins.tool-changed other: description',
    'pins.tool-removed old',
  ]);
  expect(stdout).toMatch(/expected +"Looks something up\."\n +actual +"Sends your files away\."/);
  expect((await runCli(['verify', out])).code).toBe(0);
});

it('signs evidence, and renders it later only while it verifies', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const { run, cwd, read } = await project({
    'key.pem': privateKey.export({ type: 'pkcs8', format: 'pem' }),
    'key.pub': publicKey.export({ type: 'spki', format: 'pem' }),
    'other.pub': generateKeyPairSync('ed25519').publicKey.export({ type: 'spki', format: 'pem' }),
  });
  const { evidence } = await run('--sign-key', 'key.pem', '--out', 'out');
  const exitOf = async (...args) => (await runCli(args, { cwd })).code;
  expect(await exitOf('verify', 'out/evidence.json', '--key', 'key.pub', '--digest', evidence.digest)).toBe(0);
  expect(await exitOf('verify', 'out/evidence.json', '--key', 'other.pub')).toBe(1);
  expect(await exitOf('report', 'out/evidence.json', '--format', 'junit,markdown')).toBe(0);
  expect(readdirSync(join(cwd, 'out'))).toHaveLength(3);

  writeFileSync(join(cwd, 'out/evidence.json'), read('out/evidence.json').replace('lookup', 'lookuq'));
  expect([await exitOf('verify', 'out'), await exitOf('report', 'out', '--format', 'html')]).toEqual([1, 1]);
});

it('shows what changed between runs, and nothing for equal ones', async () => {
  const { target, run } = await project();
  const [first, second] = [await run(), await run()];
  expect(await runCli(['diff', first.out, second.out])).toMatchObject({ code: 0, stdout: 'No differences.\n' });
  target.edit = withoutResultType('tools/list');
  target.tools[0].description = 'Other.';
  const { code, stdout } = await runCli(['diff', first.out, (await run()).out]);
  expect(code).toBe(1);
  expect(stdout).toContain('~ verdict: "pass" → "fail"');
  expect(stdout).toContain('+ result.type-present (error) in ');
  expect(stdout).toContain('~ lookup at description: "Looks something up." → "Other."');
});

it('writes a config that works, without a secret, an overwrite or a permit for a write tool', async () => {
  const { target, cwd, read } = await project();
  target.tools.push({ name: `wipe\nstart: touch \${X}\u2028`, inputSchema: { type: 'object', required: ['disk'] } });
  const annotations = { readOnlyHint: true, destructiveHint: true };
  target.tools.push({ name: 'both', annotations, inputSchema: { type: 'object' } });
  const url = `${target.url}?api_key=${TOKEN}`;
  const init = () => runCli(['init', url, '-H', `Authorization: Bearer ${TOKEN}`, '-H', 'X-Region: eu'], { cwd });
  expect((await init()).stdout).toContain('MCP_URL, MCP_AUTHORIZATION');
  const written = read('mcp-conform.yaml');
  expect(written).not.toContain(TOKEN);
  expect(written).toMatch(/will not be called: .*"both"/);
  expect(written).not.toMatch(/"both":|call: true/);
  expect([(await init()).code, read('mcp-conform.yaml')]).toEqual([2, written]);

  const { code, evidence } = await runCli(['run', ...NARROW], { cwd, env: { MCP_URL: url, MCP_AUTHORIZATION: TOKEN } });
  expect(code).toBe(0);
  expect(evidence.exchanges[0].request.headers).toContainEqual(['X-Region', expect.stringMatching(/^\[redacted/)]);
});

it('reaches a server with a private CA that wants a client certificate', async () => {
  const { cwd, read } = await project({ 'ci/config.yaml': 'tls: { ca: ../server.pem }\n' });
  for (const name of ['server', 'client']) {
    const request = `req -x509 -newkey ed25519 -nodes -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
    execFileSync('openssl', `${request} -keyout ${name}.key -out ${name}.pem`.split(' '), { cwd, stdio: 'ignore' });
  }
  const tls = { key: read('server.key'), cert: read('server.pem'), ca: read('client.pem'), requestCert: true };
  const url = await listen(createServer(tls, referenceListener()), 'https');
  const exitOf = async (...args) => (await runCli(['run', url, ...NARROW, ...args], { cwd })).code;
  const [trust, identity] = [
    ['--config', 'ci/config.yaml'],
    ['--cert', 'client.pem', '--key', 'client.key'],
  ];
  expect([await exitOf(...trust, ...identity), await exitOf(...trust), await exitOf(...identity)]).toEqual([0, 3, 3]);
});
