// OUTAGE_RUNS and OUTAGE_SEED widen the search.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BREAKDOWNS, blamed, JOBS, outage, REFUSALS } from '../replay/outages.js';

const numRuns = Number(process.env.OUTAGE_RUNS ?? 1);
const SEED = Number(process.env.OUTAGE_SEED ?? 13);
const quota = fc.record({
  status: fc.constantFrom(200, 400, 402, 403),
  code: fc.constantFrom(-32603, -32602, -32601, -32600, -32050, -32021, -32002, -32000, 429),
});

describe.each(Object.keys(JOBS))('%s', (job) => {
  const play = JOBS[job];
  let length;
  async function lengthOfSoundRun() {
    const counter = outage(undefined, Number.POSITIVE_INFINITY);
    const run = await play(counter.wrap);
    expect([run.verdict, run.reason]).toEqual(['pass', undefined]);
    const controls = run.recording.exchanges.filter(({ purpose }) => purpose === 'control');
    expect(controls.length).toBeLessThan(counter.seen / 4);
    return counter.seen;
  }
  const kinds = Object.entries({ ...REFUSALS, ...(job !== 'health' && BREAKDOWNS) });

  test.for(kinds)('%s is not blamed on the target, and a fault before it is', async ([kind, answerOf]) => {
    length ??= await lengthOfSoundRun();
    const seed = SEED + [...(job + kind)].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
    // The fault shows in the first reply, and the gateway's readiness is checked before that.
    const [anywhere, early] = [length, 20].map((max) => fc.noBias(fc.integer({ min: 10, max })));
    const holds = async (error, after, soonAfter) => {
      expect(blamed(await play(outage(answerOf(error), after).wrap))).toEqual([]);
      expect((await play(outage(answerOf(error), soonAfter).wrap, true)).verdict).toBe('fail');
    };
    await fc.assert(fc.asyncProperty(quota, anywhere, early, holds), { seed, numRuns, endOnFailure: true });
  });
});

test('a session that the server evicts is not blamed on it', async () => {
  const holds = async (nth, after) => {
    const ids = new Set();
    const isOfNth = ({ headers: { 'mcp-session-id': id } }) => id && [...ids.add(id)][nth] === id;
    const run = await JOBS['legacy run'](outage(REFUSALS['a withdrawn route'](), after, isOfNth).wrap);
    expect(blamed(run)).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.nat(4), fc.nat(3), holds), { seed: SEED, numRuns: 3 * numRuns });
});
