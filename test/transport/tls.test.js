import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/model/errors.ts';
import { ask, listen, open, pem, post } from './support.js';

const ca = pem('ca');
const client = { cert: pem('client'), key: pem('client-key') };

async function secure(tls, serverOptions) {
  const server = createServer({ cert: pem('server'), key: pem('server-key'), ...serverOptions }, (request, response) =>
    response.end(request.socket.getPeerCertificate().subject?.CN ?? 'anonymous'),
  );
  return open({ kind: 'http', url: `https://127.0.0.1:${await listen(server)}/mcp`, tls });
}

const unreachable = (cause) => ({ end: 'unreachable', endDetail: expect.stringContaining(cause) });

test('a private CA is trusted only when given', async () => {
  expect(await ask(await secure())).toMatchObject(unreachable('a private CA is given with --ca'));
  expect((await ask(await secure({ ca }))).response.body).toBe('anonymous');
});

test('an intermediate CA is trusted without its root, as in curl', async () => {
  const [intermediate, key] = [pem('intermediate'), pem('server-key')];
  for (const cert of [pem('issued'), pem('issued') + intermediate]) {
    expect((await ask(await secure({ ca: intermediate }, { cert, key }))).response.body).toBe('anonymous');
    expect(await ask(await secure({ ca }, { cert, key }))).toMatchObject(unreachable('not trusted'));
  }
});

test('a certificate for another name is refused', async () => {
  expect(await ask(await secure({ ca }, client))).toMatchObject(unreachable('another host name'));
});

test('a foreign Host header and a raw request reach the same server', async () => {
  const transport = await secure({ ca });
  expect((await ask(transport, post('', [['Host', 'other.invalid']]))).response.status).toBe(200);
  expect((await ask(transport, post('', [['X', '\x01']]))).response.status).toBe(400);
});

test('presents a client certificate, and says when one is missing', async () => {
  const mutual = { ca, requestCert: true };
  expect((await ask(await secure({ ca, ...client }, mutual))).response.body).toBe('client');
  expect(await ask(await secure({ ca }, mutual))).toMatchObject(unreachable('client certificate'));
});

test('says when the port does not speak TLS', async () => {
  const url = `https://127.0.0.1:${await listen(createHttpServer())}/`;
  expect(await ask(await open({ kind: 'http', url }))).toMatchObject(unreachable('try http://'));
});

test('reads PEM text saved with a BOM and CRLF', async () => {
  const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const tls = { ca: saved(ca), cert: saved(client.cert), key: saved(client.key) };
  expect((await ask(await secure(tls, { ca, requestCert: true }))).response.body).toBe('client');
});

test.each([
  ['a CA that is not PEM', { ca: 'text' }],
  ['a certificate without its key', { cert: client.cert }],
  ['the wrong key', { ...client, key: pem('server-key') }],
])('refuses %s', async (_name, tls) => {
  await expect(secure(tls)).rejects.toThrow(UsageError);
});
