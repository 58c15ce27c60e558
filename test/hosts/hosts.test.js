import { Client as SecondClient } from '@modelcontextprotocol/client';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { expect, test } from 'vitest';
import { verify } from '../../src/index.ts';
import { HOSTS } from '../../src/jobs/server/hosts/table.ts';
import { hostRules } from '../../src/jobs/server/rules/hosts.ts';
import { runCli } from '../support/cli.js';
import { integer, listing, object, string, surveyed, tool } from './listing.js';

const ofHosts = ({ findings }) => findings.filter(({ rule }) => rule.startsWith('hosts.'));
const tableOf = ({ derived }) => derived.summary.tables.find(({ title }) => title === 'Hosts').rows;
const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const taking = (name, value, root) => {
  const plain = tool(name, { value });
  return { ...plain, inputSchema: { ...plain.inputSchema, ...root } };
};
const giving = (name, outputSchema) => tool(name, undefined, { outputSchema });
const nested = (levels) => (levels === 0 ? string : tool('', { inner: nested(levels - 1) }).inputSchema);
const node = { $ref: '#/$defs/node' };

/** Tools that the SDKs' clients can be tried on. */
const FOR_CLIENTS = [
  taking('boolean_input', true),
  taking('required_null', string, { required: null }),
  tool('no_root_type', {}, { inputSchema: {} }),
  tool('null_description', undefined, { description: null }),
  giving('boolean_output', object({ value: true })),
  giving('array_output', { type: 'array' }),
  giving('external_output', object({ value: { $ref: 'https://example.invalid/value' } })),
  giving('lax_pattern', object({ value: { ...string, pattern: '^\\_$' } })),
  giving('unused_lax_pattern', object({}, { $defs: { value: { ...string, pattern: '^\\_$' } } })),
  giving('bare_nullable', object({ value: { nullable: true } })),
  giving('unknown_type', object({ value: { type: 'text' } })),
  giving('draft_04', object({}, { $schema: 'http://json-schema.org/draft-04/schema#' })),
  giving('draft_07', object({}, { $schema: 'http://json-schema.org/draft-07/schema#' })),
];

