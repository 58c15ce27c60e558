import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { shop as plain, reads, text, writes } from '../arguments/shop.js';
import { answers, both, descriptor, EMPTY } from '../rules/mutations.js';
import { runCli, scratch } from '../support/cli.js';
import { startMutant } from '../support/mutant.js';
import { expected, narrowed, reported, shop } from './bugs.js';

describe('bugs in input, data and state', () => {
  const bugs = ['query-as-regex', 'null-title', 'shared-variable', 'read-after-delete'];
  const server = () =>
    narrowed(
      'list_products',
      'search_products',
      'get_product',
      'get_quote',
      'create_order',
      'get_order',
      'delete_order',
    );
  let found;
  const saved = (name) => readFileSync(join(found.out, 'cases', `fuzz-${name}.yaml`), 'utf8');
  const replay = (given) =>
    runCli(
      [
        'run',
        '--only-cases',
        '--cases',
        join(found.out, 'cases'),
        '--calls',
        'all',
        '--stdio',
        '--',
        ...shop('2', given),
      ],
      server(),
    );
  beforeAll(async () => {
    found = await runCli(
      ['fuzz', '--seed', '1', '--time', '120', '--calls', 'all', '--stdio', '--', ...shop('2', bugs)],
      server(),
    );
  });

  test('are each reported once, and fail the run', () => {
    expect(reported(found.evidence)).toEqual(expected(bugs));
    expect(found.code).toBe(1);
  });

  test('are shrunk', () => {
    expect(saved('search_products-no-crash')).toMatch(/arguments:\n +query: .{1,3}\nrule/);
    const sequence = saved('get_order-no-crash');
    expect(sequence.match(/(?<=name: )\w+_order$/gm)).toEqual(['create_order', 'delete_order', 'get_order']);
    expect(sequence).toContain('{{created}}');
  });

  test('leave small evidence that verifies', async () => {
    expect(found.evidence.exchanges.length).toBeLessThan(150);
    const verified = await runCli(['verify', join(found.out, 'evidence.json')]);
    expect(verified.stdout).toContain('VERIFIED');
  });

  test('are saved as cases that fail until the bugs are fixed', async () => {
    const [before, after] = await Promise.all([replay(bugs), replay([])]);
    expect([before.code, reported(before.evidence)]).toEqual([1, expected(bugs)]);
    expect([after.code, reported(after.evidence)]).toEqual([0, []]);
  });
});

test('a sound server passes, gets the same requests for the same seed, and has no write tool called', async () => {
  const decoys = ['get_rate', 'read_log', 'get_invoice', 'list_returns', 'convert_unit', 'match_titles'];
  const servers = [0, 1].map(() => narrowed(...decoys.slice(1), 'create_order', 'delete_order'));
  const runs = await Promise.all(
    [...servers, narrowed('get_rate', 'get_weather')].map((server) =>
      runCli(['fuzz', '--seed', '7', '--stdio', '--', ...shop('2')], server),
    ),
  );
  expect(runs.map(({ code, evidence }) => [code, reported(evidence)])).toEqual([
    [0, []],
    [0, []],
    [0, []],
  ]);
  const [first, second] = servers.map(({ calls }) => calls());
  expect(first.length).toBeGreaterThan(200);
  expect(second).toEqual(first);
  expect(first.filter((call) => call.includes('_order'))).toEqual([]);
});

test.for([
  ['without --calls all', [], ['get_note', 'save_note']],
  ['with --calls all', ['--calls', 'all'], ['add_note', 'get_note', 'save_note']],
])('the config decides which write tools are called, %s', async ([, flags, called]) => {
  const tool = (kind) => kind({ 'note?': { enum: ['a', 'b'] } });
  const tools = { get_note: tool(reads), add_note: tool(writes), save_note: tool(writes), drop_note: tool(writes) };
  const ran = [];
  const { url, close } = await startMutant(plain(tools, {}, ran));
  onTestFinished(close);
  const cwd = scratch({ 'mcp-conform.yaml': 'tools: { save_note: { call: true }, drop_note: { call: false } }' });
  expect((await runCli(['fuzz', url, ...flags], { cwd })).code).toBe(0);
  expect([...new Set(ran.map(([name]) => name))].sort()).toEqual(called);
  expect(ran.some(([name, given]) => name === 'save_note' && given?.note === 'b')).toBe(flags.length > 0);
});

