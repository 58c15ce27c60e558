// Faults of sessions, streams and stdio as they come about with the TypeScript SDK 1.x, each beside its repaired twin.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { serve } from '../replay/bad-servers.js';
import { ROOT } from '../support/cli.js';
import { complaints, judged, judgedTarget } from '../support/judged.js';

function newServer() {
  const server = new McpServer({ name: 'towns', version: '1.0.0' });
  const about = {
    description: 'Greets.',
    inputSchema: { town: z.enum(['Lima', 'Oslo']) },
    annotations: { readOnlyHint: true },
  };
  server.registerTool('greet', about, ({ town }) => sleep(30, { content: [{ type: 'text', text: `Hello, ${town}` }] }));
  return server;
}

const guarded = (listener) => (request, response) =>
  request.headers.origin
    ? response.writeHead(403).end()
    : listener(request, response).catch(() => response.writeHead(500).end());

/** `connect` gives a new session's transport its server. */
function withSessions(connect = (transport) => newServer().connect(transport)) {
  const sessions = new Map();
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id) return sessions.has(id) ? sessions.get(id).handleRequest(request, response) : response.writeHead(404).end();
    const body = await json(request).catch(() => undefined);
    if (body?.method !== 'initialize') return response.writeHead(400).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => sessions.set(opened, transport),
      onsessionclosed: (closed) => sessions.delete(closed),
    });
    await connect(transport);
    return transport.handleRequest(request, response, body);
  };
}

function oneServerForAll() {
  const server = newServer();
  return withSessions((transport) => server.connect(transport));
}

/** With `shared`, replies are matched to requests by id alone, as one transport for all clients would. */
function withoutSessions(shared) {
  const waiting = new Map();
  return async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await newServer().connect(transport);
    const { onmessage } = transport;
    const send = transport.send.bind(transport);
    if (shared) {
      transport.onmessage = (message, extra) => {
        waiting.set(message.id, send);
        onmessage(message, extra);
      };
      transport.send = async (message, options) => {
        const deliver = waiting.get(message.id);
        waiting.delete(message.id);
        await deliver?.(message, options);
      };
    }
    return transport.handleRequest(request, response);
  };
}

/** Node sends the headers only with the first event. */
const unflushed = (listener) => async (request, response) =>
  request.method === 'GET'
    ? response.writeHead(200, { 'Content-Type': 'text/event-stream' })
    : listener(request, response);

const overHttp = async (listener) =>
  judgedTarget({ kind: 'http', url: await serve(guarded(listener)) }, { era: 'legacy' });
const overStdio = (before) =>
  judgedTarget(
    {
      kind: 'stdio',
      command: [
        process.execPath,
        '--import',
        `data:text/javascript,${before}`,
        join(ROOT, 'test/interop/servers/sdk-v1.js'),
        'stdio',
      ],
    },
    { era: 'legacy' },
  );
const READS_ASCII = `process.stdin.on('data', (bytes) => bytes.some((byte) => byte > 127) && process.exit(1)).pause();
  process.stdin.on('newListener', (event) => event === 'data' && process.stdin.resume());`;

test.each([
  [
    'one server object for all sessions',
    () => overHttp(oneServerForAll()),
    () => overHttp(withSessions()),
    'error legacy.second-client',
    /second client is refused/,
  ],
  [
    'replies matched by id across clients',
    () => overHttp(withoutSessions(true)),
    () => overHttp(withoutSessions(false)),
    'error rpc.own-reply',
    /another client's reply/,
  ],
  [
    'a GET stream without headers',
    () => overHttp(unflushed(withSessions())),
    () => overHttp(withSessions()),
    'warning sse.headers-at-once',
    /headers of the GET stream/,
  ],
  [
    'a timer that outlives stdin',
    () => overStdio('setInterval(() => {}, 1000)'),
    () => overStdio('setInterval(() => {}, 1000).unref()'),
    'warning stdio.exit-on-eof',
    /after stdin closed/,
  ],
])('%s is reported as that alone', { timeout: 120_000 }, async (_, faulty, repaired, complaint, cause) => {
  const [run, twin] = [await faulty(), await repaired()];
  const rule = complaint.split(' ')[1];
  expect([twin.verdict, twin.exercised.includes(rule)]).toEqual(['pass', true]);
  expect(complaints(run).filter((one) => !complaints(twin).includes(one))).toEqual([complaint]);
  expect(run.findings.find((finding) => finding.rule === rule).message).toMatch(cause);
});

test('input that is read as ASCII is named as the cause of the only error', { timeout: 120_000 }, async () => {
  const { findings } = await overStdio(encodeURIComponent(READS_ASCII));
  expect(findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule)).toEqual(['stdio.reads-utf8']);
});

test.concurrent.each([
  ['http', 'sse.headers-at-once'],
  ['stdio', 'rpc.not-withheld'],
])('a subscription that never begins over %s is reported as %s', { timeout: 60_000 }, async (over, rule) => {
  const before = (call) => call.method === 'subscriptions/listen' && call.ignore();
  const run = await judged({ before }, { over, only: ['golden-listen-one-kind'], timeout: 2000 });
  expect([run.verdict, ...run.findings.map((finding) => finding.rule)]).toEqual(['inconclusive', rule]);
});

test.each([
  ['no token', undefined, 'error progress.shape'],
  ['one token for all calls', 'fixed', 'error progress.known-token'],
])('progress with %s is not also taken for a broadcast', async (_, progressToken, fault) => {
  const connect = (transport) => {
    const server = new McpServer({ name: 'work', version: '1.0.0' });
    server.registerTool('work', { description: 'Works.', annotations: { readOnlyHint: true } }, async (extra) => {
      await extra.sendNotification({ method: 'notifications/progress', params: { progressToken, progress: 1 } });
      return { content: [{ type: 'text', text: 'done' }] };
    });
    return server.connect(transport);
  };
  const found = complaints(await overHttp(withSessions(connect)));
  expect(found.filter((one) => one.startsWith('error'))).toEqual([fault]);
});
