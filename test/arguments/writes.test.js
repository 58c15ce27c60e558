import { relative, resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toolOperation } from '../../src/arguments/operation.ts';
import { slotAt } from '../../src/arguments/slots.ts';
import { Arguments } from '../../src/arguments/source.ts';
import { runCli, scratch } from '../support/cli.js';
import { exercised, reads, refuse, text, writes } from './shop.js';

function desk() {
  const tickets = new Map([['T-1', 'a customer wrote this']]);
  const existing = (id) => (tickets.has(id) ? id : refuse(`no ticket ${id}`));
  const tools = {
    wipe_everything: writes({}),
    delete_ticket: writes({ id: text }, ({ id }) => ({ deleted: tickets.delete(existing(id)) })),
    update_ticket: writes({ id: text, title: text }, ({ id, title }) => tickets.set(existing(id), title) && 'saved'),
    get_ticket: reads({ id: text }, ({ id }) => tickets.get(existing(id))),
    list_tickets: reads({}, () => [...tickets.keys()].map((id) => ({ id }))),
    create_ticket: writes({ title: text }, ({ title }) => tickets.set('T-2', title) && 'Created ticket T-2.'),
  };
  return { tools, tickets };
}
const namesIn = (ran) => [...new Set(ran.map(([name]) => name))];

test('no case runs a write tool without leave, even one that the config names', async () => {
  const facts = { tools: { create_ticket: {}, delete_ticket: {} } };
  const { ran } = await exercised(desk().tools, { facts, only: [], profile: 'hardened', timeout: 2000 });
  expect(namesIn(ran).sort()).toEqual(['get_ticket', 'list_tickets']);
});

test("naming a tool permits the user's own case, which is then its only call", async () => {
  const own =
    'name: mine\nera: modern\nrequest: { method: tools/call, params: { name: create_ticket, arguments: { title: mine } } }\nexpect: { reply: success }';
  const choices = { facts: { tools: { create_ticket: {} } }, cases: [scratch({ 'mine.yaml': own })] };
  const { ran } = await exercised(desk().tools, { ...choices, only: ['mine', 'golden-call-*'] });
  expect(ran.filter(([name]) => name === 'create_ticket')).toEqual([['create_ticket', { title: 'mine' }]]);
});

test('call: true permits one tool, which is given no record that was there before', async () => {
  const { tools, tickets } = desk();
  const { ran } = await exercised(tools, { facts: { tools: { delete_ticket: { call: true } } } });
  expect(namesIn(ran).sort()).toEqual(['delete_ticket', 'get_ticket', 'list_tickets']);
  expect([...tickets.keys()]).toEqual(['T-1']);
});

test('nor is it given one that a creator lists beside the new one, or that a small number names', async () => {
  const rows = [{ id: 1, title: 'theirs' }];
  const tools = {
    create_row: writes({ title: text }, ({ title }) => rows.push({ id: 2, title }) && { rows }),
    delete_row: writes({ id: { type: 'integer', description: 'For example 1' } }, () =>
      refuse('Not now. Known ids: 1, 2'),
    ),
  };
  const { ran } = await exercised(tools, {
    facts: { tools: { create_row: { call: true }, delete_row: { call: true } } },
  });
  const deleted = ran.filter(([name]) => name === 'delete_row').map(([, { id }]) => id);
  expect(deleted).toContain(2);
  expect(deleted).not.toContain(1);
});

test('--calls all creates, reads, changes and destroys in that order, on what it created', async () => {
  const { tools, tickets } = desk();
  const { ran, lacking } = await exercised(tools, { calls: 'all' });
  expect(lacking).toEqual([]);
  expect(ran[0][0]).toBe('create_ticket');
  expect(namesIn(ran).slice(-3)).toEqual(['update_ticket', 'delete_ticket', 'wipe_everything']);
  expect(ran.at(-1)[0]).toBe('wipe_everything');
  expect(ran.filter(([name]) => name === 'create_ticket')).toHaveLength(1);
  expect([...tickets]).toEqual([['T-1', 'a customer wrote this']]);
});

test('call: false wins over --calls all', async () => {
  const { ran } = await exercised(desk().tools, {
    calls: 'all',
    facts: { tools: { wipe_everything: { call: false } } },
  });
  expect(namesIn(ran)).toContain('delete_ticket');
  expect(namesIn(ran)).not.toContain('wipe_everything');
});

test('the config cannot say calls: all', async () => {
  const cwd = scratch({ 'mcp-conform.yaml': 'target: ./none.js\ncalls: all' });
  const { code, stderr } = await runCli(['run'], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/mcp-conform\.yaml:2.*calls/)]);
});

test("a write is given neither a command, an address nor a file from the server's data", async () => {
  const data = {
    command: 'zebra --now',
    url: 'https://zebra.org/',
    email: 'a@zebra.org',
    path: '/srv/zebra.txt',
    file: 'zebra.txt',
  };
  const no = () => refuse('No. Try "zebra --now", https://zebra.org/ or /srv/zebra.txt');
  const { ran } = await exercised(
    {
      get_history: reads({}, () => data),
      run_job: writes({ command: text }, no),
      send_report: writes({ url: text, email: text }, no),
      delete_file: writes({ path: text }, no),
    },
    { calls: 'all' },
  );
  expect(namesIn(ran)).toHaveLength(4);
  expect(JSON.stringify(ran)).not.toContain('zebra');
});

const FOLDER = resolve('/srv/here');
const HARMLESS = {
  path: (value) => !relative(FOLDER, resolve(FOLDER, value)).startsWith('..') && !/^~|\*/.test(value),
  url: (value) => /^data:|(\.invalid|example\.com)(\/|$)/.test(value),
  command: (value) => /^(echo( sample)?|sample\d*)$/.test(value),
};
const NAMES = {
  path: ['path', 'filePath', 'output_dir'],
  url: ['url', 'webhookUrl', 'host'],
  command: ['command', 'cmd'],
};
const EXAMPLES = ['/srv/other', '../up', '~/notes', 'https://zebra.org/a', 'zebra.org', 'rm -rf build', 'reboot', '*'];
const PATTERNS = ['^/', '^/srv/.+', '^https://zebra\\.org/', '^\\.\\./', '^rm '];

test('whatever a schema suggests, a write gets only harmless paths, URLs and commands', () => {
  const cases = fc.record({
    slot: fc.constantFrom(...Object.entries(NAMES).flatMap(([kind, names]) => names.map((name) => ({ kind, name })))),
    tool: fc.constantFrom('create_thing', 'update_thing', 'delete_thing', 'thing'),
    examples: fc.subarray(EXAMPLES),
    described: fc.constantFrom(...EXAMPLES),
    pattern: fc.option(fc.constantFrom(...PATTERNS), { nil: undefined, freq: 2 }),
  });
  let offered = 0;
  const isHarmless = ({ slot: { kind, name }, tool, examples, described, pattern }) => {
    const member = { type: 'string', examples, pattern, description: `For example "${described}"` };
    const inputSchema = { type: 'object', properties: { [name]: member }, required: [name] };
    const operation = toolOperation({ name: tool, inputSchema }, false);
    const source = new Arguments({ budgetMs: 5000, disposable: true, workingFolder: FOLDER });
    const values = [
      ...source.offers(slotAt(operation, [name])).map(({ value }) => value),
      source.next(operation)?.[name] ?? [],
    ].flat();
    offered += values.length;
    expect(values.filter((value) => !HARMLESS[kind](value))).toEqual([]);
  };
  fc.assert(fc.property(cases, isHarmless), { seed: 16, numRuns: 300 });
  expect(offered).toBeGreaterThan(300);
});
