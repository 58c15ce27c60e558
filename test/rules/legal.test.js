// Servers that use a freedom which the specification gives them, and that a strict reading would blame.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MetaKey } from '../../src/protocol/constants.ts';
import { scratch } from '../support/cli.js';
import { complaints, judged, judgedTarget } from '../support/judged.js';
import { startMutant } from '../support/mutant.js';
import { failure } from './mutations.js';
import { severitiesOf } from './proof.js';

const faultsOf = (run) => complaints(run).filter((complaint) => !complaint.startsWith('info '));

test('a list with more pages than our limit could not run', async () => {
  const run = await judged({}, { only: ['golden-list-tools'], limits: { pages: 1 } });
  expect(faultsOf(run)).toEqual([expect.stringMatching(/^could-not-run golden-list-tools: .*limits\.pages/)]);
});

test('-32021 may name elicitation when only another mode of it was declared', async () => {
  let refusals = 0;
  const edit = ({ error }, { meta }) => {
    if (error?.code !== -32021 || !meta[MetaKey.capabilities].elicitation?.url) return;
    if (error.data.requiredCapabilities.elicitation && ++refusals)
      error.data.requiredCapabilities = { elicitation: {} };
  };
  expect(faultsOf(await judged({ edit }, { only: ['golden-round-partial-capabilities'] }))).toEqual([]);
  expect(refusals).toBeGreaterThan(0);
});

test('a read may ask for input before the resource is looked up', async () => {
  const edit = (message, { method, params }) => {
    if (method !== 'resources/read' || !message.error || typeof params.uri !== 'string') return;
    const _meta = { [MetaKey.serverInfo]: { name: 'asking', version: '1' } };
    Object.assign(message, { error: undefined, result: { resultType: 'input_required', requestState: 'a', _meta } });
  };
  const only = ['negative-unknown-resource', 'negative-resource-not-a-uri'];
  const head = ({ method, reply, params }) =>
    method === 'resources/read' && typeof params.uri === 'string' && Object.assign(reply, { status: 200 });
  expect(faultsOf(await judged({ edit, head }, { only }))).toEqual([]);
});

test('a task may refuse polls that come sooner than its interval', async () => {
  const [due, pollIntervalMs] = [new Map(), 80];
  let refusals = 0;
  const run = await judged(
    {
      before(call) {
        if (call.method === 'tasks/get' && performance.now() < due.get(call.params.taskId) && ++refusals)
          call.answer(failure(1429));
      },
      edit({ result }) {
        if (!result?.taskId) return;
        result.pollIntervalMs = pollIntervalMs;
        due.set(result.taskId, performance.now() + pollIntervalMs);
      },
    },
    { only: ['golden-call-tools', 'golden-task-*', 'negative-task-*'] },
  );
  expect(faultsOf(run)).toEqual([]);
  expect(refusals).toBeGreaterThan(0);
});

test('a legacy server without sessions may number the events of each stream from 1', async () => {
  let session;
  const run = await judged(
    {
      options: { legacy: true },
      before(call) {
        if (call.method !== 'initialize') call.headers['mcp-session-id'] = session;
        let id = 0;
        call.reply.frame = (text) => `id: ${++id}\ndata: ${text}\n\n`;
      },
      priming: () => '',
      edit: (message, { reply }) => message.result && Object.assign(reply, { stream: true }),
      head({ reply }) {
        session ??= reply.headers['mcp-session-id'];
        delete reply.headers['mcp-session-id'];
      },
    },
    { era: 'legacy', only: ['golden-list-*'] },
  );
  expect(run.exercised).toContain('legacy.event-id-unique');
  expect(run.verdict).toBe('pass');
});

test('a legacy server may give equal errors without an id on two streams', async () => {
  const before = (call) => {
    if (call.httpMethod !== 'POST' || (call.message?.jsonrpc === '2.0' && typeof call.method === 'string')) return;
    call.reply.stream = true;
    call.answer({ id: null, ...failure(-32600) });
  };
  const run = await judged(
    { options: { legacy: true }, before },
    { era: 'legacy', only: ['negative-invalid-request'] },
  );
  expect(faultsOf(run)).toEqual([]);
});

