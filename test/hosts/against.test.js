import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, verify } from '../../src/index.ts';
import { decide } from '../../src/jobs/release/gate/decide.ts';
import { factsOf } from '../../src/jobs/release/gate/facts.ts';
import { againstRules } from '../../src/jobs/server/rules/against.ts';
import { good } from '../released/server.js';
import { ROOT, runCli, scratch } from '../support/cli.js';
import { startMutant } from '../support/mutant.js';
import { integer, LISTS_ONLY, listing, object, string, surveyed, tool } from './listing.js';

const saved = (evidence) => join(scratch({ 'evidence.json': JSON.stringify(evidence) }), 'evidence.json');
const changesIn = ({ findings }) => findings.filter(({ rule }) => rule.startsWith('against.'));
const named = (evidence) =>
  changesIn(evidence).map(({ rule, subject, path }) => [rule.slice('against.'.length), subject, path].join(' ').trim());

/** The evidence of `after`, compared with that of `before`. It must verify by itself. */
async function compared(before, after, oldOptions, newOptions = oldOptions) {
  const evidence = await surveyed(after, { ...newOptions, against: saved(await surveyed(before, oldOptions)) });
  const { ok, notRederived } = await verify(evidence);
  expect([ok, notRederived.filter((text) => text.includes('against.'))]).toEqual([true, []]);
  return evidence;
}

const TOKEN = 'k7Qz19xLmP4vT82w';
const search = tool('search', { query: string, limit: { ...integer, maximum: 100 } });
const only = (one) => listing([one]);
const editing = (method, edit) => listing([search], { results: { [method]: edit } });
const without = (method, member) =>
  editing(method, (result) => Object.assign(result, { [member]: [], nextCursor: undefined }));
const prompting = (...names) =>
  editing('prompts/list', (result) => {
    result.prompts = [{ name: 'greet', arguments: names.map((name) => ({ name, required: true })) }];
  });
const returning = (outputSchema) => only({ ...search, outputSchema });
const [open, guarded] = [
  only(search),
  listing([search], { options: { tokens: { [TOKEN]: { subject: 'ann', scopes: [] } } } }),
];
const offering = (uris, templates) =>
  listing([search], {
    results: {
      'resources/list': (result) =>
        Object.assign(result, { resources: uris.map((uri) => ({ uri, name: uri })), nextCursor: undefined }),
      'resources/templates/list': (result) =>
        Object.assign(result, {
          resourceTemplates: templates.map((uriTemplate) => ({ uriTemplate, name: 'any' })),
          nextCursor: undefined,
        }),
    },
  });
const SIGNED_IN = { headers: { Authorization: `Bearer ${TOKEN}` } };

const BREAKS = [
  ['tool-removed search', open, listing([])],
  [
    'input-narrowed search input.limit',
    open,
    only(tool('search', { query: string, limit: { ...integer, maximum: 50 } })),
  ],
  [
    'output-widened search output.total',
    returning(object({ total: integer })),
    returning(object({ total: { type: 'number' } })),
  ],
  ['output-widened search output', returning(object({ total: integer })), open],
  ['read-only-lost search', only({ ...search, annotations: { readOnlyHint: true } }), open],
  ['prompt-argument-required greet arguments.tone', prompting('name'), prompting('name', 'tone')],
  ['prompt-removed', open, without('prompts/list', 'prompts')],
  ['resource-removed', open, without('resources/list', 'resources')],
  ['resource-removed a://x/1', offering(['a://x/1'], ['a://x/{id}']), offering([], ['a://x/{id}', 'a://y/{id}'])],
  ['template-removed a://x{?a,b}', offering([], ['a://x{?a,b}']), offering([], ['a://x{?a}'])],
  ['template-removed', open, without('resources/templates/list', 'resourceTemplates')],
  [
    'capability-removed completions',
    open,
    editing('server/discover', ({ capabilities }) => delete capabilities.completions),
  ],
  ['era-removed legacy', open, listing([search], { options: { legacy: false } })],
  ['era-removed legacy', open, listing([search], { options: { legacy: false } }), { era: 'legacy' }],
  ['auth-added authentication', open, guarded],
  ['auth-added authentication', open, guarded, {}, SIGNED_IN],
  ['auth-removed authentication', guarded, open, SIGNED_IN],
];
const WARNINGS = [
  ['undecided a://x/1', offering(['a://x/1'], ['a://q/{id}{?a}']), offering([], ['a://x/{id}', 'a://q/{key}{?b,a}'])],
  ['undecided search input.limit', ...[10, 100].map((one) => only(tool('search', { limit: { default: one } })))],
  ['undecided search input.query', only(tool('search')), only(tool('search', { query: { ...string, format: 'uri' } }))],
  [
    'member-undeclared search input.query',
    ...[{ query: string }, {}].map((some) => only({ name: 'search', inputSchema: object(some) })),
  ],
];

