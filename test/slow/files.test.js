import { generateKeyPairSync } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { checkingKey, signingKey } from '../../src/jobs/release/rollback/keys.ts';
import { writeRun } from '../../src/yaml/output.ts';
import { yamlText } from '../../src/yaml/write.ts';
import { listing } from '../evidence/recordings.js';
import { runCli, scratch } from '../support/cli.js';

/** A transcript that lists this many tools, each with a faulty schema. */
function transcript(count, name = 'tools') {
  const tools = Array.from({ length: count }, (_, index) => ({
    name: `t${index}`,
    description: 'A tool.',
    inputSchema: { type: 'string' },
  }));
  const { request, response } = listing(tools);
  return yamlText({
    name,
    era: 'modern',
    headers: Object.fromEntries(request.headers),
    request: JSON.parse(request.body),
    responseStatus: 200,
    responseBody: JSON.parse(response.body),
  });
}

const UPDATE = ['--baseline', 'known.yaml', '--update-baseline'];
const textOf = (...path) => readFileSync(join(...path), 'utf8');

/** The environment of a command whose `fs` is first patched by this code. */
function patched(code) {
  const text = `import fs from 'node:fs'; import { syncBuiltinESMExports } from 'node:module'; ${code}; syncBuiltinESMExports();`;
  return { NODE_OPTIONS: `--import ${pathToFileURL(join(scratch({ 'patch.mjs': text }), 'patch.mjs'))}` };
}

describe.concurrent('a baseline', () => {
  test('that knows 30 faulty tools fails for a 31st', async () => {
    const cwd = scratch({ 'a.yaml': transcript(30), 'b.yaml': transcript(31) });
    expect((await runCli(['check', 'a.yaml', ...UPDATE], { cwd })).code).toBe(0);
    expect((await runCli(['check', 'b.yaml', '--baseline', 'known.yaml'], { cwd })).code).toBe(1);
  });

  test('keeps what fewer files leave unjudged, and all that people wrote', async () => {
    const other = '  # Not today\r\n  - { rule: tools.input-schema-object, case: other, reason: *why }\r\n';
    const cwd = scratch({ 'a.yaml': transcript(1), 'clean.yaml': transcript(2).replaceAll('string', 'object') });
    const { rule } = (await runCli(['check', 'a.yaml'], { cwd })).evidence.findings.find(
      ({ severity }) => severity === 'error',
    );
    const mended = `  # Mended\r\n  - rule: ${rule}\r\n    case: tools\r\n    subject: t0\r\n    reason: &why soon\r\n`;
    const file = (entries) => `\ufeffversion: 1\r\nfindings:\r\n${entries}---\r\n`;
    writeFileSync(join(cwd, 'known.yaml'), file(mended + other));
    const { code, stdout } = await runCli(['check', 'clean.yaml', ...UPDATE], { cwd });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/Dropped.* · tools · t0\n +Kept.* · other\n/)]);
    expect(textOf(cwd, 'known.yaml')).toBe(file(other.replace('*why', '&why soon')));
  });

  test('is the old file or the new one, at whichever step of the update the process is killed', async () => {
    const old = '# ours\nversion: 1\nfindings: []\n';
    const outcomes = [];
    for (let step = 1, signal = 'SIGKILL'; signal; step++) {
      const cwd = scratch({ 'a.yaml': transcript(2), 'known.yaml': old });
      const env = patched(`let left = ${step}, started = false;
        for (const name of ['openSync', 'writeSync', 'writeFileSync', 'fsyncSync', 'chmodSync', 'renameSync', 'rmSync']) {
          const real = fs[name];
          fs[name] = (...args) => {
            started ||= /known.yaml.*tmp/.test(args[0]);
            if (started && --left === 0) process.kill(process.pid, 'SIGKILL');
            if (started && name === 'rmSync') left = -1;
            return real(...args);
          };
        }`);
      ({ signal } = await runCli(['check', 'a.yaml', ...UPDATE], { cwd, env }));
      outcomes.push(textOf(cwd, 'known.yaml'));
    }
    expect([...new Set(outcomes)]).toEqual([old, outcomes.at(-1)]);
    expect(outcomes.at(-2)).toContain('subject: t1');
  }, 120_000);

  test('is not updated by a run that was interrupted', async () => {
    const cwd = scratch({ 'a.yaml': transcript(2) });
    const env = patched(`const real = fs.readFileSync;
      fs.readFileSync = (...args) => (args[0] === 'a.yaml' && process.kill(process.pid, 'SIGTERM'), real(...args))`);
    expect((await runCli(['check', 'a.yaml', ...UPDATE], { cwd, env })).code).toBe(3);
    expect(readdirSync(cwd)).toEqual(['a.yaml']);
  });
});

test('Ctrl-C stops the reading of a file', async () => {
  const env = patched(`const real = fs.readFileSync;
    fs.readFileSync = (...args) => {
      if (args[0] === 'a.yaml') for (process.kill(process.pid, 'SIGINT'); ; );
      return real(...args);
    }`);
  const { code, stderr } = await runCli(['check', 'a.yaml'], { cwd: scratch({ 'a.yaml': transcript(0) }), env });
  expect([code, stderr]).toEqual([3, 'mcp-conform: interrupted while reading a.yaml\n']);
});

