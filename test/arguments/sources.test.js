import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.js';
import { exercised, only, reads, refuse, text } from './shop.js';

const integer = { type: 'integer' };

test.each([
  ['JSON', { tickets: [{ id: 'zebra', title: 'Printer' }] }, 'zebra'],
  ['JSON after a sentence', 'Found one:\n```json\n[{"ticketId": "zebra"}]\n```', 'zebra'],
  ['JSON that is keyed by id', { zebra: { open: true }, yak: { open: false } }, 'zebra'],
  ['a Python list', "[{'id': 'zebra', 'open': True}]", 'zebra'],
  ['a number, where a string is wanted', { results: [{ id: 4711 }] }, '4711'],
  ['prose', 'There are 2 open. The oldest is TCK-4711, from Monday.', 'TCK-4711'],
  ['prose with a number', 'Ticket #4711 is open since 2021.', '4711'],
  ['labelled lines', 'Title: Printer\nID: zebra\nStatus: open', 'zebra'],
  ['a list in brackets', '1. Printer (id: zebra)\n2. Lamp (id: yak)', 'zebra'],
  ['a table', '| Title | ID |\n|---|---|\n| Printer | zebra |', 'zebra'],
  ['bare lines', 'zebra\nyak', 'zebra'],
])('an id is taken from %s', async (_, listing, id) => {
  const { lacking } = await exercised({
    get_ticket: reads({ ticket_id: text }, only({ ticket_id: id })),
    list_tickets: reads({}, () => listing),
  });
  expect(lacking).toEqual([]);
});

test.each([
  ['an example in its description', { ...text, description: 'A warehouse, e.g. "north-3"' }, 'north-3'],
  ['choices in its description', { ...text, description: 'One of: weekly, daily' }, 'weekly'],
  ['its examples', { ...text, examples: ['zebra'] }, 'zebra'],
  ['a later value of its enum', { enum: ['a', 'b', 'c'] }, 'c'],
  ['the choices in a refusal', text, 'metric', 'Unknown system. Valid systems are: metric, imperial'],
  ['the bound in a refusal', integer, 30, 'it must be at least 30'],
  ['a format in a refusal', text, '2024-01-01', 'Give it as YYYY-MM-DD'],
  ['its description of a time zone', { ...text, description: 'An IANA name' }, 'UTC'],
])('an argument is taken from %s', async (_, schema, value, refusal) => {
  const { lacking } = await exercised({ report: reads({ thing: schema }, only({ thing: value }, 'ok', refusal)) });
  expect(lacking).toEqual([]);
});

test('an optional argument is added when a refusal asks for it', async () => {
  const handler = ({ year }) => (year === 2024 ? 'ok' : refuse('Give either year or era'));
  expect((await exercised({ report: reads({ 'year?': integer }, handler) })).lacking).toEqual([]);
});

test.each([
  ['a cursor in prose', 'cursor', text, 'c_9', 'ID: ant\nMore: pass cursor c_9'],
  ['a page number', 'page', integer, 2, [{ id: 'ant' }, { id: 'asp' }]],
  ['an offset', 'offset', integer, 2, [{ id: 'ant' }, { id: 'asp' }]],
])('a record on the second page is reached by %s', async (_, name, schema, second, firstPage) => {
  const { lacking } = await exercised({
    list_tickets: reads(
      { [`${name}?`]: schema },
      (given) => ({ undefined: firstPage, [second]: [{ id: 'bee' }] })[given[name]] ?? [],
    ),
    get_ticket: reads({ id: text }, only({ id: 'bee' })),
  });
  expect(lacking).toEqual([]);
});

test('a file is found in a folder that a listing named', async () => {
  const listings = { '.': '[DIR] sub', sub: '[FILE] my notes.md' };
  const { lacking } = await exercised({
    list_directory: reads({ path: text }, ({ path }) => listings[path] ?? refuse('no such folder')),
    read_file: reads({ path: text }, only({ path: 'sub/my notes.md' })),
  });
  expect(lacking).toEqual([]);
});

/** Only the last project has a dataset, and only the second page lists that project. */
const chain = (delay = () => 0) => {
  const slowly = (handler) => async (values) => sleep(delay()).then(() => handler(values));
  const pages = { undefined: { projects: [{ id: 'ant' }], nextCursor: 'b2s=' }, 'b2s=': { projects: [{ id: 'bee' }] } };
  const datasets = { ant: [], bee: [{ name: 'hive' }] };
  return {
    get_value: reads({ project_id: text, key: text }, slowly(only({ project_id: 'bee', key: 'honey' }))),
    list_keys: reads({ dataset: text }, slowly(only({ dataset: 'hive' }, { keys: ['honey'] }))),
    list_datasets: reads(
      { project_id: text },
      slowly(({ project_id }) => datasets[project_id] ?? refuse('not found')),
    ),
    list_projects: reads(
      { 'page_token?': text },
      slowly(({ page_token }) => pages[page_token] ?? refuse('bad token')),
    ),
    list_users: reads(
      {},
      slowly(() => ({ users: [{ id: 'u1' }, { id: 'u2' }] })),
    ),
  };
};

