import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { createGzip } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/model/errors.ts';
import { decodeHeaderValue, encodeHeaderValue } from '../../src/protocol/headers.ts';
import { ask, eventually, freePort, listen, open, PATIENT, post, rpc, texts } from './support.js';

const OK = 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok';
const SSE = 'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n';

/** A TCP server that calls `reply` for each request whose body ends in a brace. */
async function rawServer(reply, { userinfo = '', ...options } = {}) {
  const requests = [];
  const sockets = [];
  const server = createServer({ noDelay: true }, (socket) => {
    let text = '';
    sockets.push(socket.on('error', () => {}));
    socket.on('data', (chunk) => {
      text += chunk.toString('latin1');
      if (!/\r\n\r\n.*}$/.test(text)) return;
      requests.push(text);
      text = '';
      if (typeof reply === 'string') socket.write(reply, 'latin1');
      else reply(socket, requests.length);
    });
  });
  const host = `127.0.0.1:${await listen(server)}`;
  const transport = await open({ kind: 'http', url: `http://${userinfo}${host}/mcp?a=1` }, options);
  return { transport, requests, sockets, host, server };
}

async function httpServer(listener) {
  return open({ kind: 'http', url: `http://127.0.0.1:${await listen(createHttpServer(listener))}/mcp` });
}

test('keeps the duplicates, case, order and bytes of headers both ways', async () => {
  const headers = [
    ['mcp-NAME', 'a'],
    ['X-Empty', ''],
    ['Mcp-Name', 'caf\xe9'],
    ['constructor', 'c'],
    ['Content-Length', '0'],
  ];
  const lines = headers.map(([name, value]) => `${name}: ${value}\r\n`);
  const { transport, requests, host } = await rawServer(`HTTP/1.1 400 Bad\r\n${lines.join('')}\r\n`);
  const trip = await ask(transport, post('{}', headers.slice(0, -1)));
  expect(requests[0]).toContain(`POST /mcp?a=1 HTTP/1.1\r\nhost: ${host}\r\n`);
  expect(requests[0]).toContain(lines.slice(0, -1).join(''));
  expect(trip.response).toEqual({ status: 400, headers, body: '' });
});

test.each([
  [[['Mcp-Name', 'a\x00\x01\x7f']]],
  [[['Mcp-Name', 'a\nb']]],
  [[['Bad Name', 'a']]],
  [
    [
      ['Host', 'a'],
      ['Host', 'b'],
    ],
  ],
  [[['Connection', 'keep-alive, Mcp-Method']]],
  [[['Expect', '100-continue']]],
  [[['Content-Length', '1']]],
])('sends %j as given, and does not use that socket again', async (headers) => {
  const { transport, requests, sockets } = await rawServer(OK);
  const connection = transport.connect();
  expect(await connection.send(post('{}', headers), PATIENT).done).toMatchObject({ response: { body: 'ok' } });
  expect(requests[0]).toContain(headers.map(([name, value]) => `\r\n${name}: ${value}`).join(''));
  expect(requests[0].match(/content-length/gi)).toHaveLength(1);
  await connection.send(post(), PATIENT).done;
  expect([requests.length, sockets.length]).toEqual([2, 2]);
});

test('any headers reach the wire as they are recorded', async () => {
  const { transport, requests } = await rawServer(OK);
  const special = 'Host Trailer TE Upgrade Keep-Alive Cookie Content-Disposition Date __proto__'.split(' ');
  const text = (unit) => fc.string({ unit }).filter((value) => !/[\r\n]/.test(value));
  const header = fc.tuple(
    fc.oneof(fc.constantFrom(...special), text('binary-ascii')),
    fc.oneof(text('grapheme-ascii'), text('binary')),
  );
  const asRecorded = fc.asyncProperty(fc.array(header, { maxLength: 3 }), async (headers) => {
    const { end, request } = await ask(transport, post('{}', headers));
    expect(end).toBe('complete');
    expect(requests.at(-1)).toContain(request.headers.map(([name, value]) => `\r\n${name}: ${value}`).join(''));
  });
  await fc.assert(asRecorded, { seed: 1, numRuns: 200 });
});

test('sends and records a wide header value as UTF-8', async () => {
  const { transport, requests } = await rawServer(OK);
  const trip = await ask(transport, post('{}', [['X', '\u010a']]));
  expect(requests[0]).toContain('X: \xc4\x8a\r\n');
  expect(trip.request.headers).toEqual([['X', '\xc4\x8a']]);
});

