import { once } from 'node:events';
import { json, text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { localUpstream } from '../../src/jobs/proxy/local-upstream.ts';

const post = (headers) => ({ method: 'POST', path: '/mcp?a', headers, body: Buffer.from('é') });

test('the listener gets the request as from a socket, and its reply comes back', async () => {
  const upstream = localUpstream(async (request, response) => {
    const { url, headers, headersDistinct } = request;
    response.setHeader('First', 'a');
    response.writeHead(201, { Second: 2 });
    response.end(JSON.stringify({ url, headers, headersDistinct, body: await text(request) }));
  });
  const headers = [
    ['Constructor', 'a'],
    ['constructor', 'b'],
  ];
  const reply = await new Promise((resolve) => upstream.send(post(headers), resolve));
  expect([reply.statusCode, reply.rawHeaders]).toEqual([201, ['First', 'a', 'Second', '2']]);
  expect(await json(reply)).toEqual({
    url: '/mcp?a',
    headers: { constructor: 'a' },
    headersDistinct: { constructor: ['a', 'b'] },
    body: 'é',
  });
});

test('a header that HTTP forbids does not reach the listener', () => {
  const listener = vi.fn();
  expect(() => localUpstream(listener).send(post([['Mcp-Name', 'a\x01']]), () => {})).toThrow(/Invalid character/);
  expect(listener).not.toHaveBeenCalled();
});

test('the listener learns of a disconnect, and what it then writes goes nowhere', async () => {
  const onReply = vi.fn();
  const answered = new Promise((resolve) => {
    const upstream = localUpstream(async (_request, response) => {
      await once(response, 'close');
      resolve(response.writeHead(200).end('late'));
    });
    upstream.send(post([]), onReply).destroy();
  });
  await answered;
  expect(onReply).not.toHaveBeenCalled();
});