test('a firewall may demand a User-Agent, and a server use any coding that was not ruled out', async () => {
  const { calls } = await judged({}, { only: ['golden-discover'] });
  expect(calls[0].headers).toMatchObject({
    'user-agent': expect.stringMatching(/^mcp-conform\/\d/),
    'accept-encoding': 'gzip, deflate, br',
  });
});

test('a slow tool is judged by the same rules as a quick one', async () => {
  const withOneTool = (ms) =>
    judged(
      {
        before: ({ tool }) => tool === 'add' && sleep(ms),
        results: {
          'tools/list': (result) => Object.assign(result, { tools: result.tools.filter(({ name }) => name === 'add') }),
        },
      },
      { only: ['golden-call-tools', 'negative-invalid-arguments', 'negative-tool-name-case', 'negative-call-*'] },
    );
  const [quick, slow] = await Promise.all([withOneTool(0), withOneTool(1_010)]);
  expect(quick.exercised).toContain('tools.input-validated');
  expect(slow.exercised).toEqual(quick.exercised);
  expect(slow.recording.exchanges.map(({ label }) => label)).toContain('add with every capability');
});

test("a user's case fails even if the rule that it names is for another era", async () => {
  const own = {
    name: 'mine',
    era: 'both',
    rule: 'legacy.ping',
    request: { method: 'tools/list' },
    expect: { error: 1 },
  };
  const run = await judged({}, { cases: [scratch({ 'mine.yaml': JSON.stringify(own) })], only: ['mine'] });
  expect(faultsOf(run)).toEqual([expect.stringMatching(/^error case\./)]);
});

test.each([
  ['refused with 401', 401, []],
  ['refused with 400', 400, []],
  ['served, with a warning', undefined, ['auth.credentials-needed']],
])('a URL without its key may be %s', async (_, status, rules) => {
  const asked = [];
  const { url, close } = await startMutant({
    before(call) {
      asked.push(call.url);
      if (status && !call.url.includes('api_key=')) call.answer([], status);
      call.url = '/mcp';
    },
  });
  const target = { kind: 'http', url: `${url}?team=a%20b&api_key=made-up-1234` };
  const run = await judgedTarget(target, { only: ['negative-no-credentials'] }).finally(close);
  expect(run.verdict).toBe('pass');
  expect(run.findings.map(({ rule }) => rule).filter((rule) => /credentials|token/.test(rule))).toEqual(rules);
  expect(asked).toContain('/mcp?team=a%20b');
});

test.each([
  ['fits the later one', { newer: 1 }, ['newer'], []],
  ['has no structure, like the later one', undefined, undefined, []],
  ['may fit a third', { newest: 1 }, ['newer'], ['warning']],
  ['breaks both alike', { newer: 1 }, ['older', 'newer'], ['error']],
])("a tool's schemas change during the run, and its result %s", async (_, structuredContent, later, severities) => {
  let called = false;
  const schemaOf = (required) => required && { type: 'object', required };
  const run = await judged(
    {
      before(call) {
        if (call.tool !== 'add') return;
        called = true;
        call.message.params.arguments = { a: 1, b: 2 };
      },
      results: {
        'tools/list'({ tools }) {
          const tool = tools.find(({ name }) => name === 'add') ?? {};
          tool.outputSchema = schemaOf(called ? later : ['older']);
          if (called) tool.inputSchema = { type: 'object' };
        },
        'tools/call': (result, { tool }) => tool === 'add' && Object.assign(result, { structuredContent }),
      },
    },
    { only: ['golden-call-tools', 'golden-list-any-connection', 'negative-invalid-arguments'] },
  );
  expect(severitiesOf(run, 'tools.structured-conforms')).toEqual(severities);
  expect(severitiesOf(run, 'tools.input-validated')).toEqual([]);
});
