import { describe, expect, test } from 'vitest';
import { FORMATS } from '../../src/report/formats.ts';
import { call, discover, listing, TOOL } from '../evidence/recordings.js';
import { rendered, SAMPLES, sealed } from './samples.js';

const textOf = async (format, sample) => rendered(format, await SAMPLES[sample]());
const sarifRun = async (evidence) => JSON.parse(await rendered('sarif', evidence)).runs[0];
const marksIn = (html) =>
  [
    ...html
      .split('class="card')[1]
      .split('<section')[0]
      .matchAll(/<mark>(.*?)<\/mark>/g),
  ].map(([, text]) => text.replaceAll('&quot;', '"').trim());

describe.each([
  // sample, headline, sign, JUnit failures and errors, SARIF results
  ['pass', 'Pass', '✅', 0, 0, []],
  ['fail', 'Fail', '❌', 1, 0, ['result.type-present']],
  ['known', 'Pass, with known failures', '✅', 0, 0, []],
  ['stale', 'Fail, for an outdated baseline', '❌', 1, 0, ['run.baseline']],
  ['expired', 'Fail', '❌', 2, 0, ['run.baseline', 'result.type-present']],
  ['noCases', 'No verdict', '⚠️', 0, 1, ['run.could-not-run']],
  ['stuck', 'No verdict', '⚠️', 0, 2, ['run.could-not-run']],
  ['interrupted', 'No verdict', '⚠️', 0, 1, ['run.could-not-run']],
  ['knownButStuck', 'No verdict', '⚠️', 0, 2, ['run.could-not-run']],
  ['promote', 'promote', '✅', 0, 0, []],
  ['hold', 'hold', '⚠️', 0, 1, ['run.could-not-run']],
  ['rollback', 'rollback', '❌', 1, 0, ['run.verdict']],
])('%s', (sample, headline, sign, failures, errors, open) => {
  test('reads the same in every format', async () => {
    const html = await textOf('html', sample);
    expect(html).toContain(`<h1>${headline}</h1>`);
    expect(html.includes('<header class="passed">')).toBe(['pass', 'promote'].includes(sample));
    expect((await textOf('markdown', sample)).split('\n')[0]).toBe(`## ${sign} mcp-conform run: ${headline}`);
    expect(await textOf('junit', sample)).toContain(`failures="${failures}" errors="${errors}"`);
    const { results, invocations } = await sarifRun(await SAMPLES[sample]());
    const faults = results.filter(({ level, suppressions }) => level === 'error' && !suppressions?.length);
    expect(faults.map(({ ruleId }) => ruleId)).toEqual(open);
    expect(invocations[0].executionSuccessful).toBe(errors === 0);
  });
});

describe.each(FORMATS)('%s', (format) => {
  test("shows the job's summary and a baseline's reason", async () => {
    expect(await textOf(format, 'promote')).toMatch(/Two builds compared.*Inputs.*canary/s);
    expect(await textOf(format, 'known')).toContain('fixed upstream (until 2099-01-01)');
  });

  test('is the same from stored evidence', async () => {
    const evidence = await SAMPLES.proxied();
    expect(await rendered(format, JSON.parse(JSON.stringify(evidence)))).toBe(await rendered(format, evidence));
  });

  test('holds no control character or workflow command from a target', async () => {
    const text = await textOf(format, 'hostile');
    expect(text).toContain('forged');
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
    expect(text).not.toMatch(/^\s*::/m);
  });
});

test.each(['html', 'junit'])('%s holds no markup from a target', async (format) => {
  expect(await textOf(format, 'hostile')).not.toMatch(/<img|<script>alert|<!--|]]>|\uffff/);
});

test('SARIF fingerprints are distinct, and survive another address and another position in a list', async () => {
  const faulty = ['one', 'two'].map((name) => ({ name, inputSchema: { type: 'array' } }));
  const prints = async (tools, name) => {
    const { results } = await sarifRun(await sealed([discover(), listing(tools)], { target: { name } }));
    return results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash).sort();
  };
  const first = await prints(faulty, 'http://127.0.0.1:1/mcp');
  expect(new Set(first).size).toBe(first.length);
  expect(first.length).toBeGreaterThan(1);
  expect(await prints([TOOL, ...faulty.toReversed()], 'http://127.0.0.1:2/mcp')).toEqual(first);
});

test('HTML marks where a member is missing', async () => {
  expect(marksIn(await textOf('html', 'fail'))).toEqual(['"result": { <em>← no "resultType" here</em>']);
});

test('HTML finds the offending member among 10,000 tools, and stays small beside a large body', async () => {
  const tools = Array.from({ length: 10_000 }, (_, index) => ({ ...TOOL, name: `tool_${index}` }));
  tools[9000].inputSchema = { type: 'array' };
  const large = call({ content: [{ type: 'text', text: 'a b '.repeat(50_000) }] });
  const html = await rendered('html', await sealed([discover(), listing([TOOL, ...tools]), large]));
  expect(marksIn(html)).toEqual(['"type": "array"']);
  expect(html).toContain('tool_9999');
  expect(html).not.toContain('a b '.repeat(1000));
  // Each tool has a line that says why it was not called.
  expect(html.length).toBeLessThan(250 * tools.length);
});

test('Markdown fits a job summary', async () => {
  const evidence = await SAMPLES.fail();
  const row = Array(10).fill('é'.repeat(400));
  const tables = Array(10).fill({ title: 'Wide', columns: row, rows: Array(100).fill(row) });
  const text = await rendered('markdown', { ...evidence, derived: { summary: { tables } } });
  expect(Buffer.byteLength(text)).toBeLessThan(2 ** 20);
  expect(text).toContain('result.type-present');
});

test.each(['html', 'markdown'])('%s keeps a step that a rollback repeats', async (format) => {
  const evidence = await SAMPLES.rollback();
  const summary = { ...evidence.derived.summary, lines: ['Roll back:', '  settle', '  switch', '  settle'] };
  expect((await rendered(format, { ...evidence, derived: { summary } })).match(/settle/g)).toHaveLength(2);
});