/** Each tool, with the limits that it alone passes, as `host-row`. */
const AWKWARD = [
  [tool('files.read'), 'anthropic-name claude-desktop-name claude-code-name openai-name vscode-name cursor-name'],
  [tool('2fa'), 'gemini-name'],
  [tool('n'.repeat(58)), 'vscode-name-length cursor-full-name-length'],
  [tool('n'.repeat(121)), 'claude-code-name-length cursor-name-length'],
  [
    tool('brackets', { 'filter[id]': string }),
    'anthropic-argument-name claude-code-argument-name gemini-argument-name',
  ],
  [tool('wordy', undefined, { description: 'a'.repeat(4097) }), 'claude-code-description'],
  [
    taking('either', string, { anyOf: [{ required: ['value'] }] }),
    ['anthropic', 'claude-desktop', 'claude-code', 'openai', 'vscode', 'cursor']
      .map((host) => `${host}-root-combinator`)
      .join(' '),
  ],
  [
    taking('bare_array', object({ deep: { type: 'array' } })),
    'openai-array-items gemini-array-items vscode-array-items',
  ],
  [
    taking('tuple', { type: 'array', items: [string] }),
    'anthropic-valid-schema claude-desktop-valid-schema claude-code-valid-schema',
  ],
  [taking('misspelt', { type: 'text' }), 'vscode-valid-schema'],
  [tool('bare_root', {}, { inputSchema: { type: 'object' } }), 'openai-root-properties'],
  [taking('email', { ...string, pattern: '^(?!\\.).+@' }), 'openai-pattern anthropic-strict-pattern'],
  [taking('open', object({ a: string })), 'anthropic-strict-closed openai-strict-closed openai-strict-required'],
  [
    taking('unique', { type: 'array', items: string, uniqueItems: true, minItems: 2 }),
    'openai-strict-keyword anthropic-strict-keyword anthropic-strict-min-items',
  ],
  [
    taking('choice', { ...string, anyOf: [string], oneOf: [{ const: 'a' }] }),
    'anthropic-strict-one-of openai-strict-one-of gemini-unknown-keyword anthropic-strict-any-of gemini-keyword',
  ],
  [taking('points', { enum: [[1, 2]] }), 'anthropic-strict-enum gemini-enum gemini-type'],
  [taking('path', { ...string, format: 'path' }), 'anthropic-strict-format gemini-format openai-strict-format'],
  [
    taking('loop', { ...node, title: 'Node' }, { $defs: { node: object({ next: node }, { required: ['next'] }) } }),
    'anthropic-strict-recursion gemini-recursion gemini-ref gemini-ref-siblings',
  ],
  [taking('remote', { $ref: 'https://example.invalid/value' }), 'anthropic-strict-external-ref'],
  [taking('deep', nested(10)), 'openai-strict-depth'],
  [
    taking('wide', object(Object.fromEntries(many(5001, (index) => [`p${index}`, string])))),
    'openai-strict-properties',
  ],
  [
    taking('countries', { ...string, enum: many(1001, (index) => String(index).padEnd(120, '.')) }),
    'openai-strict-enum-values openai-strict-characters',
  ],
  [
    taking('nullable', { type: ['string', 'null'], required: [] }),
    'gemini-type-list cursor-type-list gemini-object-keywords',
  ],
  [taking('undeclared', string, { required: ['value', 'other'] }), 'vscode-required'],
  [
    taking('mirrored', { type: 'number', 'x-mcp-header': 'a b' }),
    'typescript-sdk-header python-sdk-header go-sdk-header',
  ],
  [FOR_CLIENTS[0], 'typescript-sdk-1-boolean-input'],
  [FOR_CLIENTS[1], 'typescript-sdk-1-required-list typescript-sdk-required-list cursor-required-list'],
  [FOR_CLIENTS[2], 'openai-root-type typescript-sdk-1-root-type typescript-sdk-root-type python-sdk-root-type'],
  [FOR_CLIENTS[3], 'typescript-sdk-1-null typescript-sdk-null'],
  [FOR_CLIENTS[4], 'typescript-sdk-1-boolean-output'],
  [
    FOR_CLIENTS[5],
    'claude-desktop-output-root typescript-sdk-1-output-root typescript-sdk-output-root python-sdk-output-root',
  ],
  [FOR_CLIENTS[10], 'typescript-sdk-1-output-schema typescript-sdk-output-schema python-sdk-output-schema'],
  [FOR_CLIENTS[11], 'claude-desktop-output-dialect typescript-sdk-output-dialect'],
];
const OF_THE_WHOLE =
  'anthropic-strict-count anthropic-strict-optional anthropic-strict-unions openai-count gemini-count vscode-count cursor-count typescript-sdk-1-era';

test('every restriction holds for plain tools, and is found in a tool that passes it', async () => {
  const ids = hostRules.rules.map(({ id }) => id);
  const plain = await surveyed(listing([tool('search'), taking('tags', { type: 'array', items: string })]), {
    hosts: 'all',
  });
  expect([plain.verdict, ofHosts(plain)]).toEqual(['pass', []]);
  expect(plain.exercised).toEqual(expect.arrayContaining(ids));
  expect(tableOf(plain)).toEqual(Object.values(HOSTS).map(({ title }) => [title, 'loads', '', 'about 91']));

  const found = new Set();
  for (const era of ['strict', 'legacy']) {
    const awkward = await surveyed(listing(AWKWARD.map(([one]) => one)), { hosts: 'all', era });
    for (const { rule, subject } of ofHosts(awkward)) found.add(`${rule} ${subject}`);
  }
  const wanted = AWKWARD.flatMap(([{ name }, rows]) => rows.split(' ').map((row) => `hosts.${row} ${name}`));
  expect(wanted.filter((one) => !found.has(one))).toEqual([]);

  const optional = object({ a: { anyOf: [string, integer] } }, { additionalProperties: false });
  const tools = many(513, (index) => (index < 25 ? taking(`t${index}`, optional) : tool(`t${index}`)));
  const crowded = await surveyed(listing(tools, { options: { legacy: false } }), { hosts: 'all' });
  const whole = OF_THE_WHOLE.split(' ').map((row) => `hosts.${row}`);
  expect(
    ofHosts(crowded)
      .flatMap(({ rule, subject }) => (subject ? [] : rule))
      .sort(),
  ).toEqual(whole.toSorted());
  expect(ids.filter((id) => !whole.includes(id) && !wanted.some((one) => one.startsWith(`${id} `)))).toEqual([]);
});

