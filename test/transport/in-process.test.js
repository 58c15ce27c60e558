import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import express from 'express';
import { expect, test } from 'vitest';
import { TargetError, UsageError } from '../../src/model/errors.ts';
import { MetaKey, MODERN_REVISION } from '../../src/protocol/constants.ts';
import { runCli } from '../support/cli.js';
import { ask, eventually, folder, open, PATIENT, post, rpc, texts } from './support.js';

const handle = (handler, more) => open({ kind: 'in-process', handler, ...more });
const load = (file, options) => open({ kind: 'path', file }, options);
const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const echo = async (request) => new Response(`${new URL(request.url).pathname} ${await request.text()}`);
const listener = (request, response) => {
  response.write(`${request.url} `);
  request.pipe(response);
};
class App {
  #echo = echo;
  fetch(request) {
    return this.#echo(request);
  }
}
const expressApp = express().post('/mcp', express.text({ type: () => true }), (request, response) => {
  request.setTimeout(1000);
  if (request.ip === '127.0.0.1') response.send(`${request.path} ${request.body}`);
  else response.sendStatus(403);
});

test.each([
  ['a fetch handler', echo],
  ['a fetch handler with two parameters', (request, _env) => echo(request)],
  ['one that answers anything', (request, _env) => echo(request).catch(() => new Response('', { status: 500 }))],
  ['an object with fetch', new App()],
  ['a listener', listener],
  ['a wrapped listener', (...args) => listener(...args)],
  ['an Express app', expressApp],
  ['an http.Server', createServer(listener)],
])('serves %s', async (_name, handler) => {
  const connection = (await handle(handler)).connect();
  for (const body of ['one', 'two']) {
    expect(await connection.send(post(body), PATIENT).done).toMatchObject({ response: { body: `/mcp ${body}` } });
  }
});

test('a fetch handler sees the URL and joined duplicates, and may set several cookies', async () => {
  const cookies = [
    ['set-cookie', 'a=1'],
    ['set-cookie', 'b=2'],
  ];
  const handler = (request) => new Response(`${request.url} ${request.headers.get('x')}`, { headers: cookies });
  const { response } = await ask(
    await handle(handler),
    post('', [
      ['X', 'a'],
      ['x', 'b'],
    ]),
  );
  expect(response.body).toBe('http://localhost/mcp a, b');
  expect(response.headers.filter(([name]) => name === 'set-cookie')).toEqual(cookies);
  expect((await ask(await handle(echo, { path: '/rpc' }))).response.body).toBe('/rpc {}');
});

test('a disconnect aborts the request and cancels the stream', async () => {
  const seen = [];
  const transport = await handle((request) => {
    request.signal.addEventListener('abort', () => seen.push('abort'));
    return new Response(new ReadableStream({ cancel: () => void seen.push('cancel') }));
  });
  const call = transport.connect().send(post(), { ...PATIENT, onHead: () => call.stop('cancelled') });
  await eventually(() => expect(seen.toSorted()).toEqual(['abort', 'cancel']));
});

test('an endpoint path that HTTP forbids is sent, and refused by the parser', async () => {
  const trip = await ask(await handle(echo, { path: '/a b' }));
  expect(trip).toMatchObject({ end: 'complete', response: { status: 400 } });
});

const streaming = (pull) => () =>
  new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'text/event-stream' } });

test('a stream that never pauses does not hold up the timeout', async () => {
  const transport = await handle(streaming((controller) => controller.enqueue(Buffer.from(':\n'))));
  expect((await ask(transport, post(), { timeoutMs: 50 })).end).toBe('timeout');
});

test('a listener that writes whenever it may does not hold up the timeout', async () => {
  const transport = await handle((_request, response) => {
    const write = () => response.write(':\n', write);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    write();
  });
  expect((await ask(transport, post(), { timeoutMs: 50 })).end).toBe('timeout');
});

test('a stream that fails is a reset that keeps its events', async () => {
  let fail;
  const transport = await handle(
    streaming((controller) => {
      if (!fail) controller.enqueue(Buffer.from('data: a\n\n'));
      fail = () => controller.error(new Error('broke'));
    }),
  );
  const trip = await ask(transport, post(), { ...PATIENT, onEvent: () => fail() });
  expect([trip.end, texts(trip)]).toEqual(['reset', ['a']]);
  expect(transport.log()).toContain('broke');
});

test.each([
  ['a fetch handler that throws', () => Promise.reject(new Error('broke')), 'broke'],
  ['a listener that throws', (_request, _response) => Promise.reject(new Error('broke')), 'broke'],
  ['no Response', () => 'text', 'did not return a Response'],
])('%s gives a 500 and a log line', async (_name, handler, logged) => {
  const transport = await handle(handler);
  expect((await ask(transport)).response.status).toBe(500);
  expect(transport.log()).toContain(logged);
});

const HANDLER = "() => new Response('loaded')";
const ESM = `export default ${HANDLER};`;
const exportsField = { '.': { types: './a.d.ts', browser: './b.js', import: './lib/a.mjs' } };