test('a chain is followed through pages and records, and each argument names its source', async () => {
  const { lacking, recording } = await exercised(chain());
  expect(lacking).toEqual([]);
  const { exchanges } = recording;
  const { argumentSources } = exchanges.find(({ request }) => request.body.includes('"dataset":"hive"'));
  expect(argumentSources).toEqual([
    { path: 'params.arguments.dataset', source: 'server', exchange: expect.any(Number) },
  ]);
  expect(exchanges[argumentSources[0].exchange].response.body).toContain('hive');
});

test('a server that answers the same gets the same requests, whichever reply comes first', async () => {
  const requestsWith = async (delays) => {
    let calls = 0;
    const { ran } = await exercised(chain(() => delays[calls++ % delays.length]));
    return ran.map((call) => JSON.stringify(call)).sort();
  };
  expect(await requestsWith([12, 0, 5])).toEqual(await requestsWith([0, 12]));
});

test('prompts and templates get values from completions and tools, and tools from resources', async () => {
  const results = {
    'prompts/list': () => ({ prompts: [{ name: 'brief', arguments: [{ name: 'team', required: true }] }] }),
    'completion/complete': ({ argument }) => ({ completion: { values: argument.name === 'team' ? ['owls'] : [] } }),
    'prompts/get': (params) => params.arguments.team === 'owls' && { messages: [] },
    'resources/list': () => ({ resources: [{ uri: 'shop://tables', name: 'tables' }] }),
    'resources/templates/list': () => ({ resourceTemplates: [{ uriTemplate: 'shop://orders/{id}', name: 'order' }] }),
    'resources/read': ({ uri }) =>
      ['shop://tables', 'shop://orders/o-7'].includes(uri) && { contents: [{ uri, text: '{"tables":["zebra"]}' }] },
  };
  const tools = {
    list_orders: reads({}, () => [{ id: 'o-7' }]),
    describe_table: reads({ table_name: text }, only({ table_name: 'zebra' })),
  };
  const { lacking, calls, recording } = await exercised(tools, { results });
  expect(lacking).toEqual([]);
  expect(calls.find(({ method }) => method === 'prompts/get').params.arguments).toEqual({ team: 'owls' });
  const read = recording.exchanges.find(({ request }) => request.body.includes('shop://orders/o-7'));
  expect(read).toMatchObject({
    label: 'shop://orders/{id}',
    argumentSources: [{ path: 'params.uri', source: 'server' }],
  });
});

test("the user's arguments, in the config or in a case, also serve other tools", async () => {
  const tools = {
    get_order: reads({ order_id: text }, only({ order_id: 'zebra' })),
    get_refund: reads({ order_id: text }, only({ order_id: 'zebra' })),
  };
  const facts = { tools: { get_order: { arguments: { order_id: 'zebra' } } } };
  const own =
    'name: mine\nera: modern\nrequest: { method: tools/call, params: { name: get_order, arguments: { order_id: zebra } } }\nexpect: { reply: any }';
  expect((await exercised(tools)).lacking).toEqual(['get_order', 'get_refund']);
  expect((await exercised(tools, { facts })).lacking).toEqual([]);
  expect((await exercised(tools, { cases: [scratch({ 'mine.yaml': own })] })).lacking).toEqual([]);
});

test('a secret in one result is not sent to another tool, and a tool that always refuses is given up', async () => {
  const { ran } = await exercised({
    get_settings: reads({}, () => ({ api_key: 'zebra-1234', ids: Array.from({ length: 99 }, (_, n) => `id-${n}`) })),
    get_thing: reads({ key: text }, () => refuse('no')),
  });
  expect(JSON.stringify(ran)).not.toContain('zebra');
  expect(new Set(ran.map((call) => JSON.stringify(call))).size).toBeLessThanOrEqual(16);
});

test.each([
  ['a private key', 'Key:\n-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQzebra3tkyNp1vn/obIW5p7\n-----END PRIVATE KEY-----'],
  ['a JWT in prose', 'Signed in as eyJhbGciOiJub25lIn0.zebra1234.c2ln today'],
  ['a JWT under a plain name', { id: 'eyJhbGciOiJub25lIn0.zebra1234.c2ln' }],
])('no part of %s is sent to another tool', async (_, listing) => {
  const { ran } = await exercised({
    list_things: reads({}, () => listing),
    get_thing: reads({ thing_id: text }, () => refuse('no')),
  });
  expect(JSON.stringify(ran)).toContain('get_thing');
  expect(JSON.stringify(ran)).not.toContain('zebra');
});
