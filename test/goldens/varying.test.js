import { setTimeout as pause } from 'node:timers/promises';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { isOnTime } from '../../src/cases/deadlines.ts';
import { runCli, scratch } from '../support/cli.js';
import { changing, copyOf } from './changes.js';
import { connect, recordHttp, replay, STDIO, textsIn } from './loop.js';

const DAY_MS = 86_400_000;
const lending = async (url) => {
  const client = await connect('modern', url, 'admin');
  await client.listTools();
  for (const name of ['read_clock', 'lend_key', 'lend_key']) await client.callTool({ name });
};
let golden;

beforeAll(async () => {
  golden = await recordHttp(lending);
  await pause(1_000);
  expect((await replay(golden, { update: true })).verdict).toBe('pass');
});

test('a clock of whole seconds, short deadlines and a PIN pass at another time and in another zone', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 40.3 * DAY_MS });
  onTestFinished(vi.useRealTimers);
  expect(await replay(golden, { build: { zone: 'Asia/Kolkata' } })).toMatchObject({ verdict: 'pass', failures: [] });
});

const giving = (members) => changing('lend_key', (data) => Object.assign(data, members));

test.each([
  ['a deadline that a write sets later', { minutes: 60 }, /due 15m after the call/],
  ['a deadline that a read sets earlier', { hours: 12 }, /due 1d after the call/],
  ['an id that is given twice', giving({ loanId: 'ln_4f9c2b' }), /loanId.*not.*ln_4f9c2b/],
  ['an empty id', giving({ loanId: '' }), /loanId/],
  ['a PIN that was lost on its way into the text', giving({ doorPin: 'undefined' }), /doorPin/],
])('fails on %s', async (_, build, words) => {
  const { verdict, failures } = await replay(golden, { build });
  expect([verdict, JSON.stringify(failures)]).toEqual(['fail', expect.stringMatching(words)]);
});

test('a moved deadline is accepted by an update or a new recording, and the old one then fails', async () => {
  const build = { minutes: 60, hours: 48 };
  const [updated, recorded] = [copyOf(golden), copyOf(golden)];
  const { said, verdict } = await replay(updated, { build, update: true });
  expect([verdict, said]).toEqual(['pass', expect.stringMatching(/- .*, 15m ahead\n +\+ .*, 1h ahead/)]);
  expect((await replay(updated, { build })).failures).toEqual([]);
  expect((await replay(updated, { build: { hours: 48 } })).verdict).toBe('fail');
  await recordHttp(lending, { folder: recorded, build });
  expect(
    Object.values(textsIn(recorded))
      .join()
      .match(/ahead: \w+/g)
      .slice(-2),
  ).toEqual(['ahead: 1h', 'ahead: 1h']);
});

test.each([
  ['2027-03-01T00:00:00Z', '31d', true],
  ['2027-03-04T00:00:00Z', '28d', true],
  ['2027-02-02T01:00:00Z', '1d', true],
  ['2027-02-08', '7d', true],
  ['2027-02-07T00:00:00Z', '7d', false],
  ['2027-02-11', '7d', false],
])('on 1 February, whether %s is %s ahead is %s', (time, ahead, holds) => {
  const now = Date.parse('2027-02-01T00:00:00Z');
  expect(isOnTime(time, ahead, { since: now, ended: now })).toBe(holds);
});

test('on stdio a failed check is shown, and the tools that the cases left out are not', async () => {
  const request = { method: 'tools/call', params: { name: 'get_ticket', arguments: { id: 'tk_100a' } } };
  const checks = { 'result.structuredContent.priority': { maximum: 50 } };
  const cwd = scratch({ 'calm.json': JSON.stringify({ name: 'calm', era: 'both', request, checks }) });
  const { stdout } = await runCli(['run', '--cases', 'calm.json', '--only-cases', '--stdio', '--', ...STDIO], { cwd });
  expect(stdout).toMatch(/a check fails\s+\S+priority\s+- a value that fits \{"maximum":50\}\s+\+ 90/);
  expect(stdout).not.toContain('Tools that');
});