test('--era all fuzzes each era, and saves a bug that both show once', async () => {
  const target = ['--stdio', '--', ...shop('2', ['enum-branch'])];
  const { code, stdout, out } = await runCli(['fuzz', '--era', 'all', ...target], narrowed('convert_price'));
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^Eras: modern \S+ and legacy \S+ tested/m)]);
  expect(stdout).not.toContain('Not tested');
  expect(readdirSync(join(out, 'cases'))).toEqual(['fuzz-convert_price-no-crash.yaml']);
  expect((await runCli(['verify', out])).stdout).toContain('VERIFIED');
});

test('with no call that succeeds there is no verdict', async () => {
  const { code, stdout } = await runCli(
    ['fuzz', '--stdio', '--', ...shop('2')],
    narrowed('get_invoice', 'create_order'),
  );
  expect([code, stdout]).toEqual([3, expect.stringContaining('no call succeeded')]);
});

test('no made-up value strays from the reserved addresses, the working folder, or our own process number', async () => {
  const properties = { path: text, url: text, command: text, pid: { type: 'integer' } };
  const inputSchema = { type: 'object', properties, required: Object.keys(properties) };
  const { url, calls, close } = await startMutant(
    both(descriptor('echo', { inputSchema }), answers('echo', { result: EMPTY })),
  );
  onTestFinished(close);
  const others = ['report', 'count_up'].map((name) => `${name}: { call: false }`);
  const cwd = scratch({ 'mcp-conform.yaml': `tools: { ${others} }` });
  await runCli(['fuzz', url, '--time', '3'], { cwd });
  const sent = calls.filter(({ tool }) => tool === 'echo').map(({ params }) => params.arguments);
  expect(sent.length).toBeGreaterThan(3);
  for (const { path, url, command, pid } of sent) {
    expect(path).not.toMatch(/^[/~]|\.\./);
    expect(url).toMatch(/^$|^reference:|^https:\/\/(sample\.invalid|example\.com)\b|^[\w.]+$/);
    expect(command).toMatch(/^$|^echo|^sample/);
    expect(pid).toBeGreaterThan(2 ** 22);
  }
});

describe('run warns, and names the cause,', () => {
  const warnings = async (bugs, tools, env, ...flags) => {
    const { evidence } = await runCli(
      ['run', '--only', 'golden-vary-calls', ...flags, '--stdio', '--', ...shop('2', bugs)],
      { env: { ...narrowed(...tools).env, ...env } },
    );
    expect(evidence.verdict).toBe('pass');
    return evidence.findings.map(({ rule, subject, actual }) => `${rule} ${subject} ${actual}`).sort();
  };

  test('of one odd record, and of optional arguments that are not', async () => {
    expect(
      await warnings(['null-title', 'one-of-two-required'], ['list_products', 'get_product', 'find_product']),
    ).toEqual([
      expect.stringMatching(/^handler.optional-arguments find_product .*is required/),
      expect.stringMatching(/^handler.output-conforms get_product .*title/),
    ]);
  });

  test('of a zero divisor and a big integer in unannotated tools, with --calls all', async () => {
    const tools = ['list_products', 'export_product', 'unit_price'];
    expect(await warnings(['divide-by-zero', 'big-integer'], tools, { SHOP_UNMARKED: '1' }, '--calls', 'all')).toEqual([
      expect.stringMatching(/^handler.no-crash export_product .*BigInt/),
      expect.stringMatching(/^handler.output-conforms unit_price /),
    ]);
  });
});
