// Servers that fail outright. Those that exhaust a limit are in test/slow/limits.test.js.
import { expect, test } from 'vitest';
import { against, except, serve, whoami } from '../replay/bad-servers.js';
import { mutantHandler } from '../support/mutant.js';

const PROMPTS = ['--only', 'golden-*-prompts,golden-list-*'];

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

test.each([500, 502])('a server that comes to answer every request with %i gets no verdict', async (status) => {
  const correct = mutantHandler();
  let served = 0;
  const run = await against((request, response) =>
    served++ < 100 ? correct(request, response) : response.writeHead(status).end(),
  );
  expect(run).toMatchObject({ code: 3, broken: [], incomplete: expect.stringContaining(`now gets HTTP ${status}`) });
  expect(run.exchanges.length).toBeLessThan(200);
});

test('a 502 that does not repeat is no fault, and one that does is', async () => {
  const correct = mutantHandler();
  let failures = 0;
  const twice = (request, response) => (failures++ < 2 ? response.writeHead(502).end() : correct(request, response));
  expect(await against(except('prompts/list', twice), ...PROMPTS)).toMatchObject({ code: 0, broken: [] });
  const always = await against(
    except('prompts/list', (_, response) => response.writeHead(502).end()),
    ...PROMPTS,
  );
  expect(always).toMatchObject({ code: 1, broken: expect.arrayContaining(['prompts.list-answered']) });
});

test('a reset in place of a reply', async () => {
  const run = await against(
    except('prompts/list', ({ socket }) => socket.destroy()),
    ...PROMPTS,
  );
  expect(run.code).toBe(1);
  expect(run.broken).toContain('rpc.request-answered');
});

test('a stream that closes without its response', async () => {
  const closing = (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(': bye\n\n');
  const run = await against(except('prompts/get', closing));
  expect(run).toMatchObject({ code: 1, broken: ['rpc.request-answered'] });
});

test('bytes that are not UTF-8', async () => {
  const emit = (message, { method }) =>
    method === 'prompts/list' && message.result
      ? [Buffer.from(JSON.stringify({ ...message, x: '\xff' }), 'latin1')]
      : undefined;
  expect(await against(mutantHandler({ emit }))).toMatchObject({ code: 1, broken: ['rpc.utf8'] });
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
