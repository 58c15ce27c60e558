import { hash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import canonicalize from 'canonicalize';
import { expect, it } from 'vitest';
import { runCli, scratch } from '../support/cli.js';
import { freePort } from '../support/port.js';
import { listen } from './target.js';

// A double rounds both to the second.
const [ODD, EVEN] = ['9007199254740993', '9007199254740992'];
const HINTS = '"resultType":"complete","ttlMs":0,"cacheScope":"private"';
const RULES = ['--skip', 'tools.unknown-*', '--only', 'tools.*,rpc.result-id,rpc.error-shape,pins.*'];
const FORMATS = ['--format', 'html,junit,sarif,markdown'];
const sha256 = (value) => `sha256:${hash('sha256', canonicalize(value))}`;

const toolText = (bound) => `{"name":"lookup","annotations":{"readOnlyHint":true},
  "inputSchema":{"type":"object","required":["id"],"properties":{"id":{"type":"integer","minimum":${bound}},
    "kind":{"enum":[${ODD}]}}},
  "outputSchema":{"type":"object","properties":{"ids":{"uniqueItems":true},"owner":{"const":${ODD}}}}}`;

/** Writes its JSON by hand, so that it shares no code with what is tested. */
async function startServer() {
  const target = { bound: ODD, owner: ODD, calls: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [, id = 'null'] = /"id":("[^"]*"|-?\d+)/.exec(body) ?? [];
    const [, method] = /"method":"([^"]*)"/.exec(body) ?? [];
    const output = `{"ids":[${ODD},${EVEN}],"owner":${target.owner},"password":${ODD}1}`;
    const [, argument = 0] = /"name":"lookup","arguments":\{"id":(\d+)/.exec(body) ?? [];
    const isValid = BigInt(argument) >= BigInt(target.bound) && !/"kind":(?!9007199254740993)/.test(body);
    if (method === 'tools/call') target.calls.push(body);
    const result = {
      'server/discover': `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},${HINTS}`,
      'tools/list': `"tools":[${toolText(target.bound)}],${HINTS}`,
      'tools/call':
        isValid &&
        `"resultType":"complete","structuredContent":${output},"content":[{"type":"text","text":${JSON.stringify(output)}}]`,
    }[method];
    const outcome = result ? `"result":{${result}}` : `"error":{"code":-${ODD},"message":"No"}`;
    response.writeHead(200, { 'Content-Type': 'application/json' }).end(`{"jsonrpc":"2.0","id":${id},${outcome}}`);
  });
  target.url = await listen(server);
  return target;
}

const FILES = {
  'mcp-conform.yaml': `tools: { lookup: { arguments: { id: 9007199254740995 } } }`,
  'own.yaml': `name: own-lookup
era: modern
request: { id: ${ODD}, method: tools/call, params: { name: lookup, arguments: { id: 9007199254740997 } } }
expect: { body: { id: ${ODD}, result: { structuredContent: { owner: ${ODD} } } } }`,
};

it('keeps them whole through run, pins, verify, the reports and diff', async () => {
  const target = await startServer();
  const cwd = scratch(FILES);
  const run = (...flags) =>
    runCli(['run', target.url, '--cases', 'own.yaml', '--pins', 'pins.yaml', ...RULES, '--only', 'own-*', ...flags], {
      cwd,
    });

  const sound = await run('--update-pins');
  expect(sound.evidence.findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  expect([sound.code, sound.stderr]).toEqual([0, '']);
  expect(target.calls.join()).toMatch(/"arguments":\{"id":9007199254740995\}/);
  expect(target.calls.join()).toMatch(/"arguments":\{"id":9007199254740997\}/);
  expect(readFileSync(join(cwd, 'pins.yaml'), 'utf8')).toContain(`minimum: ${ODD}`);
  expect(JSON.stringify(sound.evidence)).not.toContain(`${ODD}1`);
  const { digest, ...content } = sound.evidence;
  expect(sha256(content)).toBe(digest);

  Object.assign(target, { bound: EVEN, owner: EVEN });
  const faulty = await run(...FORMATS);
  expect([faulty.code, faulty.stderr]).toEqual([1, '']);
  expect(faulty.evidence.findings).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ rule: 'tools.structured-conforms' }),
      expect.objectContaining({ case: 'own-lookup', expected: expect.stringContaining(ODD) }),
      expect.objectContaining({ rule: 'pins.tool-changed', expected: ODD, actual: EVEN }),
    ]),
  );
  const written = readdirSync(faulty.out).map((name) => readFileSync(join(faulty.out, name), 'utf8'));
  expect([faulty.stdout, ...written].map((report) => report.includes(ODD))).toEqual(Array(6).fill(true));
  for (const { out } of [sound, faulty]) expect((await runCli(['verify', out])).stdout).toMatch(/^VERIFIED/);
  expect(await runCli(['diff', sound.out, faulty.out])).toMatchObject({
    stderr: '',
    stdout: expect.stringContaining(ODD),
  });
}, 60_000);