test('any text survives header encoding and the wire, in both directions', async () => {
  const transport = await httpServer((request, response) => {
    response.setHeader('Mcp-Name', request.headers['mcp-name']).end();
  });
  const connection = transport.connect();
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string(),
    fc.string().map((inner) => `=?base64?${inner}?=`),
  );
  const roundTrip = fc.asyncProperty(text, async (value) => {
    const { response } = await connection.send(post('', [['Mcp-Name', encodeHeaderValue(value)]]), PATIENT).done;
    expect(decodeHeaderValue(response.headers[0][1])).toEqual({ text: value, encoded: expect.any(Boolean) });
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 200 });
});

test('a connection keeps one socket, and closes it', async () => {
  const { transport, sockets } = await rawServer(OK.replace('\r\n', '\r\nKeep-Alive: timeout=600\r\n'));
  const connection = transport.connect();
  for (let count = 0; count < 3; count++) await connection.send(post(), PATIENT).done;
  expect(sockets).toHaveLength(1);
  await connection.close();
  await eventually(() => expect(sockets[0].destroyed).toBe(true));
});

test.each([
  ['tools/list', 'complete', 3],
  ['tools/call', 'reset', 2],
])('%s on a used socket that the server closes ends as %s', async (method, end, count) => {
  const kept = OK.replace('\r\n', '\r\nKeep-Alive: timeout=600\r\n');
  const { transport, requests } = await rawServer((socket, nth) => (nth === 2 ? socket.destroy() : socket.write(kept)));
  const connection = transport.connect();
  await connection.send(post(), PATIENT).done;
  expect((await connection.send(rpc(method), PATIENT).done).end).toBe(end);
  expect(requests).toHaveLength(count);
});

test.each([
  ['asks to close it', (socket) => socket.write(OK.replace('\r\n', '\r\nConnection: close\r\n'))],
  ['will soon close it', (socket) => socket.write(OK.replace('\r\n', '\r\nKeep-Alive: timeout=1\r\n'))],
  ['writes past its reply', (socket) => socket.write(`${OK}more`)],
])('takes a new socket when the server %s', async (_name, reply) => {
  const { transport, sockets } = await rawServer(reply);
  const connection = transport.connect();
  for (const count of [1, 2]) {
    expect(await connection.send(rpc('tools/call'), PATIENT).done).toMatchObject({ response: { body: 'ok' } });
    expect(sockets).toHaveLength(count);
  }
});

test('drops a socket on which the server speaks out of turn', async () => {
  const { transport, sockets } = await rawServer(OK);
  const connection = transport.connect();
  await connection.send(post(), PATIENT).done;
  sockets[0].write('HTTP/1.1 408 Request Timeout\r\n\r\n');
  await eventually(() => expect(sockets[0].destroyed).toBe(true));
  expect(await connection.send(rpc('tools/call'), PATIENT).done).toMatchObject({ response: { status: 200 } });
});

test('keeps thousands of headers', async () => {
  const { transport } = await rawServer(OK.replace('\r\n', `\r\n${'X: a\r\n'.repeat(3000)}`));
  expect((await ask(transport)).response.headers).toHaveLength(3001);
});

test.each([
  [{ method: 'post' }, 'post /mcp?a=1 '],
  [{ path: '/a b' }, 'POST /a b '],
])('sends the request line of %j as given', async (change, start) => {
  const { transport, requests } = await rawServer(OK);
  expect((await ask(transport, { ...post(), ...change })).end).toBe('complete');
  expect(requests).toEqual([expect.stringContaining(`${start}HTTP/1.1\r\n`)]);
});

test('turns userinfo into Basic authorization, unless the request has its own', async () => {
  const { transport, requests } = await rawServer(OK, { userinfo: 'me:p%40ss@' });
  const trip = await ask(transport);
  await ask(transport, { ...post('{}', [['authorization', 'Bearer t']]), path: '/other' });
  expect(trip.request.headers).toEqual([['Authorization', `Basic ${btoa('me:p@ss')}`]]);
  expect(requests[0]).toContain(`Basic ${btoa('me:p@ss')}`);
  expect(requests[1]).toMatch(/^POST \/other /);
  expect(requests[1]).not.toContain('Basic');
});

test('does not follow a redirect', async () => {
  const { transport, requests } = await rawServer('HTTP/1.1 307 Go\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n');
  expect(await ask(transport)).toMatchObject({ end: 'complete', response: { status: 307 } });
  expect(requests).toHaveLength(1);
});

