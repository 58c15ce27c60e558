import { createSecureServer, createServer } from 'node:http2';
import { expect, test } from 'vitest';
import { referenceListener } from '../../src/reference/server/index.ts';
import { runCli } from '../support/cli.js';
import { ask, faultsIn, fixture, listen, open, PATIENT, pem, post, rpc, texts } from './support.js';

const keys = { cert: pem('server'), key: pem('server-key') };
const tls = { ca: pem('ca') };
const version = (request, response) => response.end(request.httpVersion);

async function plain(onStream) {
  return open({ kind: 'http', url: `http://127.0.0.1:${await listen(createServer().on('stream', onStream))}/mcp` });
}

test.each([
  ['only HTTP/2 over TLS', 'https', () => createSecureServer(keys, version), '2.0'],
  ['only HTTP/2 without TLS', 'http', () => createServer(version), '2.0'],
  ['both versions', 'https', () => createSecureServer({ ...keys, allowHTTP1: true }, version), '1.1'],
])('a server that speaks %s is asked in the right one', async (_name, scheme, make, expected) => {
  const transport = await open({ kind: 'http', url: `${scheme}://127.0.0.1:${await listen(make())}/mcp`, tls });
  const trips = await Promise.all([ask(transport), ask(transport)]);
  expect(trips.flatMap(texts)).toEqual([expected, expected]);
  expect(transport.notes()).toHaveLength(expected === '2.0' ? 1 : 0);
});

test('an untrusted certificate is named over HTTP/2 too', async () => {
  const url = `https://127.0.0.1:${await listen(createSecureServer(keys, version))}/mcp`;
  expect((await ask(await open({ kind: 'http', url }))).endDetail).toContain('--ca');
});

test('repeated MCP headers and bytes above ASCII arrive as they are recorded', async () => {
  const transport = await plain((stream, _headers, _flags, raw) => {
    stream.respond({ 'x-text': 'caf\xe9' });
    stream.end(JSON.stringify(raw));
  });
  const names = ['a', 'caf\xe9'].map((value) => ['Mcp-Name', value]);
  const { response } = await ask(transport, post('{}', names));
  expect(response.body).toContain('"mcp-name","a","mcp-name","caf\xe9"');
  expect(response.headers).toContainEqual(['x-text', 'caf\xe9']);
  expect(transport.whyUnsendable(post('{}', names))).toBeUndefined();
  for (const header of [
    ['Mcp-Name', 'a\x01'],
    ['Mcp-Name', ' a'],
    ['Connection', 'close'],
  ])
    expect(transport.whyUnsendable(post('{}', [header]))).toContain('HTTP/2');
});

test.each([
  ['its stream is reset', (stream) => stream.destroy(new Error('broke')), 'reset'],
  ['its connection is dropped', (stream) => stream.session.destroy(new Error('broke')), 'reset'],
  ['its connection is retired, which is no fault', (stream) => stream.session.goaway(), 'unreachable'],
])('a reply keeps its events when %s', async (_name, cut, end) => {
  let served;
  const transport = await plain((stream) => {
    served = stream.on('error', () => {});
    stream.respond({ 'content-type': 'text/event-stream' });
    stream.write('data: a\n\n');
  });
  const trip = await ask(transport, rpc('tools/call'), { ...PATIENT, onEvent: () => cut(served) });
  expect([trip.end, texts(trip)]).toEqual([end, ['a']]);
});

test('a sound server that speaks only HTTP/2 passes a whole run', async () => {
  const serve = referenceListener();
  const server = createSecureServer(keys, (request, response) => {
    // The reference server reads two things that Node gives only for HTTP/1.
    request.headers.host = request.authority;
    request.headersDistinct = {};
    for (let at = 0; at < request.rawHeaders.length; at += 2) {
      const [name, value] = request.rawHeaders.slice(at);
      request.headersDistinct[name] = [...(request.headersDistinct[name] ?? []), value];
    }
    return serve(request, response);
  });
  const url = `https://127.0.0.1:${await listen(server)}/mcp`;
  const { code, stdout, evidence } = await runCli(['run', url, '--ca', fixture('tls/ca.pem')]);
  expect([code, faultsIn(evidence)], stdout).toEqual([0, []]);
  expect(evidence.notes).toContainEqual(expect.stringContaining('speaks only HTTP/2'));
  const sent = evidence.exchanges.map((exchange) => exchange.case);
  expect(sent).toEqual(expect.arrayContaining(['negative-duplicate-headers-none-right', 'negative-param-raw-bytes']));
  expect(evidence.exchanges.map(({ label }) => label).join()).not.toContain('a control character');
});
