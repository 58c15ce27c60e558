import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ask, folder, listen, open, rpc } from './support.js';

const opened = (files, name, more, options) =>
  open({ kind: 'path', file: join(folder(files), name), ...more }, options);
const listens = (path) => `require('http').createServer((request, response) => {
  if (request.url === '${path}') response.end('{"jsonrpc":"2.0","id":1,"result":{}}');
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1');`;

test("finds a program's own port, and leaves alone the one in PORT that is someone else's", async () => {
  let asked = 0;
  const PORT = String(await listen(createServer((_, response) => response.end(`"jsonrpc" ${++asked}`))));
  const { target } = await opened({ 'a.cjs': listens('/') }, 'a.cjs', { env: { PORT } });
  expect(target).toMatchObject({ kind: 'http', url: expect.not.stringContaining(`:${PORT}/`) });
  expect(asked).toBe(0);
});

test('takes a program that answers on stdio for that, though it also has a port', async () => {
  const answers = `process.stdin.on('data', () => console.log('{"jsonrpc":"2.0","id":1,"result":{}}'));`;
  expect((await opened({ 'a.cjs': listens('/health') + answers }, 'a.cjs')).kind).toBe('stdio');
});

test.each([
  [{ 'a.cjs': 'throw new Error("no KEY")' }, /code 1.*no KEY.*under env.*--stdio -- node .+a.cjs <arguments>$/s],
  [{ 'a.cjs': 'require("mcp-conform-absent")' }, /Install its dependencies first/],
  [{ 'a.cjs': 'exports.a = require("mcp-conform-absent")' }, /Install its dependencies first/],
  [{ 'a.cjs': 'exports.a = process.exit(1)' }, /could not be loaded.*under env/s],
  [{ 'a.cjs': 'require("./dist/index.js")' }, /Build it first/],
  [{ 'a.cjs': 'throw new Error("listen EADDRINUSE")' }, /Its port is taken/],
  [{ 'a.cjs': 'console.log("done")' }, /code 0 without serving.*--stdio -- <command>/s],
])('says what it tried, and what to give, for %j', async (files, message) => {
  await expect(opened(files, 'a.cjs')).rejects.toThrow(message);
});

test('names --start-timeout for a program that does not get ready', async () => {
  const files = { 'a.cjs': 'setTimeout(() => {}, 60_000)' };
  await expect(opened(files, 'a.cjs', {}, { startTimeoutMs: 50 })).rejects.toThrow(
    /--start-timeout gives it longer\.$/,
  );
});

test('serves in-process a handler that is exported by name', async () => {
  const files = { 'a.mjs': 'export const handler = { fetch: () => new Response() };' };
  expect((await opened(files, 'a.mjs')).kind).toBe('in-process');
});

test.each([
  'export const name = 1; await new Promise(() => {});',
  'export default async function main() {}',
  'export default function createServer({ config }) { return config.name; }',
])('starts a program whose export is no handler: %s', async (rest) => {
  const source = `import http from 'node:http'; const require = () => http; ${listens('/mcp')} ${rest}`;
  expect((await opened({ 'a.mjs': source }, 'a.mjs')).kind).toBe('http');
});

test("names a server file in a Python project's package", async () => {
  const files = { 'src/notes/__init__.py': '', 'src/notes/app.py': 'from mcp.server import MCPServer\nMCPServer("a")' };
  await expect(opened(files, '')).rejects.toThrow(/mcp-conform run \S+src\/notes\/app.py$/);
});

test("names a folder's host config, and starts nothing in it", async () => {
  await expect(opened({ '.mcp.json': '{}' }, '')).rejects.toThrow(/mcp-conform run \S+\.mcp\.json/);
});

test('names the sources of a package that is not built', async () => {
  const files = { 'package.json': '{"main":"index.js","bin":{"a":"build/index.js"}}', 'src/index.ts': '' };
  await expect(opened(files, '')).rejects.toThrow(/Is it built\? .*mcp-conform run \S+src\/index.ts/);
});

test('waits for the clean-up of a whole group, also of a server whose output is redirected', async () => {
  const cwd = folder({
    'a.cjs': `process.on('SIGTERM', () => setTimeout(() => process.exit(require('fs').writeFileSync('clean', '')), 1_200));
      setTimeout(() => {}, 60_000);
      require('fs').writeFileSync('ready', '');`,
  });
  const script = `"${process.execPath}" a.cjs >/dev/null 2>&1 &
    until [ -e ready ]; do sleep 0.05; done; echo '{"jsonrpc":"2.0","id":1,"result":{}}'; wait`;
  const transport = await open({ kind: 'stdio', command: ['sh', '-c', script], cwd, stopMs: 60_000 });
  await ask(transport, rpc('ping'));
  await transport.close();
  expect(existsSync(join(cwd, 'clean'))).toBe(true);
});