test.each([
  ['an ES module', 'a.mjs', { 'a.mjs': ESM }],
  ['CommonJS', 'a.cjs', { 'a.cjs': `module.exports = ${HANDLER};` }],
  ['compiled CommonJS', 'a.cjs', { 'a.cjs': `exports.__esModule = true; exports.default = ${HANDLER};` }],
  ['TypeScript', 'a.ts', { 'a.ts': "export { default } from './b.js';", 'b.ts': `enum A { B }\n${ESM}` }],
  ['exports', '', { 'package.json': JSON.stringify({ main: 'no.js', exports: exportsField }), 'lib/a.mjs': ESM }],
  ['main, after a BOM', '', { 'package.json': '\uFEFF{"main":"lib/a"}', 'lib/a.js': `module.exports = ${HANDLER};` }],
  ['an index file', '', { 'index.ts': ESM }],
])('loads %s', async (_name, path, files) => {
  expect((await ask(await load(join(folder(files), path)))).response.body).toBe('loaded');
});

test.each([
  ['missing', {}, UsageError, /missing does not exist/],
  ['', {}, UsageError, /has no index file/],
  ['', { 'package.json': '{' }, UsageError, /package.json cannot be read/],
  ['', { 'package.json': '{"main":"dist/a.js"}' }, UsageError, /names dist\/a.js .* built/],
  ['', { 'index.mjs': 'export default {};' }, UsageError, /default export of .* is not a fetch handler.*serveStdio/s],
  [
    '',
    { 'index.mjs': 'export {}; console.log("step 1"); throw new Error("no key");' },
    TargetError,
    /no key.*\nstep 1/,
  ],
  ['', { 'index.mjs': 'export {}; process.exit(0);' }, TargetError, /its process exited with code 0/],
])('refuses "%s" in %j', async (path, files, kind, message) => {
  const error = await load(join(folder(files), path)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toMatch(message);
});

test('gives up on a module that never finishes loading', async () => {
  const module = folder({ 'index.mjs': 'export default await new Promise(() => {});' });
  await expect(load(module, { startTimeoutMs: 50 })).rejects.toThrow(/still loading after 50 ms/);
});

test("a module's output and uncaught errors go to the log", async () => {
  const module = folder({
    'index.mjs': `export default async () => {
      console.log('chatter');
      process.stdout.write('direct');
      Promise.reject(new Error('rejected'));
      await new Promise((resolve) => setTimeout(() => { resolve(); throw new Error('thrown'); }));
      return new Response('ok');
    };`,
  });
  const transport = await load(module);
  expect((await ask(transport)).response.body).toBe('ok');
  await transport.close();
  for (const text of ['chatter', 'direct', 'rejected', 'thrown']) expect(transport.log()).toContain(text);
});

test('a module exchanges large bodies, and hears of a disconnect', async () => {
  const module = folder({
    'index.mjs': `export default async (request) => {
      const body = await request.text();
      return new Response(body === '{}' ? new ReadableStream({ cancel: () => console.log('cancelled') }) : body);
    };`,
  });
  const [transport, body] = [await load(module), 'x'.repeat(2 ** 21)];
  expect((await ask(transport, post(body))).response.body === body).toBe(true);
  const call = transport.connect().send(post(), { ...PATIENT, onHead: () => call.stop('cancelled') });
  await eventually(() => expect(transport.log()).toContain('cancelled'));
});

test.each([
  ['exits', 'process.removeAllListeners(); process.reallyExit(0);', 3],
  ['never yields', 'for (;;);', 3],
  ['changes folder and sets an exit code', "process.chdir('..'); process.on('exit', () => process.reallyExit(7));", 0],
])('a module that %s leaves the exit code and the evidence to us', async (_name, statement, code) => {
  const cwd = folder({
    'app/server.mjs': `import server from ${JSON.stringify(inRepository('dist/reference.js'))};
      export default (request, response) => { ${statement} return server(request, response); };`,
  });
  const args = ['run', './server.mjs', '--only', 'golden-discover', '--timeout', '1500', '--out', 'out'];
  expect((await runCli(args, { cwd: join(cwd, 'app'), out: false })).code).toBe(code);
  expect(existsSync(join(cwd, 'app/out/evidence.json'))).toBe(true);
});

test('serves the SDK example from its folder', async () => {
  const _meta = { [MetaKey.version]: MODERN_REVISION, [MetaKey.capabilities]: {} };
  const request = post(rpc('server/discover', 1, { _meta }).body, [
    ['Content-Type', 'application/json'],
    ['Accept', 'application/json, text/event-stream'],
    ['MCP-Protocol-Version', MODERN_REVISION],
    ['Mcp-Method', 'server/discover'],
  ]);
  const { response } = await ask(await load(inRepository('examples/sdk-server')), request);
  expect(JSON.parse(response.body).result.supportedVersions).toContain(MODERN_REVISION);
});
