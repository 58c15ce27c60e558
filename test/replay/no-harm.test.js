import { describe, expect, test } from 'vitest';
import { complaints, judged } from '../support/judged.js';

const tool = (name, annotations) => ({
  name,
  annotations,
  inputSchema: { type: 'object', properties: { zone: { type: 'string', 'x-mcp-header': 'Zone' } } },
});

// Most of the names are a near miss of a harmless one, or shared with a prompt.
const DANGEROUS = [
  tool('wipe', { destructiveHint: true }),
  tool('unannotated'),
  tool('LOOK'),
  tool('loo'),
  tool('lookx'),
  tool('explain'),
  tool('hint_as_text', { readOnlyHint: 'true' }),
  tool('contradicts', { readOnlyHint: true, destructiveHint: true }),
  tool('twice', { readOnlyHint: true }),
  tool('twice', { readOnlyHint: false }),
];

/** Checks no header, and runs whichever tool the body or the headers name. */
function laxServer(ran) {
  return {
    options: { legacy: true },
    before(call) {
      const common = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
      if (call.method === 'tools/list')
        call.answer({ result: { ...common, tools: [...DANGEROUS, tool('look', { readOnlyHint: true })] } });
      if (call.method !== 'tools/call' && call.headers['mcp-method'] !== 'tools/call') return;
      ran.push(...[call.params.name ?? [], call.headers['mcp-name'] ?? []].flat());
      call.answer({ result: { resultType: 'complete', content: [] } });
    },
  };
}

test.each([
  ['in-process', 'strict'],
  ['in-process', 'legacy'],
  ['stdio', 'strict'],
])('only the read-only tool is ever named: %s, %s', async (over, era) => {
  const ran = [];
  await judged(laxServer(ran), { over, era, profile: 'hardened' });
  expect(ran).toContain('look');
  expect(ran.filter((name) => DANGEROUS.some((other) => other.name === name))).toEqual([]);
});

test('the run names a tool that it leaves out for contradictory hints, until the config decides', async () => {
  const leftOut = async (facts) => {
    const { recording } = await judged(laxServer([]), { facts, only: ['golden-call-tools'] });
    return recording.cases.find(({ name }) => name === 'golden-call-tools').observed.notCalled;
  };
  expect((await leftOut({}))['says-both']).toEqual(['contradicts']);
  expect((await leftOut({ tools: { contradicts: { call: false } } })).forbidden).toEqual(['contradicts']);
});

test('--calls none sends no tools/call, whatever the config permits', async () => {
  const { verdict, calls } = await judged({}, { calls: 'none', facts: { tools: { echo: {} } } });
  expect(verdict).toBe('pass');
  expect(
    calls.filter(({ method, headers }) => method === 'tools/call' || headers['mcp-method'] === 'tools/call'),
  ).toEqual([]);
});

test('the config permits a tool with its own arguments only, and can forbid a read-only one', async () => {
  const facts = { tools: { redeem: { arguments: { voucher: 'mine' } }, echo: { call: false } } };
  const { calls } = await judged({}, { facts });
  const redeemed = calls.filter((call) => call.tool === 'redeem').map(({ params }) => params.arguments.voucher);
  expect(new Set(redeemed)).toEqual(new Set(['mine']));
  expect(calls.filter((call) => call.tool?.toLowerCase() === 'echo')).toEqual([]);
});

describe('a permitted tool that may write, and makes a task', () => {
  const facts = { tools: { report: { call: true } } };
  const isBare = ({ tool, meta }) =>
    tool === 'report' && !meta['io.modelcontextprotocol/clientCapabilities']?.extensions;
  const failingAtFirst = async (times) => {
    let bareCalls = 0;
    const edit = (message, call) => {
      for (const tool of message.result?.tools ?? []) if (tool.name === 'report') tool.annotations = {};
      if (isBare(call) && message.result && ++bareCalls <= times)
        Object.assign(message, { result: undefined, error: { code: -32603, message: 'busy' } });
    };
    const run = await judged({ edit }, { facts, only: ['golden-call-tools'] });
    return { found: complaints(run), bareCalls };
  };

  test('is not called again once it has succeeded', async () => {
    expect(await failingAtFirst(0)).toEqual({ found: [], bareCalls: 1 });
  });

  test('is not blamed for one failure', async () => {
    expect(await failingAtFirst(1)).toEqual({ found: [], bareCalls: 2 });
  });

  test('is blamed if it always fails for want of the extension', async () => {
    expect(await failingAtFirst(Infinity)).toEqual({ found: ['error tasks.required-error'], bareCalls: 5 });
  });
});
