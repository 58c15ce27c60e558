import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { anyChangeIsCaught } from '../goldens/changes.js';
import { connect, recordHttp, recordMorning, replay, textsIn } from '../goldens/loop.js';

test.each([
  ['modern', 'http'],
  ['legacy', 'http'],
  ['modern', 'stdio'],
  ['legacy', 'stdio'],
])('after one update, a %s recording over %s passes on twenty fresh starts', async (era, over) => {
  const folder = await recordMorning(era, over);
  expect((await replay(folder, { era, over, update: true })).verdict).toBe('pass');
  expect((await check([folder])).findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  for (let start = 0; start < 20; start++) {
    const { verdict, reason, failures } = await replay(folder, { era, over });
    expect({ verdict, reason, failures }).toEqual({ verdict: 'pass', reason: undefined, failures: [] });
  }
});

test('any one changed value is caught, in forty draws', async () => {
  const golden = await recordMorning('modern', 'http');
  await replay(golden, { update: true });
  await fc.assert(anyChangeIsCaught(golden), { seed: 16, numRuns: 40, endOnFailure: true });
});

const visiting = (era) => async (url) => {
  const client = await connect(era, url, 'admin');
  await client.listTools();
  const { content } = await client.callTool({ name: 'book_visit' });
  await client.callTool({ name: 'list_visits' });
  await client.callTool({ name: 'cancel_visit', arguments: { visit: Number(/\d+/.exec(content[0].text)) } });
  await client.close();
};

test('a small number, an id and a timing in prose are marked, and recording again changes no file', async () => {
  const folder = await recordHttp(visiting('modern'));
  const { said } = await replay(folder, { update: true, build: { visit: 31, ms: 45 } });
  expect(said).toMatch(/\+ "Cancelled \{\{visit\w*\}\}; refund \{\{id\}\}/);
  expect((await replay(folder, { build: { visit: 58, ms: 9 } })).verdict).toBe('pass');
  const before = textsIn(folder);
  await recordHttp(visiting('modern'), { folder, build: { visit: 64, ms: 300 } });
  expect(textsIn(folder)).toEqual(before);
});

test('recording again after one value changed is a diff of one line', async () => {
  const reporting = async (url) => (await connect('modern', url, 'admin')).callTool({ name: 'list_visits' });
  const saying = (text) => ({ rewrite: (reply) => reply.replace('"text":""', `"text":"${text}"`) });
  const lines = (folder) => Object.values(textsIn(folder)).join('').split('\n');
  const folder = await recordHttp(reporting, { build: saying('none') });
  const before = lines(folder);
  await recordHttp(reporting, { folder, build: saying('zero') });
  expect(lines(folder).filter((line, index) => line !== before[index])).toEqual([expect.stringContaining('zero')]);
});

test('under --era all, the writes of a legacy recording are made once', async () => {
  const folder = await recordHttp(visiting('legacy'));
  const { server, verdict } = await replay(folder, { era: 'all', update: true });
  const booked = server.calls.filter(({ params }) => params?.name === 'book_visit');
  expect([verdict, booked.length]).toEqual(['pass', 1]);
});

test('recording a large reply again keeps the checks of its step', async () => {
  const reporting = async (url) => (await connect('modern', url, 'admin')).callTool({ name: 'report' });
  const config = 'limits: { transcriptBytes: 100000 }';
  const folder = await recordHttp(reporting, { config });
  const [name, text] = Object.entries(textsIn(folder)).find(([name]) => name.includes('-report-'));
  writeFileSync(
    join(folder, name),
    text.replace('- label:', '- checks: { result.content: { minItems: 1 } }\n    label:'),
  );
  await recordHttp(reporting, { config, folder, build: { day150: 4 } });
  expect(textsIn(folder)[name]).toMatch(/minItems: 1[\s\S]*Day 150: 4|Day 150: 4[\s\S]*minItems: 1/);
});
