import { once } from 'node:events';
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scratch } from '../support/cli.js';
import { ACTION, runStep } from './action-steps.js';
import { brokenServer } from './samples.js';

const server = createServer(brokenServer());
const judge = ACTION.runs.steps.find(({ id }) => id === 'judge');
let target;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  target = `http://127.0.0.1:${server.address().port}/mcp`;
});
afterAll(() => server.close());

test('no expression reaches shell text', () => {
  for (const { run } of ACTION.runs.steps) expect(run).not.toContain('${{');
});

test('a pass writes the summary, the reports and every output, and inputs stay text', async () => {
  const workspace = scratch({ 'app/keep': '' });
  const subject = '$(touch made); `touch made` "it\'s" *';
  const args = '  --only \r\n\ngolden-discover\r\n';
  const given = { target, subject, args, out: 'my out', 'working-directory': 'app' };
  const { code, outputs, summary, log } = await runStep(judge, given, { workspace });
  expect(code, log).toBe(0);
  const evidence = JSON.parse(readFileSync(join(outputs.out, 'evidence.json'), 'utf8'));
  expect(Object.keys(outputs).sort()).toEqual(Object.keys(ACTION.outputs).sort());
  expect(outputs).toMatchObject({ 'exit-code': '0', verdict: 'pass', digest: evidence.digest });
  expect(evidence.target.subject).toBe(subject);
  expect(summary).toContain('run: Pass');
  expect(readdirSync(join(workspace, 'app'))).toEqual(['keep', 'my out']);
  expect(readdirSync(outputs.out)).toEqual(['evidence.json', 'junit.xml', 'report.html', 'report.md', 'report.sarif']);
});

test('a failure keeps its exit code, and a baseline changes that but not the verdict', async () => {
  const workspace = scratch();
  const given = { target, format: '', args: '--only=golden-list-prompts' };
  const failed = await runStep(judge, given, { workspace });
  expect(failed).toMatchObject({ code: 1, outputs: { 'exit-code': '1', verdict: 'fail' } });
  expect(failed.summary).toContain('cache.scope-value');
  const args = `${given.args}\n--update-baseline`;
  const known = await runStep(judge, { ...given, baseline: 'known.yaml', args }, { workspace });
  expect(known).toMatchObject({ code: 0, outputs: { verdict: 'fail' } });
});

test.each([
  ['--no-such-flag', 2],
  ['--help', 3],
])('with %s an earlier report is not taken for this run', async (args, code) => {
  const workspace = scratch({ 'reports/mcp-conform/report.md': '## ✅ mcp-conform run: Pass' });
  const result = await runStep(judge, { target, args }, { workspace });
  expect(result.code).toBe(code);
  expect(result.outputs).toEqual({ 'exit-code': `${code}` });
  expect(result.summary).toMatch(/^## .* could not run/);
});

test("the build is the input's, else the config's, else the commit", async () => {
  const subjectOf = async (files, given) => {
    const step = { target, format: '', args: '--only=golden-discover', ...given };
    const { outputs } = await runStep(judge, step, { workspace: scratch(files) });
    return JSON.parse(readFileSync(join(outputs.out, 'evidence.json'), 'utf8')).target.subject;
  };
  const config = { 'mcp-conform.yaml': 'subject: image-7\n' };
  expect(await subjectOf({})).toBe('abc123');
  expect(await subjectOf(config)).toBe('image-7');
  expect(await subjectOf(config, { subject: 'given' })).toBe('given');
});

test('--out among args is followed', async () => {
  const workspace = scratch();
  const args = '--only=golden-discover\n--out\nelsewhere';
  const { code, outputs, summary } = await runStep(judge, { target, args }, { workspace });
  expect([code, outputs.out]).toEqual([0, join(realpathSync(workspace), 'elsewhere')]);
  expect(summary).toContain('run: Pass');
});

test('a job that is cancelled in a subfolder leaves its evidence, outputs and summary', async () => {
  const silent = createServer(() => {});
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const given = { target: `http://127.0.0.1:${silent.address().port}/mcp`, 'working-directory': 'app' };
  const options = { workspace: scratch({ 'app/keep': '' }), cancelled: once(silent, 'request') };
  const { code, outputs, summary } = await runStep(judge, given, options);
  silent.close();
  expect(code).toBe(3);
  expect(outputs).toMatchObject({ 'exit-code': '3', verdict: 'inconclusive' });
  expect(readdirSync(outputs.out)).toContain('evidence.json');
  expect(summary).toContain('interrupted');
});