describe.concurrent('output', () => {
  test.each([
    ['package.json', '{ "name": "mine" }', ['--pins', 'package.json', '--update-pins'], /changes only a pins file/],
    ['docs/report.md', '# Mine', ['--out', 'docs', '--format', 'markdown'], /not written by mcp-conform/],
    ['docs/evidence.json', '{}', ['--out', 'docs'], /not written by mcp-conform/],
  ])("does not replace the user's %s, and the target is never started", async (name, text, flags, message) => {
    const cwd = scratch({ [name]: text });
    const { code, stderr } = await runCli(['run', ...flags, '--stdio', '--', 'touch', 'started'], { cwd });
    expect([code, textOf(cwd, name), readdirSync(cwd).length]).toEqual([2, text, 1]);
    expect(stderr).toMatch(message);
  });

  test("leaves a used folder with one run's files, which the next check passes over", async () => {
    const cwd = scratch({ 'a.yaml': transcript(0), 'out/notes.txt': 'mine' });
    await runCli(['check', '.', '--out', 'out', '--format', 'html,junit,sarif,markdown'], { cwd });
    expect(readdirSync(join(cwd, 'out'))).toHaveLength(6);
    expect((await runCli(['check', '.', '--out', 'out'], { cwd })).code).toBe(0);
    expect(readdirSync(join(cwd, 'out'))).toEqual(['evidence.json', 'notes.txt']);
  });

  test("removes a job's files of the run before, unless they were edited or are read", async () => {
    const out = scratch();
    await writeRun(out, { files: {}, added: { 'cases/a.yaml': 'a', 'cases/b.yaml': 'b', 'cases/c.yaml': 'c' } });
    writeFileSync(join(out, 'cases/b.yaml'), 'edited');
    const taken = await writeRun(out, {
      files: {},
      added: { 'cases/b.yaml': 'b' },
      inputs: [join(out, 'cases/c.yaml')],
    });
    expect([readdirSync(join(out, 'cases')), taken]).toEqual([['b.yaml', 'c.yaml'], [join(out, 'cases/b.yaml')]]);
    expect(textOf(out, 'cases/b.yaml')).toBe('edited');
  });

  test('waits for a run that is writing the folder, and not for one that was killed', async () => {
    const out = scratch();
    const lock = join(out, '.mcp-conform-lock');
    mkdirSync(lock);
    const waiting = writeRun(out, { files: { 'evidence.json': 'second' } });
    await sleep(50);
    writeFileSync(join(out, 'junit.xml'), '<testsuites name="mcp-conform">');
    expect(existsSync(join(out, 'evidence.json'))).toBe(false);
    utimesSync(lock, 0, 0);
    await waiting;
    expect([readdirSync(out), textOf(out, 'evidence.json')]).toEqual([['evidence.json'], 'second']);
  });

  test('holds its lock while it writes', async () => {
    const out = scratch();
    function* evidence() {
      yield String(existsSync(join(out, '.mcp-conform-lock')));
    }
    await writeRun(out, { files: { 'evidence.json': evidence() } });
    expect(textOf(out, 'evidence.json')).toBe('true');
  });

  test.skipIf(!existsSync('/dev/full'))('gives no verdict on a full disk, and leaves no part of a run', async () => {
    const env = patched(`const real = fs.openSync;
      fs.openSync = (path, ...rest) => real(/evidence.json.*tmp/.test(path) ? '/dev/full' : path, ...rest)`);
    const cwd = scratch({ 'a.yaml': transcript(0) });
    const { code, stdout, stderr, out } = await runCli(['check', 'a.yaml', '--format', 'junit'], { cwd, env });
    expect([code, stdout, readdirSync(out)]).toEqual([3, '', []]);
    expect(stderr).toMatch(/evidence.json: cannot be written: the disk is full/);
  });
});

test('verify does not call a file that it cannot decode tampered', async () => {
  const cwd = scratch({ 'evidence.json': Buffer.from('\ufeff{}', 'utf16le') });
  expect(await runCli(['verify', '.'], { cwd })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/not UTF-8/),
  });
});

describe('a key', () => {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const forms = ['pem', 'der'].flatMap((format) => [
    publicKey.export({ type: 'spki', format }),
    privateKey.export({ type: 'pkcs8', format }),
  ]);

  test('in Base64 or hex is never taken for an HMAC secret', () => {
    for (const text of forms.flatMap((form) =>
      ['base64', 'hex'].map((encoding) => Buffer.from(form).toString(encoding)),
    )) {
      expect(() => signingKey(text)).toThrow(/wrapped in Base64 or hex; give the PEM text itself/);
      expect(() => checkingKey(text, 'hmac-sha256')).toThrow(/must not be a public or private key/);
    }
    expect(signingKey('0123456789abcdef'.repeat(4)).type).toBe('secret');
  });

  test('that is encrypted is called so', () => {
    const pem = privateKey.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'open' });
    expect(() => signingKey(pem)).toThrow(/the key is encrypted/);
  });
});
