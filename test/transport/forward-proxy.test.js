import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect } from 'node:net';
import { afterEach, expect, test, vi } from 'vitest';
import { referenceListener } from '../../src/reference/server/index.ts';
import { proxyFor } from '../../src/transport/http/forward-proxy.ts';
import { runCli } from '../support/cli.js';
import { ask, faultsIn, freePort, listen, open, PATIENT, pem, post, texts } from './support.js';

afterEach(() => vi.unstubAllEnvs());

const LOGIN = 'someone:s3cret%40word';

/** A forward proxy that wants a password, and alone knows that mcp.test is this machine. */
async function forwardProxy() {
  const sockets = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    sockets.push(socket.on('error', () => {}));
    if (headers['proxy-authorization'] !== `Basic ${btoa(decodeURIComponent(LOGIN))}`)
      return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    if (!url.startsWith('mcp.test:')) return socket.end('HTTP/1.1 403 No\r\n\r\n');
    const target = connect({ port: url.split(':')[1], host: '127.0.0.1', noDelay: true }, () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(target).pipe(socket);
    });
    target.on('error', () => socket.destroy());
    socket.on('close', () => target.destroy());
  });
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { host: `127.0.0.1:${await listen(server)}`, stop };
}

const environment = (proxy) => ({ http_proxy: proxy, https_proxy: proxy, no_proxy: '', NO_PROXY: '' });

function openThrough(proxy, url, tls) {
  for (const [name, value] of Object.entries(environment(proxy))) vi.stubEnv(name, value);
  return open({ kind: 'http', url, tls });
}

test.each([
  ['http://a.test', { HTTP_PROXY: 'http://p.test:1' }, true],
  ['http://a.test', { http_proxy: 'p.test:1' }, true],
  ['https://a.test', { https_proxy: '', HTTPS_PROXY: 'p.test:1' }, true],
  ['https://a.test', { HTTP_PROXY: 'p.test:1' }, false],
  ['http://localhost', { HTTP_PROXY: 'p.test:1' }, false],
  ['http://[::1]', { HTTP_PROXY: 'socks5://p.test:1' }, false],
])('%s with %j goes through the proxy: %s', (url, env, expected) => {
  expect(proxyFor(new URL(url), env)?.host).toBe(expected ? 'p.test:1' : undefined);
});

test.each([
  ['*', 'a.test', true],
  ['x.test, A.test', 'b.a.test', true],
  ['.a.test', 'a.test', true],
  ['a.test', 'ba.test', false],
  ['a.test:80', 'a.test', true],
  ['a.test:81', 'a.test', false],
  ['192.0.2.0/24', '192.0.2.7', true],
  ['192.0.2.0/24,192.0.2.0/99', 'a.test', false],
  ['2001:db8::1', '[2001:db8::1]', true],
])('NO_PROXY=%s exempts %s: %s', (no_proxy, host, expected) => {
  expect(proxyFor(new URL(`http://${host}`), { HTTP_PROXY: 'p.test:1', no_proxy }) === undefined).toBe(expected);
});

test.each(['socks5://me:secret@p.test', 'http://me:secret/x@p.test', 'http://secret:1/x@p.test'])(
  'refuses the proxy %s without showing it',
  (HTTP_PROXY) => {
    expect(() => proxyFor(new URL('http://a.test'), { HTTP_PROXY })).toThrow(/^HTTP_PROXY must(?!.*secret)/);
  },
);

test('a whole run goes through the proxy, and its evidence says so without the password', async () => {
  const proxy = await forwardProxy();
  const port = await listen(createServer(referenceListener({ allowedHosts: ['mcp.test'] })));
  const run = await runCli(['run', `http://mcp.test:${port}/mcp`], {
    env: environment(`http://${LOGIN}@${proxy.host}`),
  });
  expect([run.code, faultsIn(run.evidence)], run.stdout).toEqual([0, []]);
  expect(run.evidence.notes).toContain(`Requests to mcp.test:${port} went through the proxy http://${proxy.host}.`);
  const byHand = run.evidence.exchanges.find(({ label }) => label?.includes('a control character'));
  expect(byHand.response.status).toBe(400);
  expect(JSON.stringify(run)).not.toMatch(new RegExp(`someone|s3cret|${btoa(decodeURIComponent(LOGIN))}`));
});

test('TLS and HTTP/2 pass through the tunnel', async () => {
  const keys = { cert: pem('named'), key: pem('named-key') };
  const port = await listen(createSecureServer(keys, (request, response) => response.end(request.authority)));
  const proxy = `${LOGIN}@${(await forwardProxy()).host}`;
  const transport = await openThrough(proxy, `https://mcp.test:${port}/`, { ca: keys.cert });
  expect(texts(await ask(transport))).toEqual([`mcp.test:${port}`]);
});

test.each([
  ['is down', async () => `127.0.0.1:${await freePort()}`, 'nothing listens there'],
  ['refuses the password', async () => `someone:s3cret@${(await forwardProxy()).host}`, 'HTTP 407'],
  ['refuses the target', async () => `${LOGIN}@${(await forwardProxy()).host}`, 'HTTP 403'],
])('a proxy that %s gives no verdict', async (_name, proxy, cause) => {
  const run = await runCli(['run', 'http://other.test/mcp'], { env: environment(await proxy()) });
  expect([run.code, run.evidence.findings]).toEqual([3, []]);
  expect(run.stdout.replace(/\s+/g, ' ')).toMatch(new RegExp(`the proxy http://127\\S+ gave no tunnel: .*${cause}`));
  expect(JSON.stringify(run)).not.toContain('s3cret');
});

test.each([
  ['the proxy', 'unreachable'],
  ['the target', 'reset'],
])('a stream that %s breaks off ends as %s', async (culprit, end) => {
  const proxy = await forwardProxy();
  const server = createServer((_request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: a\n\n');
  });
  const transport = await openThrough(`${LOGIN}@${proxy.host}`, `http://mcp.test:${await listen(server)}/`);
  const onEvent = () => (culprit === 'the proxy' ? proxy.stop() : server.closeAllConnections());
  expect((await ask(transport, post(), { ...PATIENT, onEvent })).end).toBe(end);
});
