import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { run } from '../../src/index.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { referenceListener } from '../../src/reference/server/index.ts';
import { commandsFor, outlineOf } from '../../src/report/outline.ts';
import { serve } from '../proxy/relay.js';
import { BIN, ROOT, runCli, scratch } from '../support/cli.js';

// Each command that a report offers is run as a reader would run it, and must show the fault again.

async function shell(command) {
  const options = { cwd: scratch(), env: { ...process.env, no_proxy: '*', BIN } };
  const script = `conform() { node "$BIN" "$@"; }; ${command.replace(/^mcp-conform/, 'conform')}`;
  return (await promisify(execFile)('bash', ['-c', script], options).catch((failed) => failed)).stdout;
}

async function offeredFor(evidence, rule) {
  const outline = outlineOf(evidence, await loadJudge(evidence.job));
  const entry = outline.entries.find((one) => one.rule === rule);
  return { entry, outline, ...commandsFor(entry, outline) };
}

async function served(wrap) {
  const server = await serve(referenceListener({ wrap, legacy: true }));
  onTestFinished(server.close);
  return server.url;
}

const casesOf = (content) => [scratch({ 'case.json': JSON.stringify({ name: 'mine', ...content }) })];
const echo = (text) => ({ method: 'tools/call', params: { name: 'echo', arguments: { text } } });

test("an SDK's fault that shows only after a good request is named as known, and reproduced", async () => {
  const command = ['node', join(ROOT, 'examples/sdk-server/stdio.js')];
  const evidence = await run(command, { only: ['negative-fault-after-good-request'] });
  const { entry, outline, wire, rerun } = await offeredFor(evidence, 'stateless.no-carry-over');
  expect(entry.known).toMatch(/known fault of the TypeScript SDK .* --baseline/);
  expect(outline.causes.filter(({ entries }) => entries[0].bearing === 'failure')).toHaveLength(1);
  const { id } = JSON.parse(evidence.exchanges[entry.exchange].request.body);
  const replies = (await shell(wire.join('\n'))).trim().split('\n');
  expect(replies.map((line) => JSON.parse(line)).find((reply) => reply.id === id)).toHaveProperty('result');
  expect(await shell(rerun)).toContain('stateless.no-carry-over');
});

test('a legacy fault is reproduced in a new session, after the step that causes it', async () => {
  let armed = false;
  const url = await served((core) => async (request, context) => {
    const text = request.params?.arguments?.text;
    const result = await core(request, context);
    const spoilt = armed && text === 'fire';
    if (text) armed = text === 'arm';
    return spoilt ? { ...result, content: [{ type: 'spoilt' }] } : result;
  });
  const steps = ['arm', 'fire'].map((text) => ({ request: echo(text), expect: { reply: 'result' } }));
  const evidence = await run(url, { era: 'legacy', cases: casesOf({ era: 'legacy', steps }), onlyCases: true });
  expect(evidence.verdict, evidence.reason).toBe('fail');
  const { wire, rerun } = await offeredFor(evidence, 'content.block-shape');
  for (const separator of [' ', '\n']) expect(await shell(wire.join(separator))).toMatch(/"type":"spoilt"/);
  expect(await shell(rerun)).toMatch(/^FAIL/m);
});

test('a step that uses what an earlier call made is offered only as a case', async () => {
  let made = 0;
  const url = await served((core) => async (request, context) => {
    const text = request.params?.arguments?.text;
    const result = await core(request, context);
    if (text === 'make') return { ...result, content: [{ type: 'text', text: `note-${++made}` }] };
    return text === `note-${made}` ? { ...result, resultType: undefined } : result;
  });
  const steps = [
    { request: echo('make'), expect: { reply: 'result' }, capture: { note: 'result.content[0].text' } },
    { request: echo('{{note}}'), expect: { reply: 'any' } },
  ];
  const evidence = await run(url, { cases: casesOf({ era: 'modern', steps }), onlyCases: true });
  const { wire, rerun } = await offeredFor(evidence, 'result.type-present');
  expect(wire).toBeUndefined();
  expect(await shell(rerun)).toContain('✗ result.type-present');
});

test('a crash that fuzzing found is reproduced from its saved case', async () => {
  const { evidence, out } = await runCli(['fuzz', join(ROOT, 'examples/sdk-server/buggy.js'), '--seed', '1']);
  const { rerun } = await offeredFor(evidence, 'handler.no-crash');
  expect(await shell(rerun.replace('EVIDENCE_FOLDER', out))).toContain('Invalid regular expression');
});
