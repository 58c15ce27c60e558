// Where a rule must hold back: what is not certain is no error, and what is no failure is said once.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { areGuessable } from '../../src/jobs/server/rules/guessable.ts';
import { parseJson } from '../../src/model/json.ts';
import { MetaKey } from '../../src/protocol/constants.ts';
import { complaints, judged } from '../support/judged.js';
import { always, answers, both, errors, failure, refuses, request, result } from './mutations.js';
import { LEGACY, STDIO } from './proof.js';
import { accepts } from './proofs/headers.js';

const dualEra = (mutation) => ({ ...mutation, options: { legacy: true } });
const failures = (run) => complaints(run).filter((complaint) => !/^(warning|info) /.test(complaint));

describe.concurrent('no false alarm', () => {
  test('the text that is not JSON is whole, so that no parser waits for the rest of it', async ({ expect }) => {
    const { calls } = await judged({}, { only: ['negative-not-json'] });
    expect(calls.filter(({ body }) => parseJson(body) === undefined)).toMatchObject([
      { body: expect.stringMatching(/^\{[^{}"]+\}$/) },
    ]);
  });

  test.for([
    ['text', 'Missing session ID', 400],
    ['an error without the id', { id: null, ...failure(-32000) }, 400],
    ['an error with an id of its own', { id: 'server-error', ...failure(-32600) }, 400],
    ['an unknown method', failure(-32601), 404],
    ['no body', [], 406],
  ])('a dual-era server may refuse a legacy version header with %s', async ([, reply, status], { expect }) => {
    const routesByHeader = answers(
      ({ headers, meta }) => headers['mcp-protocol-version'] === '2025-11-25' && meta[MetaKey.version],
      reply,
      status,
    );
    const run = await judged(dualEra(routesByHeader), { only: ['negative-version-*', 'negative-legacy-*'] });
    expect(failures(run)).toEqual([]);
    expect(complaints(run)).toContain('warning header.version-mismatch');
  });

  test('numbered placeholders are no sequence of ids', ({ expect }) => {
    expect(areGuessable(['session-1', 'session-2'])).toBe(true);
    expect(areGuessable(['[redacted-1]', '[redacted-2]'])).toBe(false);
    expect(areGuessable(['[redacted-1]', '[redacted-1]'])).toBe(true);
  });

  test('a stream need not be primed for a request without a version header', async ({ expect }) => {
    const unprimed = result(
      ({ method, headers }) => method === 'ping' && !headers['mcp-protocol-version'],
      (_, { reply }) => Object.assign(reply, { stream: true }),
    );
    const run = await judged(dualEra(unprimed), {
      ...LEGACY,
      only: ['golden-call-tools', 'golden-legacy-no-version-header'],
    });
    expect(run.calls.filter(({ method, reply }) => method === 'ping' && reply.stream)).toHaveLength(1);
    expect(run.exercised).toContain('legacy.sse-priming');
    expect(complaints(run)).toEqual([]);
  });

  test('a tool that fails with every capability too does not fail for want of one', async ({ expect }) => {
    const failsInTheEnd = both(
      errors(-32021, (sent, { tool, reply }) => {
        if (tool !== 'greet') return;
        Object.assign(sent, { code: -32603, data: undefined });
        reply.status = 200;
      }),
      refuses(({ tool, params }) => tool === 'greet' && params.inputResponses, -32603),
    );
    const facts = { tools: { report: { arguments: { outcome: 'failure' } } } };
    expect(complaints(await judged(failsInTheEnd, { only: ['golden-call-tools'], facts }))).toEqual([]);
  });
});

test('information is given once in a run, in the same case each time', async ({ expect }) => {
  const habits = both(
    result(always, ({ _meta }) => Object.assign(_meta, { 'example.com/key': 1 })),
    errors(-32602, (sent) => Object.assign(sent, { message: `${sent.message}\n    at dispatch` })),
    refuses(({ tool }) => tool === 'whoami' || tool === 'list_colors', -32000),
  );
  const told = async (concurrency) => {
    const { findings } = await judged(habits, { concurrency });
    return findings.map((finding) => [finding.severity, finding.rule, finding.case].join(' ')).sort();
  };
  const first = await told(8);
  expect(first.map((line) => line.split(' ', 2).join(' '))).toEqual(
    ['error.legacy-range', 'error.message-brief', 'http.authenticates', 'meta.key-reverse-dns'].map(
      (id) => `info ${id}`,
    ),
  );
  expect(await told(1)).toEqual(first);
});

test('a version served as if it were a legacy one is one fault, whatever form its result has', async ({ expect }) => {
  const isOld = ({ meta }) => meta[MetaKey.version] < '2024';
  const run = await judged(answers(isOld, { result: { tools: [] } }), { only: ['negative-unsupported-version'] });
  expect(complaints(run)).toEqual(['error version.unsupported-error']);
});

test.for([
  ['a URI', (text) => ({ content: [{ type: 'resource_link', name: 'a', uri: text }] }), 'warning resources.uri-valid'],
  [
    'a URI of its own making',
    () => ({ content: [{ type: 'resource_link', name: 'a', uri: 'no uri' }] }),
    'error resources.uri-valid',
  ],
  ['the whole content', (text) => ({ content: text }), 'error tools.call-shape'],
])('a tool that returns our argument as %s', async ([, make, complaint], { expect }) => {
  const echoes = result('echo', (served, { params }) => Object.assign(served, make(params.arguments.text)));
  const facts = { tools: { echo: { arguments: { text: 'some words' } } } };
  expect(complaints(await judged(echoes, { facts, only: ['golden-call-tools'] }))).toEqual([complaint]);
});

test("a prompt's argument that is named like a URI is given one that the server listed", async ({ expect }) => {
  const needsUri = result('prompts/list', ({ prompts }) => {
    prompts[0].arguments = [{ name: 'resourceUri', required: true }];
  });
  const { calls } = await judged(needsUri, { only: ['golden-get-prompts'] });
  expect(calls.map(({ params }) => params.arguments)).toContainEqual({ resourceUri: 'reference://readme' });
});

test('a bare 503 counts as a rate limit, though a later call would be served', async ({ expect }) => {
  let calls = 0;
  const limited = answers(({ tool }) => tool === 'whoami' && ++calls % 3 === 0, [], 503);
  const run = await judged(limited, {
    facts: { tools: { whoami: { rateLimit: 9 } } },
    only: ['negative-too-many-calls'],
  });
  expect([complaints(run), run.exercised]).toEqual([[], expect.arrayContaining(['tools.rate-limited'])]);
});

test.concurrent.for([
  ['checks its headers', {}, []],
  [
    'serves a raw byte',
    accepts('mcp-param-region', (sent, wanted) => sent === wanted),
    ['error header.invalid-characters'],
  ],
])('a server with slow tools that %s is judged by the header rules', async ([, { before }, found], { expect }) => {
  const slow = {
    async before(call) {
      if (call.tool) await sleep(1_100);
      before?.(call);
    },
  };
  const run = await judged(slow, { only: ['negative-param-raw-bytes', 'golden-param-name-any-case'] });
  const outcomeOf = (name) => run.results.find((result) => result.name === name);
  expect(complaints(run)).toEqual(found);
  expect(run.exercised).toContain('header.invalid-characters');
  expect(outcomeOf('golden-param-name-any-case').outcome).toBe('passed');
});

test('a server that cannot read text outside ASCII fails for that alone', async ({ expect }) => {
  const asciiOnly = request(
    ({ body }) => /[^\0-\x7f]/.test(body),
    (call) => call.answer({ id: null, ...failure(-32700) }),
  );
  const only = ['golden-non-ascii-input', 'golden-request-ids', 'golden-vary-calls'];
  expect(complaints(await judged(asciiOnly, { ...STDIO, only }))).toEqual(['error stdio.reads-utf8']);
});
