import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { evidenceDigest } from '../../src/evidence/digest.ts';
import { runCli, scratch } from '../support/cli.js';
import { mutantHandler } from '../support/mutant.js';
import { exercised, only, reads, refuse, shop, text, writes } from './shop.js';

const TOOLS = {
  list_orders: reads({}, () => [{ id: 'order-zebra' }]),
  get_order: reads({ id: text }, only({ id: 'order-zebra' })),
  get_invoice: reads({ number: { type: 'integer' } }, () => refuse('No invoice has that number')),
  ...Object.fromEntries([...'abcdefg'].map((letter) => [`ship_${letter}`, writes({})])),
};
const ran = [];
const server = createServer(mutantHandler(shop(TOOLS, {}, ran)));
let url;
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${server.address().port}/mcp`;
});
afterAll(() => server.close());

test('every output says what the pass covered, and verify derives it again', async () => {
  const args = ['run', url, '--only', 'golden-call-*', '--format', 'html,junit,sarif,markdown'];
  const { code, stdout, evidence, out } = await runCli(args);
  expect(code).toBe(0);
  const line = 'Tools: 2 of 10 gave a real result, 1 only refused, 7 never called';
  expect(stdout).toContain(`${line}\nPASS`);
  expect(stdout).toContain('get_invoice: No invoice has that number');
  expect(stdout).toContain('ship_e and 2 more: it is not marked readOnlyHint');
  expect(stdout).toContain('tools: { ship_a: { call: true } }, or --calls all');
  for (const file of ['report.html', 'junit.xml', 'report.sarif', 'report.md']) {
    const report = readFileSync(join(out, file), 'utf8');
    for (const part of [line, 'get_order', 'No invoice has that number', 'ship_g: {', 'call: true'])
      expect(report, file).toContain(part);
  }
  expect(JSON.stringify(evidence)).not.toContain('order-zebra');

  const file = join(out, 'evidence.json');
  expect((await runCli(['verify', file])).code).toBe(0);
  evidence.derived.coverage.tools[2] = { name: 'get_invoice', outcome: 'succeeded' };
  writeFileSync(file, JSON.stringify({ ...evidence, digest: evidenceDigest(evidence) }));
  expect((await runCli(['verify', file])).code).toBe(1);
});

test('the output and the evidence say that --calls all was used, and --min-tools sets the exit code', async () => {
  const args = ['run', url, '--only', 'golden-call-*', '--calls', 'all', '--min-tools', '91'];
  const { code, stdout, evidence } = await runCli(args);
  expect(stdout).toContain('Tools: 9 of 10 gave a real result, 1 only refused (with --calls all)');
  expect([code, evidence.settings.calls]).toEqual([1, 'all']);
});

test.each([
  ['is met exactly', TOOLS, { minTools: 20 }, 'pass'],
  ['is missed', TOOLS, { minTools: 21 }, 'fail'],
  ['is missed when no tool may be called', TOOLS, { minTools: 1, calls: 'none' }, 'fail'],
  ['is missed when no tool is listed', {}, { minTools: 1 }, 'fail'],
  ['is not judged when the calls are skipped', TOOLS, { minTools: 1, only: ['golden-list-tools'] }, 'inconclusive'],
  [
    'is not judged after a timeout',
    { hang: reads({}, () => new Promise(() => {})) },
    { minTools: 1, timeout: 1500 },
    'inconclusive',
  ],
])('the floor %s', async (_, tools, choices, verdict) => {
  expect((await exercised(tools, choices)).verdict).toBe(verdict);
});

test('a failure without isError is no real result, but a log that quotes one is', async () => {
  const { lacking } = await exercised({
    as_text: reads({}, () => 'Error: no such table'),
    as_data: reads({}, () => ({ success: false })),
    log: reads({}, () => 'Error: disk full\nRecovered'),
    job: reads({}, () => ({ id: 7, status: 'error' })),
  });
  expect(lacking).toEqual(['as_text', 'as_data']);
});

test('each tool that is left out has its own reason', async () => {
  const tools = { a: reads({}), b: reads({}), c: reads({}), d: reads({ never: { not: {} } }) };
  const { derived } = await exercised(tools, { facts: { tools: { a: { call: false } } }, limits: { sample: 2 } });
  expect(derived.coverage.tools.map(({ remedy }) => remedy)).toEqual([
    'remove tools: { a: { call: false } }',
    undefined,
    'limits: { sample: 4 }',
    'tools: { d: { arguments: { never: … } } }',
  ]);
});

test('init writes the arguments that it found, marks the rest, and suggests calling no write tool', async () => {
  const cwd = scratch();
  ran.length = 0;
  expect((await runCli(['init', url], { cwd })).code).toBe(0);
  const written = readFileSync(join(cwd, 'mcp-conform.yaml'), 'utf8');
  expect(parse(written).tools).toBeUndefined();
  expect(written).toMatch(/"get_invoice".*NOT FOUND.*No invoice has that number/);
  const { tools } = parse(written.replace(/^# (?=tools:| {2})/gm, ''));
  expect(tools).toEqual({ get_order: { arguments: { id: 'order-zebra' } }, get_invoice: expect.anything() });
  expect(ran.filter(([name]) => name.startsWith('ship'))).toEqual([]);

  ran.length = 0;
  expect((await runCli(['init', url, '--calls', 'none'], { cwd: scratch() })).code).toBe(0);
  expect(ran).toEqual([]);
});

test('health samples a tool with the arguments that succeed', async () => {
  const cwd = scratch({
    'mcp-conform.yaml': 'health: { samples: 8, duration: 100ms, rate: 100, tools: [get_order, list_orders] }',
  });
  const { stdout, stderr } = await runCli(['health', url, '--keep-data'], { cwd });
  expect(stdout + stderr).toContain('Tools: 2 of 10 gave a real result');
  expect(ran.findLast(([name]) => name === 'get_order')[1]).toEqual({ id: 'order-zebra' });
});
