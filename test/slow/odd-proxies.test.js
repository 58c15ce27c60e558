// Proxies that are unusual but legal. Each takes a whole run.
import { request } from 'node:http';
import { describe, expect, it } from 'vitest';
import { judgeRelay, placesOf } from '../proxy/relay.js';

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