it('matches a pin that was taken over rounded numbers, and makes up an argument above a large minimum', async () => {
  const target = await startServer();
  const cwd = scratch();
  const tools = [{ name: 'lookup', digest: sha256(JSON.parse(toolText(ODD))) }];
  writeFileSync(join(cwd, 'pins.json'), JSON.stringify({ version: 1, tools }));
  const { code, evidence } = await runCli(['run', target.url, '--pins', 'pins.json', ...RULES], { cwd });
  expect([code, evidence.exercised]).toEqual([0, expect.arrayContaining(['pins.tool-changed'])]);
  expect(target.calls[0]).toMatch(/"arguments":\{"id":900719925474099[3-9]/);
}, 60_000);

it.each([
  [ODD, []],
  [EVEN, ['rpc.result-id']],
])('check compares the id of a transcript with %s', async (id, rules) => {
  const meta = `{ io.modelcontextprotocol/protocolVersion: "2026-07-28", io.modelcontextprotocol/clientCapabilities: {} }`;
  const cwd = scratch({
    'one.yaml': `name: one
era: modern
headers: { MCP-Protocol-Version: "2026-07-28", Mcp-Method: tools/list }
request: { jsonrpc: "2.0", id: ${ODD}, method: tools/list, params: { _meta: ${meta} } }
responseStatus: 200
responseBody: { jsonrpc: "2.0", id: ${id}, result: { tools: [], resultType: complete, ttlMs: 0, cacheScope: private } }`,
  });
  const { evidence } = await runCli(['check', 'one.yaml'], { cwd });
  expect(evidence.findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule)).toEqual(rules);
});

it.each([
  ['passes them on', (body) => body, false],
  ['rounds them', (body) => body.replaceAll(`"owner":${ODD}`, `"owner":${EVEN}`), true],
])(
  'proxy judges a proxy that %s',
  async (_, edit, isBlamed) => {
    const [upstream, port] = [await startServer(), await freePort()];
    const proxy = createServer((request, response) => {
      const { method, headers, url: path } = request;
      const forwarded = send({ host: '127.0.0.1', port, method, headers, path }, async (reply) => {
        response.writeHead(reply.statusCode, reply.headers).end(edit(await text(reply).catch(() => '')));
      });
      request.pipe(forwarded.on('error', () => response.destroy()));
    });
    const flags = ['--origin-port', String(port), '--upstream', upstream.url, '--cases', 'own.yaml', '--only-cases'];
    const { stderr, evidence, out } = await runCli(['proxy', await listen(proxy), ...flags], { cwd: scratch(FILES) });
    expect([stderr, evidence.results.find(({ name }) => name === 'own-lookup').outcome === 'failed']).toEqual([
      '',
      isBlamed,
    ]);
    expect(evidence.findings.some(({ rule, expected }) => rule.startsWith('proxy.') && expected?.includes(ODD))).toBe(
      isBlamed,
    );
    expect((await runCli(['verify', out])).code).toBe(0);
  },
  60_000,
);
