import { expect, test } from 'vitest';
import { bearer, TOKEN, withSecondIdentity } from '../rules/credentials.js';
import { scratch } from '../support/cli.js';
import { judged } from '../support/judged.js';

async function replayed(text, mutation = {}, choices = {}) {
  const run = await judged(mutation, {
    cases: [scratch({ 'own.yaml': `name: own\n${text}` })],
    onlyCases: true,
    ...choices,
  });
  return {
    ...run,
    result: run.results.find(({ name }) => name === 'own'),
    sent: run.recording.exchanges.filter((exchange) => exchange.case === 'own' && exchange.purpose !== 'control'),
  };
}

const echo = 'request: { method: tools/call, params: { name: echo, arguments: { text: hi } } }';

test.each(['in-process', 'stdio'])('a capture feeds a later step, %s', async (over) => {
  const { verdict, sent } = await replayed(
    `era: modern
steps:
  - { request: { method: tools/list, params: { cursor: "" } }, capture: { next: result.nextCursor } }
  - { request: { method: tools/list, params: { cursor: "{{next}}" } }, expect: { reply: result } }`,
    {},
    { over },
  );
  expect(verdict).toBe('pass');
  expect(JSON.parse(sent[1].request.body).params.cursor).toBe('page-3');
});

test.each(['strict', 'legacy'])('each step is sent as the caller that it names, era %s', async (era) => {
  const { options, ...setting } = withSecondIdentity();
  const { result, sent } = await replayed(
    `era: both
request: { method: tools/list }
steps:
  - { identity: anonymous, expect: { status: 401 } }
  - { identity: badToken, expect: { status: 401 } }
  - { identity: secondIdentity, connection: new, expect: { reply: result } }
  - { expect: { reply: result } }`,
    { options: { ...options, legacy: era === 'legacy' } },
    { ...setting, era },
  );
  const tokens = sent
    .filter(({ request }) => request.body.includes('tools/list'))
    .map(({ request }) => Object.fromEntries(request.headers).Authorization);
  expect(tokens).toEqual([undefined, ...['mcp-conform-invalid-token', TOKEN.user, TOKEN.admin].map(bearer)]);
  expect(result.outcome).toBe('passed');
});

test.each([
  ['narrowToken', 'in-process', 'it needs auth.narrowToken in the config'],
  ['anonymous', 'stdio', 'stdio has one caller'],
])('a case as %s, %s, sends nothing and says why', async (identity, over, reason) => {
  const { result, sent } = await replayed(`era: modern\n${echo}\nidentity: ${identity}`, {}, { over });
  expect({ result, sent }).toMatchObject({ result: { outcome: 'not-applicable', reason }, sent: [] });
});

test('a capture that finds nothing fails the case', async () => {
  const { verdict, result } = await replayed(`era: modern\n${echo}\ncapture: { x: result.nothing }`);
  expect({ verdict, result }).toMatchObject({ verdict: 'fail', result: { outcome: 'failed' } });
});

const holding = (json) =>
  `era: modern\nrequest: { method: tools/call, params: { name: echo, arguments: { text: '${json}' } } }`;

test.each([
  ['result.content[0].text.items', '{ minItems: 1 }', 'pass'],
  ['result.content[0].text.items', '{ minItems: 3 }', 'fail'],
  ['result.content[0].text.items[*].n', '{ minimum: 1, maximum: 100 }', 'pass'],
  ['result.content[0].text.items[*].n', '{ maximum: 50 }', 'fail'],
  ['result.content[0].text', '{ required: [items] }', 'pass'],
  ['result.content[0].text.name', '{ minItems: 1 }', 'fail'],
  ['result.content[0].text.none[*]', '{ const: 1 }', 'fail'],
  ['result.content[0].text.absent', '{ not: { const: 1 } }', 'fail'],
])('the check of %s by %s gives %s', async (path, schema, verdict) => {
  const text = `${holding('{"items":[{"n":1},{"n":99}],"none":[],"name":"x"}')}\nchecks:\n  ${path}: ${schema}`;
  expect((await replayed(text)).verdict).toBe(verdict);
});

test.each([
  ['result.x: { minitems: 1 }', 'minitems is no keyword'],
  ['result.x: { minimum: one }', 'no valid JSON Schema'],
  ['result.x: { format: email }', 'format is not checked'],
  ['content: { const: 1 }', 'a path starts with result'],
])('the check %s is refused before anything is sent', async (check, cause) => {
  await expect(replayed(`era: modern\n${echo}\nchecks:\n  ${check}`)).rejects.toThrow(
    new RegExp(`own.yaml:5:.*${cause}`),
  );
});

test('a body that differs is reported by its path', async () => {
  const { findings } = await replayed(
    `era: modern\n${echo}\nexpect: { body: { result: { content: [{ text: bye }] } } }`,
  );
  expect(findings).toMatchObject([
    { rule: 'case.expectation', path: 'result.content[0].text', expected: '"bye"', actual: '"hi"' },
  ]);
});

test('stream events must come in order', async () => {
  const counting = (first, second) => `era: modern
request: { method: tools/call, params: { name: count_up, arguments: {} } }
meta: { progressToken: p }
expect: { events: [{ params: { progress: ${first} } }, { params: { progress: ${second} } }] }`;
  expect((await replayed(counting(1, 3))).verdict).toBe('pass');
  expect((await replayed(counting(3, 1))).verdict).toBe('fail');
});

test('headers can be repeated, replaced and removed, and the body given raw', async () => {
  const { sent } = await replayed(
    `era: modern\nbody: "[]"\nheaders: { X-Twice: [a, b], accept: text/html, Content-Type: null }`,
  );
  const { headers, body } = sent[0].request;
  expect(body).toBe('[]');
  expect(headers.filter(([name]) => !/^(MCP|User-Agent|Accept-Encoding)/.test(name))).toEqual([
    ['X-Twice', 'a'],
    ['X-Twice', 'b'],
    ['accept', 'text/html'],
  ]);
});

test('a case repeats over each callable tool', async () => {
  const { sent } = await replayed(
    'era: modern\neach: tool\nrequest: { method: tools/call, params: "{{item}}" }\nexpect: { reply: any }',
  );
  expect(sent.map(({ label }) => label)).toEqual(expect.arrayContaining(['echo', 'add', 'whoami']));
  expect(sent.map(({ label }) => label)).not.toContain('admin_reset');
});

test('a case may call another tool only when the config names it', async () => {
  const text =
    'era: modern\nrequest: { method: tools/call, params: { name: admin_reset } }\nexpect: { reply: success }';
  const refused = await replayed(text);
  expect(refused).toMatchObject({
    verdict: 'inconclusive',
    sent: [],
    result: { reason: expect.stringMatching(/admin_reset/) },
  });
  expect((await replayed(text, {}, { facts: { tools: { admin_reset: {} } } })).verdict).toBe('pass');
});

test('a refusal counts only if its well-formed twin was served', async () => {
  const refuseAll = { before: (call) => call.answer({ error: { code: -32020, message: 'no' } }, 400) };
  const { result } = await replayed(
    'era: modern\nrequest: { method: tools/list }\nheaders: { Mcp-Method: x }\nexpect: { error: -32020 }',
    refuseAll,
  );
  expect(result).toMatchObject({ outcome: 'could-not-run', reason: expect.stringMatching(/twin/) });
});

test('cases that all belong to the other era are no pass', async () => {
  expect((await replayed('era: legacy\nrequest: { method: ping }')).verdict).toBe('inconclusive');
});
