// Servers that drive a whole run to its limits of size, depth and time.
import { expect, test } from 'vitest';
import { against, except, whoami } from '../replay/bad-servers.js';
import { mutantHandler } from '../support/mutant.js';

const endless = (type, chunk) => (_, response) => {
  response.writeHead(200, { 'content-type': type });
  const pour = () => {
    while (!response.destroyed && response.write(chunk));
  };
  response.on('drain', pour);
  pour();
};

const NOTICE = 'data: {"jsonrpc":"2.0","method":"notifications/x"}\n\n';
test.each([
  ['body', 'tools/list', endless('application/json', 'x'.repeat(2 ** 16))],
  ['body on every call', 'tools/call', endless('application/json', 'x'.repeat(2 ** 16))],
  ['stream of events', 'tools/call', endless('text/event-stream', NOTICE.repeat(100))],
  ['stream of comments', '*', endless('text/event-stream', ': more\n'.repeat(10_000))],
])('an endless %s', async (_, method, listener) => {
  const run = await against(except(method, listener), '--timeout', '120000');
  expect(run).toMatchObject({ code: 3, broken: [] });
  expect(run.exchanges.map(({ end }) => end)).toContain('limit');
});

test.each([
  ['never end', ({ id }) => `after-${id}`, { code: 3, broken: [] }],
  ['go round', () => 'again', { code: 1, broken: ['page.listing-ends'] }],
])('pages that %s', async (_, cursorOf, outcome) => {
  const before = (call) => call.method === 'prompts/list' && delete call.params.cursor;
  const results = { 'prompts/list': (result, call) => Object.assign(result, { nextCursor: cursorOf(call) }) };
  expect(await against(mutantHandler({ before, results }))).toMatchObject(outcome);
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

test.each([
  ['is decided', '^(a+)+$', 60, 1, 'tools.structured-conforms'],
  ['that is too costly even so is named', '(?=(.*a){30}x)', 3000, 0, 'schema.judgeable'],
])('a regex bomb %s', async (_, pattern, length, code, rule) => {
  const bomb = { type: 'string', pattern, default: `${'a'.repeat(length)}!` };
  const run = await against(
    whoami(
      { inputSchema: { type: 'object', properties: { a: bomb } }, outputSchema: bomb },
      { structuredContent: bomb.default },
    ),
  );
  expect(run).toMatchObject({ code, findings: expect.arrayContaining([expect.objectContaining({ rule })]) });
});