test.for([...BREAKS, ...WARNINGS])('%s (%#)', async (row) => {
  const [change, ...sides] = row;
  const evidence = await compared(...sides);
  expect(new Set(named(evidence).map((one) => one.slice(0, change.length)))).toEqual(new Set([change]));
  expect(evidence.verdict).toBe(BREAKS.includes(row) ? 'fail' : 'pass');
});

test('every rule is proved above, and holds when a release only adds and widens', async () => {
  const ids = againstRules.rules.map(({ id }) => id);
  expect(new Set([...BREAKS, ...WARNINGS].map(([change]) => `against.${change.split(' ')[0]}`))).toEqual(new Set(ids));
  const inputSchema = object(
    { limit: integer, query: { $ref: '#/$defs/text' }, page: integer },
    { required: ['query'], $defs: { text: string } },
  );
  const evidence = await compared(
    open,
    listing([tool('count', {}), { ...search, description: 'Searches.', inputSchema }]),
  );
  expect([evidence.verdict, named(evidence)]).toEqual(['pass', []]);
  expect(evidence.exercised).toEqual(expect.arrayContaining(ids));
  expect(evidence.derived.summary.tables.find(({ title }) => title === 'Added').rows.map(([what]) => what)).toEqual([
    'tool search at input.page',
    'tool count',
  ]);
});

test('a rename is suggested where a new tool has the shape of one that is gone', async () => {
  const after = listing([
    tool('count', {}),
    tool('lookup', { query: integer, limit: integer }),
    { ...search, name: 'find', description: 'New.' },
  ]);
  expect(changesIn(await compared(open, after))).toMatchObject([
    { subject: 'search', actual: 'find', message: expect.stringContaining('rename') },
  ]);
});

test('a tool that is named like a secret keeps its place and its whole witness', async () => {
  const limiting = (maxLength) => only(tool('reset_password', { password: { ...string, maxLength } }));
  const evidence = await compared(limiting(500), limiting(400));
  expect(named(evidence)).toEqual(['input-narrowed reset_password input.password']);
  expect(JSON.parse(changesIn(evidence)[0].actual).password).toHaveLength(401);
});

test.for([
  ['a firewall', 403, undefined, {}, 'inconclusive'],
  ['a key that has expired', 401, undefined, { 'X-Acme': TOKEN }, 'inconclusive'],
  ['a missing header', 400, { code: -32000, message: 'Name a tenant' }, {}, 'inconclusive'],
  ['a demand for credentials', 401, undefined, {}, 'fail'],
  ['a legacy server', 400, { code: -32000, message: 'Bad Request: Server not initialized' }, {}, 'fail'],
])(
  'a run that finds no era fails only if the refusal proves a break: %s',
  async ([, status, error, headers, verdict]) => {
    const refuse = async (request) =>
      Response.json(error ? { jsonrpc: '2.0', id: (await request.json()).id, error } : {}, { status });
    const evidence = await run(refuse, { headers, against: saved(await surveyed(open)) });
    expect([evidence.verdict, JSON.stringify(evidence.derived).includes('0 breaking')]).toEqual([verdict, false]);
  },
);

