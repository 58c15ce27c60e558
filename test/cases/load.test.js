import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadTranscripts } from '../../src/cases/load.ts';
import { check, verify } from '../../src/index.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { ROOT, runCli, scratch } from '../support/cli.js';

const rules = new Set((await loadJudge('run')).rules.keys());
const load = (text, options) => loadTranscripts([join(scratch({ 'case.yaml': text }), 'case.yaml')], rules, options);

const LIVE = 'name: one\nera: modern\nrequest: { method: tools/list }\n';
const bomb = [...'abcdefgh'].map(
  (name, depth) => `    ${name}: &${name} [${Array(9).fill(depth ? `*${'abcdefgh'[depth - 1]}` : 'x')}]`,
);

describe('a mistake gets its place and cause', () => {
  test.each([
    ['an unknown key', `${LIVE}expects: {}\n`, /case.yaml:4:1: unknown key "expects"; did you mean expect\?/],
    ['a key in another case', `${LIVE}Headers: {}\n`, /:4:1: unknown key "Headers"; did you mean headers\?/],
    ['an unknown key in an answer', `${LIVE}expect:\n  - stats: 400\n`, /:5:5: unknown key "stats"/],
    ['a duplicate name', `${LIVE}---\n${LIVE}`, /:5:7: duplicate name one, already used by .*case.yaml:1:7/],
    ['a duplicate key', `${LIVE}era: legacy\n`, /:4:1: this key is given twice/],
    ['a capture that does not exist', `${LIVE}meta: { a: "{{cursor}}" }\n`, /:4:12: \{\{cursor\}\} does not exist/],
    ['an item without each', `${LIVE}meta: { a: "{{item.name}}" }\n`, /:4:12: .* has no "each"/],
    [
      'an unknown member of an item',
      `${LIVE}each: tool\nmeta: { a: "{{item.nme}}" }\n`,
      /:5:12: .* has name, arguments/,
    ],
    ['an unquoted variable', `${LIVE}meta:\n  a: {{item}}\n`, /:5:7: .*quote a value that starts with \{\{/],
    [
      'an unquoted version',
      'name: one\nera: modern\nrequest: { jsonrpc: 2.0 }\n',
      /:3:21: jsonrpc: 2.0 is the number 2/,
    ],
    [
      'an unquoted header value',
      `${LIVE}headers: { X-Count: 4.0 }\n`,
      /:4:21: headers.X-Count must be text.*in quotes/,
    ],
    ['an unknown rule', `${LIVE}rule: header.nope\n`, /:4:7: there is no rule header.nope/],
    ['an unknown era', LIVE.replace('modern', 'Modern'), /:2:6: era has an unknown value; did you mean modern\?/],
    ['an unknown requirement', `${LIVE}requires: [tool]\n`, /:4:12: tool is nothing that a case can require/],
    ['an answer that demands nothing', `${LIVE}expect: {}\n`, /:4:1: this answer demands nothing/],
    ['nothing to send', 'name: one\nera: modern\n', /:1:1: there is nothing to send/],
    ['an unknown identity', `${LIVE}identity: root\n`, /:4:11: the identity of a live case is one of anonymous, /],
    [
      'a condition without items',
      `${LIVE}when: { first: true }\n`,
      /:4:16: first does not exist; the case has no "each"/,
    ],
    [
      'a condition on no member',
      `${LIVE}each: task\nwhen: { id: 1 }\n`,
      /:5:13: id does not exist; an item has taskId/,
    ],
    ['a later format', `${LIVE}version: 2\n`, /:4:10: version has an unknown value/],
    [
      'a live key in a recording',
      `${LIVE}responseStatus: 200\nexpect: { error: 1 }\n`,
      /:5:1: expect belongs in a live case/,
    ],
    ['a recording without a status', `${LIVE}responseBody: {}\n`, /responseStatus is missing/],
    ['an alias bomb', `${LIVE}meta:\n  bomb:\n${bomb.join('\n')}\n`, /:\d+:\d+: aliases expand past the limit/],
    ['an alias in itself', `${LIVE}meta: &a { b: *a }\n`, /:4:15: this alias refers to what contains it/],
    ['deep nesting', `${LIVE}meta: { a: ${'['.repeat(5000)}${']'.repeat(5000)} }\n`, /case.yaml:\d+:\d+: .*nest/],
    ['a Markdown fence', `\`\`\`yaml\n${LIVE}\`\`\`\n`, /:1:1: this line is a Markdown fence/],
    ['a no-break space', LIVE.replace('era: ', 'era:\u00a0'), /:2:1: this line has a no-break space/],
    ['an empty file', '# nothing\n', /:1:1: the file holds no case/],
    ['UTF-16', Buffer.from(`\ufeff${LIVE}`, 'utf16le'), /case.yaml: cannot be read: it is not UTF-8/],
  ])('%s', (_, text, message) => {
    expect(() => load(text)).toThrow(message);
  });

  test('a file past the limit', () => {
    expect(() => load(LIVE, { maxBytes: 10 })).toThrow(/larger than the limit of 10 bytes/);
  });

  test.each([
    ['a broken case', ['--cases', scratch({ 'a.yaml': `${LIVE}expects: 1\n` })], /a.yaml:4:1: unknown key/],
    ['a built-in name', ['--cases', scratch({ 'a.yaml': LIVE.replace('one', 'golden-discover') })], /a built-in case/],
    ['no case selected', ['--only', 'nothing-like-this'], /no case selected/],
    ['everything skipped', ['--skip', '*'], /no case selected/],
  ])('%s is exit 2, and the target is never started', async (_, flags, message) => {
    const { code, stderr, evidence } = await runCli(['run', ...flags, '--stdio', '--', 'no-such-program']);
    expect({ code, evidence }).toEqual({ code: 2, evidence: undefined });
    expect(stderr).toMatch(message);
  });
});

test('a file gives the same cases however it was saved', () => {
  const casesIn = (text) => load(text).map(({ live }) => live);
  const json = JSON.stringify({ name: 'one', era: 'modern', request: { method: 'tools/list' } }, null, '\t');
  for (const text of [`\ufeff${LIVE}`, LIVE.replaceAll('\n', '\r\n'), `\n\n---\n${LIVE}\n\n---\n`, LIVE.trim(), json]) {
    expect(casesIn(text)).toEqual(casesIn(LIVE));
  }
});

describe('recorded transcripts', () => {
  const recorded = (extra, status = 200) => `name: one
era: modern
headers: { MCP-Protocol-Version: "2026-07-28", Mcp-Method: prompts/list }
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/list
  params: { _meta: { io.modelcontextprotocol/protocolVersion: "2026-07-28", io.modelcontextprotocol/clientCapabilities: {} } }
responseStatus: ${status}
${extra}`;
  const refusal = 'responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32020, message: mismatch } }\n';
  const checked = (text) => check([scratch({ 'a.yaml': text })]);

  test('those we ship yield just the findings that they list', async () => {
    const { verdict, findings, results } = await check([join(ROOT, 'transcripts')]);
    expect(verdict).toBe('pass');
    expect(findings.filter(({ anticipated }) => !anticipated)).toEqual([]);
    expect(results.filter(({ outcome }) => outcome === 'passed').length).toBeGreaterThanOrEqual(15);
  });

  test('one with three views is judged by boundary, and its evidence verifies', async () => {
    const evidence = await check([join(ROOT, 'transcripts/negative-proxy-refusal-collapsed.yaml')]);
    const collapsed = evidence.findings.find(({ rule }) => rule === 'proxy.error-collapsed');
    expect(collapsed.boundary).toBe('origin-to-egress');
    expect((await verify(evidence)).ok).toBe(true);
  });

  test('an additive field stays in the evidence', async () => {
    const { exchanges } = await check([join(ROOT, 'transcripts/golden-modern-additive-fields.yaml')]);
    expect(JSON.parse(exchanges[0].response.body).result.futureHint).toEqual({ level: 2 });
  });

  test('a mismatch must be refused, whatever the transcript says', async () => {
    expect((await checked(recorded(refusal, 400))).verdict).toBe('pass');
    for (const text of [recorded(`${refusal}findings: []`), recorded('', 500)]) {
      expect(await checked(text)).toMatchObject({ verdict: 'fail', findings: [{ rule: 'header.method-mismatch' }] });
    }
  });

  test('a listed finding that does not occur fails', async () => {
    const { verdict, findings } = await checked(recorded(`${refusal}findings: [rpc.error-id]`, 400));
    expect({ verdict, findings }).toMatchObject({ verdict: 'fail', findings: [{ rule: 'case.findings-yielded' }] });
  });

  test('a live case cannot be checked offline', async () => {
    await expect(checked(LIVE)).rejects.toThrow(/a.yaml:1:7: this is a live case/);
  });
});
