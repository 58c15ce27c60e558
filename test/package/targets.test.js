import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, inject, it, vi } from 'vitest';
import { ROOT } from '../support/cli.js';
import { LISTENS, PROJECTS, STDIO } from './projects.js';
import { bash, succeeding } from './shell.js';

const installed = join(inject('home'), 'targets');
const BIN = join(installed, 'node_modules/.bin/mcp-conform');
const KEY = 'k-7f3a9c1e55';

beforeAll(async () => {
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const sdks = ['server', 'node', 'sdk'].map((name) => `@modelcontextprotocol/${name}`);
  const dependencies = Object.fromEntries([...sdks, 'zod'].map((name) => [name, devDependencies[name]]));
  mkdirSync(installed);
  writeFileSync(join(installed, 'package.json'), JSON.stringify({ type: 'module', dependencies }));
  await succeeding('npm install --save-dev ../mcp-conform-*.tgz', installed);
});

function project(name, files) {
  const folder = join(installed, name.replace(/\W/g, '-'));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  symlinkSync(join(ROOT, '.cache/interop/mcp'), join(folder, '.venv'));
  return folder;
}

/** The ids of the processes that work in a folder. */
const processesIn = (folder) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`);
    } catch {
      return false;
    }
  });

it.each(PROJECTS)('gives a verdict on %s, and leaves nothing behind', async (name, files, args, transport, era) => {
  const folder = project(name, files);
  const TMPDIR = join(folder, 'tmp');
  mkdirSync(TMPDIR);
  const { code, output } = await bash(`"${BIN}" run ${args} --out out`, folder, { KEY, TMPDIR });
  // The SDKs' defaults break some rules, such as that on Origin, so the verdict may be either.
  expect([0, 1], output).toContain(code);
  expect(output).toContain('Tools: 1 of 1 gave a real result');
  const stored = readFileSync(join(folder, 'out/evidence.json'), 'utf8');
  expect(JSON.parse(stored)).toMatchObject({
    target: { transport },
    era: { chosen: era },
    notes: expect.arrayContaining([expect.stringContaining('was taken to be')]),
  });
  expect(stored + output).not.toContain(KEY);
  expect(processesIn(folder)).toEqual([]);
  expect(readdirSync(TMPDIR).filter((file) => file !== 'node-compile-cache')).toEqual([]);
  expect(existsSync(join(folder, 'started'))).toBe(false);
  expect(await succeeding(`"${BIN}" verify out/evidence.json`, folder)).toMatch(/^VERIFIED/m);
});

it('resolves a target in the same way for init, fuzz and the library', async () => {
  const library = "import { run } from 'mcp-conform';\nconsole.log((await run('server.js')).target.transport);";
  const folder = project('other commands', { 'server.js': LISTENS, 'library.js': library });
  expect(await succeeding('node library.js', folder)).toBe('http\n');
  expect(await succeeding(`"${BIN}" fuzz server.js --time 5`, folder)).toContain('Tools: 1 of 1');
  expect(await succeeding(`"${BIN}" init server.js && "${BIN}" run --only golden-call-tools`, folder)).toMatch(
    /^PASS/m,
  );
  expect(processesIn(folder)).toEqual([]);
});

/** The server ignores SIGTERM, and has a child that does too. Once `stall()` is called, it never goes on. */
const STUBBORN = `import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
process.on('SIGTERM', () => {});
spawn('sh', ['-c', 'trap "" TERM; sleep 200'], { stdio: 'ignore' });
const stall = () => new Promise(() => writeFileSync('stalled', ''));
`;
const stallsInItsTool = (source) => STUBBORN + source.replace('() => ({', 'async () => (await stall(), {');

it.each([
  ['is starting', `${STUBBORN}await stall();`, 'server.js'],
  ['serves stdio', stallsInItsTool(STDIO), 'server.js'],
  ['listens, under a start script', stallsInItsTool(LISTENS), '.'],
])('leaves no process after Ctrl-C while a stubborn server %s', async (name, source, target) => {
  const folder = project(name, {
    'server.js': source,
    'package.json': '{ "type": "module", "scripts": { "start": "node server.js" } }',
  });
  const command = spawn(BIN, ['run', target], { cwd: folder, stdio: 'ignore', detached: true });
  const exit = once(command, 'exit');
  await vi.waitFor(() => readFileSync(join(folder, 'stalled')), { timeout: 60_000 });
  expect(processesIn(folder).length).toBeGreaterThan(2);
  // A terminal signals the whole foreground group, to which the server does not belong.
  process.kill(-command.pid, 'SIGINT');
  expect(await exit).toEqual([3, null]);
  await vi.waitFor(() => expect(processesIn(folder)).toEqual([]), { timeout: 5_000 });
});