test('a list that is cut short proves no removal, and redaction makes no difference', async () => {
  const cut = await compared({}, {}, {}, { limits: { pages: 1 } });
  expect(new Set(changesIn(cut).map(({ rule }) => rule))).toEqual(new Set(['against.undecided']));

  const telling = (more) =>
    only(
      tool(
        `login_${TOKEN}`,
        { password: { const: TOKEN }, realm: { enum: [TOKEN, 'b'] }, ...more },
        { description: TOKEN },
      ),
    );
  const evidence = await compared(
    telling({ tries: { ...integer, maximum: 3 } }),
    telling({ tries: integer }),
    SIGNED_IN,
  );
  expect([evidence.verdict, named(evidence)]).toEqual(['pass', []]);
  expect(JSON.stringify(evidence)).not.toContain(TOKEN);
});

test.for(['evidence/run.json', 'evidence/run-fallback.json', 'pins.yaml'])(
  '%s of the first release serves as the old side',
  async (file) => {
    const against = join(ROOT, 'test/released/1', file);
    expect(named(await run(good, { only: LISTS_ONLY, against }))).toEqual([]);
    expect(named(await surveyed(open, { against }))).toContain('tool-removed forecast');
  },
);

test("an era is compared with the first release's evidence, and a wrong URL loses none", async () => {
  const against = join(ROOT, 'test/released/1/evidence/run-fallback.json');
  expect(named(await surveyed({}, { against }))).toContain('era-removed legacy');
  const lost = await run(() => new Response('Not found', { status: 404 }), { against, era: 'fallback' });
  expect([lost.verdict, named(lost)]).toEqual(['inconclusive', []]);
});

test('a file that is damaged, or neither evidence nor pins, is refused with the cause', async () => {
  const evidence = await surveyed(open);
  const folder = scratch({
    'edited.json': JSON.stringify({ ...evidence, verdict: 'fail' }),
    'cut.json': JSON.stringify(evidence).slice(0, 500),
    'other.json': '{"name":"server"}',
  });
  const causeOf = (file) => surveyed(open, { against: join(folder, file) }).catch(({ message }) => message);
  expect(await causeOf('edited.json')).toMatch(/edited.json: it was changed after it was sealed/);
  expect(await causeOf('cut.json')).toMatch(/cut.json: it is not JSON/);
  expect(await causeOf('other.json')).toMatch(/needs evidence or pins.*other.json:1:/);
  expect((await runCli(['run', './dist/reference.js', '--against', join(folder, 'absent.json')])).code).toBe(2);
});

test('the Markdown reads as release notes, diff shows the same, and a baseline accepts a break', async () => {
  const old = saved(await surveyed(open));
  const { url, close } = await startMutant(BREAKS[1][2]);
  const folder = scratch({
    'known.yaml': 'version: 1\nfindings: [{ rule: against.input-narrowed, subject: search, path: input.limit }]',
  });
  const flags = [
    '--only',
    LISTS_ONLY.join(),
    '--hosts',
    'openai',
    '--format',
    'markdown',
    '--baseline',
    join(folder, 'known.yaml'),
  ];
  const { code, out } = await runCli(['run', url, '--against', old, ...flags]).finally(close);
  expect(code).toBe(0);
  expect(readFileSync(join(out, 'report.md'), 'utf8')).toMatch(/### Hosts.*### Breaking changes.*"limit":51/s);
  const diff = await runCli(['diff', old, out]);
  expect([diff.code, diff.stdout]).toEqual([
    1,
    expect.stringMatching(/Breaking changes:\n.*input.limit.*"limit":51.*against.input-narrowed/),
  ]);
  expect(await runCli(['diff', old, out, '--format', 'markdown'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^Changes since .* 1 breaking.*\n\n### Breaking changes\n.*"limit":51/s),
  });
});

test('a gate can demand both checks', async () => {
  const policy = { version: 1, require: [{ job: 'run', against: true, hosts: ['openai'] }] };
  const isUnmet = async (evidence) => {
    const facts = factsOf('evidence.json', evidence, await verify(evidence));
    const { reasons } = decide({
      now: evidence.startedAt,
      policy,
      evidence: [facts],
      attestations: [],
      unverified: [],
    });
    return reasons.some(({ text }) => text.includes('requires 1 of run --against --hosts openai'));
  };
  expect(await isUnmet(await compared(open, open, { hosts: 'all' }))).toBe(false);
  expect(await isUnmet(await compared(open, open, { hosts: 'gemini' }))).toBe(true);
  expect(await isUnmet(await surveyed(open, { hosts: 'all' }))).toBe(true);
});
