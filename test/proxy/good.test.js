import { request } from 'node:http';
import { describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { judgeRelay, placesOf, serve, startRelay } from './relay.js';

const KEY = [['Authorization', 'Bearer key-of-the-proxy']];
const refuse = (status) => ({ status, body: '<h1>No</h1>' });

function checkHealth(port) {
  const ping = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
  const ask = (method, body) =>
    request({ port, host: '127.0.0.1', method, path: '/health' }, (reply) => reply.resume())
      .on('error', () => {})
      .end(body);
  const timer = setInterval(() => ask('GET') && ask('POST', ping), 20);
  return () => clearInterval(timer);
}

function validate({ method, headers, message }) {
  if (method !== 'POST') return refuse(405);
  if (message?.jsonrpc !== '2.0' || headers.origin) return refuse(headers.origin ? 403 : 400);
  const isRequest = message.id !== undefined;
  if (isRequest && (headers['mcp-protocol-version'] !== '2026-07-28' || headers['mcp-method'] !== message.method))
    return refuse(400);
}

function cachePublicLists() {
  const stored = new Map();
  const keyOf = ({ headers, message }) => {
    const mirrors = Object.entries(headers).filter(([name]) => /^(mcp-|origin|accept|content-type)/.test(name));
    return JSON.stringify([mirrors, { ...message, id: Number.isInteger(message?.id) }]);
  };
  return {
    request(call) {
      const result = stored.get(keyOf(call));
      const body = JSON.stringify({ jsonrpc: '2.0', id: call.message?.id, result });
      return result && { status: 200, headers: { 'content-type': 'application/json' }, body };
    },
    message: ({ result }, call) => result?.cacheScope === 'public' && stored.set(keyOf(call), result),
  };
}

function routedAfter(requests) {
  let seen = 0;
  return { request: () => ++seen <= requests && refuse(404) };
}

const GOOD = {
  'reformats JSON and SSE, rewrites Host and path, and compresses with a flush': [{ gzip: 'flush' }],
  'does so in the legacy era': [{ gzip: 'flush' }, { era: 'legacy' }],
  'does so under the hardened profile': [{}, { profile: 'hardened' }],
  'drops headers it does not know, and checks health': [
    { start: checkHealth, request: ({ headers }) => void delete headers['x-conform-mark'] },
  ],
  'validates requests and refuses with a bare 4xx': [{ request: validate }, { config: { routesOnHeaders: true } }],
  'has its own authentication': [
    {
      request({ headers }) {
        if (headers.authorization !== KEY[0][1]) return refuse(401);
        delete headers.authorization;
      },
    },
    { headers: KEY },
  ],
  'retries after a 500, follows a 307, and takes part in a trace': [
    {
      again: ({ statusCode }) => statusCode === 500 || statusCode === 307,
      request({ message }) {
        const meta = message?.params?._meta;
        if (meta?.traceparent) meta.traceparent = meta.traceparent.replace(/-\w{16}-/, '-00000000000000ff-');
      },
    },
  ],
  'listens before it has loaded its routes': [routedAfter(3)],
  'caches public results': [cachePublicLists()],
};

describe('a good proxy passes when it', () => {
  it.each(Object.entries(GOOD))('%s', async (_, [hooks, options]) => {
    const evidence = await judgeRelay(hooks, options);
    expect(placesOf(evidence)).toEqual([]);
    expect([evidence.verdict, evidence.reason]).toEqual(['pass', undefined]);
    expect(evidence.redactionEffects).toEqual([]);
  });
});

describe('the command', () => {
  it('keeps three views of each exchange, in evidence that verifies', async () => {
    const originPort = await freePort();
    const relay = await startRelay(originPort);
    const { code, evidence, out } = await runCli(['proxy', relay.url, '--origin-port', String(originPort)]);
    relay.close();
    expect(code).toBe(0);
    const own = evidence.results.filter(({ name }) => name.startsWith('proxy-'));
    expect(own.map(({ outcome }) => outcome)).toEqual(Array(10).fill('passed'));
    const { id, origin, response } = evidence.exchanges.find((exchange) => exchange.case === 'golden-discover');
    expect(origin[0].request.headers).toContainEqual(['x-forwarded-for', '192.0.2.1']);
    expect(response.headers).toContainEqual(['via', '1.1 relay']);
    expect(evidence.derived.hops[id].origin).toMatchObject({ route: '/inner/mcp', status: 200 });
    expect((await runCli(['verify', `${out}/evidence.json`])).code).toBe(0);
  });

  it('gives no verdict when a conforming server answers, but nothing reaches the origin', async () => {
    const server = await serve((await import('../../src/reference/server/index.ts')).default);
    const { code, stdout, evidence } = await runCli(['proxy', server.url, '--origin-port', String(await freePort())]);
    server.close();
    expect([code, stdout]).toEqual([3, expect.stringContaining('nothing reached the origin')]);
    expect(evidence.exchanges.length).toBeLessThan(200);
  });

  it('gives no verdict when the proxy forwards elsewhere, or the upstream is down', async () => {
    const [originPort, closed] = [String(await freePort()), await freePort()];
    const [astray, relay] = [await startRelay(closed), await startRelay(originPort)];
    const lost = await runCli(['proxy', astray.url, '--origin-port', originPort, '--timeout', '1000']);
    const down = await runCli([
      'proxy',
      relay.url,
      '--origin-port',
      originPort,
      '--upstream',
      `http://127.0.0.1:${closed}/mcp`,
    ]);
    for (const server of [astray, relay]) server.close();
    expect([lost.code, lost.evidence.reason]).toEqual([3, expect.stringMatching(/nothing reached the origin.*502/)]);
    expect([down.code, down.evidence.reason]).toEqual([3, expect.stringContaining('the upstream is unreachable')]);
  });

  it('names a mistake in its arguments', async () => {
    const taken = await serve();
    const mistakes = {
      '--origin-port': [taken.url],
      'in use': [taken.url, '--origin-port', String(taken.port)],
      circle: [taken.url, '--origin-port', '9', '--upstream', taken.url],
      "proxy's URL": ['--origin-port', '9'],
    };
    for (const [cause, args] of Object.entries(mistakes))
      expect(await runCli(['proxy', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    taken.close();
  });
});