test('a refusal or a lost tool fails the run, and the finding says where, why and what to write', async () => {
  const tools = [tool('search'), tool('files.read', { 'filter[id]': string })];
  const evidence = await surveyed(listing(tools), { hosts: ['claude-desktop', 'claude-code', 'vscode'] });
  expect(evidence.verdict).toBe('fail');
  expect(ofHosts(evidence)[0]).toMatchObject({
    rule: 'hosts.claude-desktop-name',
    severity: 'policy',
    message: 'Claude Desktop refuses the whole tool list',
    subject: 'files.read',
    path: 'result.tools[1].name',
    expected: expect.stringContaining('https://github.com/'),
    fix: 'Rename it to files_read.',
  });
  expect(tableOf(evidence).map((row) => row.slice(0, 3))).toEqual([
    ['Claude Desktop', 'refuses', 'files.read'],
    ['Claude Code', 'loses these tools', 'files.read'],
    ['VS Code', 'loads, with warnings', 'files.read'],
  ]);
  expect(await verify(evidence)).toMatchObject({ ok: true, notRederived: [] });
  expect((await surveyed(listing(tools))).verdict, 'without --hosts').toBe('pass');
});

test('a limit of a strict mode is a warning, and what only looks like a keyword is none', async () => {
  const lookalikes = tool('names', {
    anyOf: string,
    $ref: { ...string, default: { type: 'array' }, pattern: '^[(?=]\\(?=$' },
  });
  const tree = taking('tree', node, {
    $defs: { node: object({ children: { type: 'array', items: node } }, { required: ['children'] }) },
  });
  const evidence = await surveyed(listing([lookalikes, tree]), { hosts: 'openai-strict,gemini' });
  expect(evidence.verdict).toBe('pass');
  expect(ofHosts(evidence).map(({ rule }) => rule)).toEqual([
    'hosts.openai-strict-closed',
    'hosts.gemini-ref',
    'hosts.gemini-ref',
    'hosts.gemini-argument-name',
  ]);
});

test('a list that is cut short gives no verdict', async () => {
  const evidence = await surveyed({}, { hosts: 'go-sdk', limits: { pages: 1 }, skip: ['page.*'] });
  expect([evidence.verdict, evidence.derived.summary?.tables?.some(({ title }) => title === 'Hosts') ?? false]).toEqual(
    ['inconclusive', false],
  );
});

/** What a real client does with a server that lists this tool. */
async function fateWith(Client, descriptor) {
  const results = {
    initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': { tools: [descriptor] },
    'tools/call': { content: [], structuredContent: {} },
  };
  const transport = {
    start: async () => {},
    close: async () => {},
    send: async ({ id, method }) =>
      id !== undefined && queueMicrotask(() => transport.onmessage({ jsonrpc: '2.0', id, result: results[method] })),
  };
  const client = new Client({ name: 'c', version: '1' });
  await client.connect(transport);
  const fails = (promise) => promise.then(() => false, Boolean);
  if (await fails(client.listTools())) return 'refuses';
  return (await fails(client.callTool({ name: descriptor.name, arguments: {} }))) ? 'loses' : 'loads';
}

test.for([
  ['typescript-sdk-1', FirstClient],
  ['typescript-sdk', SecondClient],
])('the rows for %s say what the real client does', async ([hosts, Client]) => {
  const findings = ofHosts(await surveyed(listing(FOR_CLIENTS), { hosts, era: 'legacy' }));
  for (const descriptor of FOR_CLIENTS) {
    const message = findings.find(({ subject }) => subject === descriptor.name)?.message ?? 'loads';
    expect.soft(message, descriptor.name).toContain(await fateWith(Client, descriptor));
  }
});

test('an unknown host exits 2, and names the known ones', async () => {
  const { code, stderr } = await runCli(['run', './dist/reference.js', '--hosts', 'openai,netscape']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/no host named "netscape".*claude-code/)]);
});