test('skips interim replies, even when they come byte by byte', async () => {
  const reply = `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${OK}`;
  const whole = await rawServer(reply);
  const slow = await rawServer(async (socket) => {
    for (const character of reply) await new Promise((resolve) => socket.write(character, () => setImmediate(resolve)));
  });
  for (const { transport } of [whole, slow]) {
    const heads = [];
    const trip = await ask(transport, post(), { ...PATIENT, onHead: ({ status }) => heads.push(status) });
    expect([trip.end, trip.response.body, heads]).toEqual(['complete', 'ok', [200]]);
  }
});

test.each([
  ['a large header block', OK.replace('\r\n', `\r\nX: ${'a'.repeat(100_000)}\r\n`), 'complete', ['ok']],
  ['a body ended by closing', 'HTTP/1.0 200 OK\r\n\r\nok', 'complete', ['ok']],
  ['nothing', '', 'reset'],
  ['half a head', 'HTTP/1.1 200 OK\r\nX:', 'reset'],
  ['a short body', 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok', 'reset', ['ok']],
  ['a short last body', 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 9\r\n\r\nok', 'reset', ['ok']],
  ['no last chunk', `${SSE}Transfer-Encoding: chunked\r\n\r\n8\r\ndata:a\n\n\r\n`, 'reset', ['a']],
  ['a bad chunk', `${SSE}Transfer-Encoding: chunked\r\n\r\n8\r\ndata:a\n\n\r\nzz\r\n`, 'malformed', ['a']],
  ['another protocol', 'SSH-2.0-server\r\n', 'malformed'],
  ['two lengths', 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 3\r\n\r\nok', 'malformed'],
  ['an upgrade', 'HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n', 'malformed'],
  ['a switch with no upgrade', 'HTTP/1.1 101 Go\r\n\r\n', 'malformed'],
  ['bytes after the reply', `${OK}more`, 'complete', ['ok']],
  ['two replies', OK + OK.replace('ok', 'no'), 'complete', ['ok']],
  ['false gzip', OK.replace('\r\n', '\r\nContent-Encoding: gzip\r\n'), 'malformed', ['']],
  ['endless headers', `HTTP/1.1 200 OK\r\nX: ${'a'.repeat(2 ** 21)}`, 'limit'],
])('names the ending of %s', async (_name, reply, end, kept) => {
  const trip = await ask((await rawServer((socket) => socket.end(reply))).transport);
  expect(trip.end).toBe(end);
  expect(trip.response && texts(trip)).toEqual(kept);
  expect(typeof trip.endDetail).toBe(end === 'complete' ? 'undefined' : 'string');
});

test('a reset is not taken for the end of a body without a length', async () => {
  const { transport, sockets } = await rawServer(`${SSE}Connection: close\r\n\r\ndata: a\n\n`);
  const trip = await ask(transport, post(), { ...PATIENT, onEvent: () => sockets[0].resetAndDestroy() });
  expect([trip.end, texts(trip)]).toEqual(['reset', ['a']]);
});

test('the timeout covers a reply that keeps dripping', async () => {
  const { transport } = await rawServer((socket, nth) => {
    if (nth === 1) return socket.write(OK);
    socket.write(`${SSE}\r\n`);
    const drip = setInterval(() => socket.write(':\n'), 5);
    socket.on('close', () => clearInterval(drip));
  });
  const connection = transport.connect();
  await connection.send(post(), PATIENT).done;
  expect((await connection.send(post(), { timeoutMs: 100 }).done).end).toBe('timeout');
});

test('reads a compressed stream as it comes, and stopping closes the socket', async () => {
  let closed = false;
  const transport = await httpServer((_request, response) => {
    response.writeHead(200, { 'Content-Type': 'text/event-stream', 'Content-Encoding': 'gzip' });
    response.on('close', () => {
      closed = true;
    });
    const gzip = createGzip();
    gzip.pipe(response);
    gzip.write('data: a\n\n');
    gzip.flush();
  });
  const call = transport.connect().send(post(), { ...PATIENT, onEvent: () => call.stop('held-open') });
  expect(texts(await call.done)).toEqual(['a']);
  await eventually(() => expect(closed).toBe(true));
});

test('a closed port is unreachable', async () => {
  const trip = await ask(await open({ kind: 'http', url: `http://127.0.0.1:${await freePort()}/` }));
  expect(trip).toMatchObject({ end: 'unreachable', endDetail: expect.stringContaining('refused') });
  expect(trip.response).toBeUndefined();
});

test.each(['localhost:3000', 'ftp://me:secret@localhost/', 'http://', ''])('refuses the URL "%s"', async (url) => {
  const error = await open({ kind: 'http', url }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).not.toContain('secret');
});
