// test/slow/outages.test.js starts every kind of outage at random points of every job.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { failedRules, judgedReference } from '../gateway/rig.js';
import { scratch } from '../support/cli.js';
import { judged, judgedTarget } from '../support/judged.js';
import { freePort } from '../support/port.js';
import { BREAKDOWNS, blamed, JOBS, outage, REFUSALS } from './outages.js';

test.each(Object.keys(JOBS))('a token that expires leaves %s without a verdict', async (job) => {
  const run = await JOBS[job](outage(REFUSALS['an expired token'](), 25).wrap);
  expect([run.verdict, blamed(run)]).toEqual(['inconclusive', []]);
  expect(run.reason).toContain('HTTP 401');
});

test('a gateway that fails between a question and its answer is not blamed for the round', async () => {
  const [counter, only] = [outage(undefined, Number.POSITIVE_INFINITY), ['gateway-input-round']];
  await judgedReference({ wrap: counter.wrap, only });
  const run = await judgedReference({ wrap: outage(BREAKDOWNS['a failing front'](), counter.seen - 1).wrap, only });
  expect([run.verdict, blamed(run)]).toEqual(['inconclusive', []]);
});

test.each(Object.keys(BREAKDOWNS))('health still fails a canary for %s', async (kind) => {
  expect((await JOBS.health(outage(BREAKDOWNS[kind](), 15).wrap)).verdict).toBe('fail');
});

test("a quota on one prompt's upstream leaves the rest of the run to be judged", async () => {
  let [limited, served] = [undefined, 0];
  const run = await judged({
    before(call) {
      if (call.method !== 'prompts/get') return;
      limited ??= call.params.name;
      if (call.params.name === limited && served++ > 0) call.answer({ error: { code: -32050, message: '配额已用完' } });
    },
    results: { 'resources/read': (result) => delete result.ttlMs },
  });
  expect(run.recording.incomplete).toBeUndefined();
  expect(failedRules(run)).toEqual([expect.stringMatching(/^cache\./)]);
  expect(run.results).toContainEqual(
    expect.objectContaining({ name: 'golden-get-prompts', reason: expect.stringMatching(/circumstances changed/) }),
  );
});

describe('a server that we started', () => {
  const only = ['golden-list-*'];

  test.for([
    [1, 'inconclusive'],
    [Number.POSITIVE_INFINITY, 'fail'],
  ])('and that dies %d times on a request over stdio: %s', async ([times, verdict]) => {
    let deaths = 0;
    const before = (call) => {
      if (call.method !== 'prompts/list' || deaths++ >= times) return;
      call.reply.end = 'reset';
      call.answer([]);
    };
    expect((await judged({ before }, { over: 'stdio', only })).verdict).toBe(verdict);
  });

  test.for([
    ["request.headers['mcp-method'] === 'prompts/list'", 'fail'],
    ['++count === 8', 'inconclusive'],
  ])('and that exits over HTTP when %s: %s', async ([condition, verdict]) => {
    const port = await freePort();
    const script = `import { createServer } from 'node:http';
      import { referenceListener } from '${new URL('../../dist/reference.js', import.meta.url)}';
      let count = 0;
      const listener = referenceListener();
      createServer((request, response) => (${condition} ? process.exit(1) : listener(request, response))).listen(${port}, '127.0.0.1');`;
    const start = `node ${join(scratch({ 'dying.mjs': script }), 'dying.mjs')}`;
    const run = await judgedTarget({ kind: 'http', url: `http://127.0.0.1:${port}/mcp`, start }, { only });
    expect([run.verdict, run.recording.incomplete]).toEqual([verdict, expect.stringMatching(/stopped answering/)]);
  });
});

test.for([
  ['runs to its end', Number.POSITIVE_INFINITY],
  ['is halted', 60],
])('a legacy run that %s ends every session that it opened', async ([, after]) => {
  const open = new Set();
  let seen = 0;
  const run = await judged(
    {
      options: { legacy: true },
      before(call) {
        if (call.httpMethod === 'DELETE') open.delete(call.headers['mcp-session-id']);
        else if (seen++ > after) call.answer([], 403);
      },
      head: ({ method, reply }) =>
        method === 'initialize' && reply.status === 200 && open.add(reply.headers['mcp-session-id']),
    },
    { era: 'legacy', concurrency: 1 },
  );
  expect(run.recording.exchanges.filter(({ request }) => request.method === 'DELETE').length).toBeGreaterThan(1);
  expect([...open]).toEqual([]);
});
