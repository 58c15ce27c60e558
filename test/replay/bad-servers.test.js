// Each ends in a named outcome, with evidence that verifies, within a 512 MB heap.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { mutantHandler } from '../support/mutant.js';

async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

async function against(listener, ...flags) {
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const run = await runCli(['run', await serve(listener), '--format', 'html,junit', ...flags], { env });
  expect(run.stderr).toBe('');
  expect(run.evidence.results.filter(({ outcome }) => outcome === 'harness-error')).toEqual([]);
  expect((await runCli(['verify', join(run.out, 'evidence.json')], { env })).code).toBe(0);
  const broken = run.evidence.findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule);
  return { code: run.code, ...run.evidence, broken: [...new Set(broken)] };
}

/** A correct server, except for what it does with requests of one method. */
function except(method, misbehave) {
  const correct = mutantHandler();
  return (request, response) =>
    (method === '*' || request.headers['mcp-method'] === method ? misbehave : correct)(request, response);
}

const endless = (type, chunk) => (_, response) => {
  response.writeHead(200, { 'content-type': type });
  const pour = () => {
    while (!response.destroyed && response.write(chunk));
  };
  response.on('drain', pour);
  pour();
};

const whoami = (descriptor, result) =>
  mutantHandler({
    results: {
      'tools/list': ({ tools }) => Object.assign(tools.find(({ name }) => name === 'whoami') ?? {}, descriptor),
      'tools/call': (served, { tool }) => tool === 'whoami' && Object.assign(served, result),
    },
  });

test('silence from the start', async () => {
  expect(await against(() => {}, '--timeout', '300')).toMatchObject({
    code: 3,
    broken: [],
    exchanges: [{ end: 'timeout' }],
  });
});

test('a server that stops answering ends the run early', async () => {
  const correct = mutantHandler();
  let served = 0;
  const run = await against((request, response) => served++ < 40 && correct(request, response), '--timeout', '2000');
  expect(run).toMatchObject({ code: 3, broken: [], incomplete: expect.stringMatching(/stopped answering/) });
  expect(run.exchanges.length).toBeLessThan(80);
});

test.each([
  [500, { code: 1, broken: ['rpc.request-answered'] }],
  [502, { code: 3, broken: [] }],
])('a server that comes to answer every request with %i is no fault of each case', async (status, outcome) => {
  const correct = mutantHandler();
  let served = 0;
  const run = await against((request, response) =>
    served++ < 100 ? correct(request, response) : response.writeHead(status).end(),
  );
  expect(run).toMatchObject({ ...outcome, incomplete: expect.stringContaining(`now gets HTTP ${status}`) });
  expect(run.exchanges.length).toBeLessThan(200);
});

test('a 502 that does not repeat is no fault, and one that does is', async () => {
  const correct = mutantHandler();
  let failures = 0;
  const twice = (request, response) => (failures++ < 2 ? response.writeHead(502).end() : correct(request, response));
  expect(await against(except('prompts/list', twice))).toMatchObject({ code: 0, broken: [] });
  const always = await against(except('prompts/list', (_, response) => response.writeHead(502).end()));
  expect(always).toMatchObject({ code: 1, broken: expect.arrayContaining(['prompts.list-answered']) });
});

test('a reset in place of a reply', async () => {
  const run = await against(except('prompts/list', ({ socket }) => socket.destroy()));
  expect(run.code).toBe(1);
  expect(run.broken).toContain('rpc.request-answered');
});

test('a stream that closes without its response', async () => {
  const closing = (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(': bye\n\n');
  const run = await against(except('prompts/get', closing));
  expect(run).toMatchObject({ code: 1, broken: ['rpc.request-answered'] });
});

const NOTICE = 'data: {"jsonrpc":"2.0","method":"notifications/x"}\n\n';
test.each([
  ['body', 'tools/list', endless('application/json', 'x'.repeat(2 ** 16))],
  ['body on every call', 'tools/call', endless('application/json', 'x'.repeat(2 ** 16))],
  ['stream of events', 'tools/call', endless('text/event-stream', NOTICE.repeat(100))],
  ['stream of comments', '*', endless('text/event-stream', ': more\n'.repeat(10_000))],
])('an endless %s', async (_, method, listener) => {
  const run = await against(except(method, listener));
  expect(run).toMatchObject({ code: 3, broken: [] });
  expect(run.exchanges.map(({ end }) => end)).toContain('limit');
});

test.each([
  ['never end', ({ id }) => `after-${id}`],
  ['go round', () => 'again'],
])('pages that %s', async (_, cursorOf) => {
  const before = (call) => call.method === 'prompts/list' && delete call.params.cursor;
  const results = { 'prompts/list': (result, call) => Object.assign(result, { nextCursor: cursorOf(call) }) };
  expect(await against(mutantHandler({ before, results }))).toMatchObject({ code: 1, broken: ['page.listing-ends'] });
});

test.each(['server/discover', 'tools/list', 'tools/call', 'prompts/get'])(
  'a result of %s that nests 20,000 deep',
  async (method) => {
    const deep = `"deep":${'{"properties":'.repeat(20_000)}1${'}'.repeat(20_000)},`;
    const deepen = (message) => JSON.stringify(message).replace(/"(inputSchema|capabilities|result)":\{/g, `$&${deep}`);
    const run = await against(
      mutantHandler({
        emit: (message, call) => (call.method === method && message.result ? [deepen(message)] : undefined),
      }),
    );
    expect(run).toMatchObject({ code: 3, broken: [], reason: expect.stringMatching(/nests deeper|limit/) });
  },
);

test('bytes that are not UTF-8', async () => {
  const emit = (message, { method }) =>
    method === 'prompts/list' && message.result
      ? [Buffer.from(JSON.stringify({ ...message, x: '\xff' }), 'latin1')]
      : undefined;
  expect(await against(mutantHandler({ emit }))).toMatchObject({ code: 1, broken: ['rpc.utf8'] });
});

test('a regex bomb', async () => {
  const bomb = { type: 'string', pattern: '^(a+)+$', default: `${'a'.repeat(60)}!` };
  const run = await against(
    whoami(
      { inputSchema: { type: 'object', properties: { a: bomb } }, outputSchema: bomb },
      { structuredContent: bomb.default },
    ),
  );
  expect(run).toMatchObject({
    code: 0,
    findings: expect.arrayContaining([expect.objectContaining({ rule: 'schema.judgeable' })]),
  });
});

test('an external $ref, an icon and a redirect lead nowhere', async () => {
  let visits = 0;
  const elsewhere = await serve((_, response) => response.end(`{"visit":${++visits}}`));
  const run = await against(
    whoami({ outputSchema: { $ref: elsewhere }, icons: [{ src: elsewhere }] }, { structuredContent: 1 }),
  );
  expect(run).toMatchObject({
    code: 0,
    findings: expect.arrayContaining([expect.objectContaining({ rule: 'schema.judgeable' })]),
  });
  expect((await against((_, response) => response.writeHead(307, { location: elsewhere }).end())).code).toBe(3);
  expect(visits).toBe(0);
});

test('a 429 that lasts is no violation', async () => {
  const run = await against(
    except('tools/call', (_, response) => response.writeHead(429, { 'retry-after': '3600' }).end()),
  );
  expect(run).toMatchObject({ code: 3, broken: [], reason: expect.stringMatching(/limits our requests/) });
});
