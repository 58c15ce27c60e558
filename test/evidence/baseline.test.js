import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { verdictAfterBaseline } from '../../src/evidence/after-baseline.ts';
import { applyBaseline } from '../../src/evidence/baseline.ts';
import { readBaseline, updateBaseline } from '../../src/evidence/baseline-file.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { scratch } from '../support/cli.js';
import { seal } from '../support/seal.js';
import { call, discover, faultyCall, recording } from './recordings.js';

const KNOWN = { rule: 'result.type-present', case: 'call' };
const timedOut = (name) => call({}, { response: undefined, end: 'timeout' }, name);
const ownCase = (name) => ({ name, own: true });
const fileOf = (content) => join(scratch({ 'known.yaml': content }), 'known.yaml');

async function judged(entries, exchanges, rest) {
  const recorded = recording([discover(), ...exchanges], { era: { policy: 'strict', chosen: 'modern' }, ...rest });
  const scope = { recording: recorded, judge: await loadJudge(recorded.job), partial: false };
  const baseline = (unsealed, unfinished) => applyBaseline(entries, { ...scope, unsealed, unfinished });
  return (await seal(recorded, { baseline })).evidence;
}

it.each([
  ['a known failure', [KNOWN], [faultyCall()], 'fail', 'pass'],
  ['a rule known in any case', [{ rule: KNOWN.rule }], [faultyCall(), faultyCall({}, 'other')], 'fail', 'pass'],
  ['a new failure', [KNOWN], [faultyCall(), faultyCall({}, 'other')], 'fail', 'fail'],
  ['an entry that no longer occurs', [KNOWN], [call()], 'pass', 'fail'],
  ['an entry on its last day', [{ ...KNOWN, expires: '2030-06-15' }], [faultyCall()], 'fail', 'pass'],
  ['an expired entry', [{ ...KNOWN, expires: '2030-06-14' }], [faultyCall()], 'fail', 'fail'],
  ['another case that could not run', [KNOWN], [faultyCall(), timedOut('other')], 'fail', 'inconclusive'],
  ['a known failure in a case that then timed out', [KNOWN], [faultyCall(), timedOut('call')], 'fail', 'inconclusive'],
  ['an entry whose case could not run', [KNOWN], [timedOut('call')], 'inconclusive', 'inconclusive'],
])('judges %s', async (_, entries, exchanges, verdict, standing) => {
  const evidence = await judged(entries, exchanges);
  expect([evidence.verdict, verdictAfterBaseline(evidence)]).toEqual([verdict, standing]);
});

it('does not call an entry stale when its rule was skipped', async () => {
  expect((await judged([KNOWN], [faultyCall()], { settings: { skip: ['result.*'] } })).baseline.stale).toEqual([]);
});

it.each([
  ['stale after the built-in cases', { rule: KNOWN.rule }, {}, 1],
  ['kept after own cases alone', { rule: KNOWN.rule }, { cases: ['discover', 'call'].map(ownCase) }, 0],
  ['stale after its own case', KNOWN, { cases: ['discover', 'call'].map(ownCase) }, 1],
  ['kept where its rule only warns', { rule: 'handler.no-crash' }, {}, 0],
  ['stale where warnings fail', { rule: 'handler.no-crash' }, { settings: { failOn: 'warning' } }, 1],
  ['kept by fuzz', KNOWN, { job: 'fuzz' }, 0],
])('an entry that does not occur is %s', async (_, entry, rest, stale) => {
  expect((await judged([entry], [call()], rest)).baseline.stale).toHaveLength(stale);
});

it('records which finding is excused and why', async () => {
  const { baseline, findings } = await judged([{ ...KNOWN, reason: 'old SDK' }], [faultyCall()]);
  expect(baseline.excused).toMatchObject([{ reason: 'old SDK' }]);
  expect(findings[baseline.excused[0].finding]).toMatchObject(KNOWN);
});

it('reads and updates a baseline whose last entry was removed by hand', () => {
  const file = fileOf('version: 1\nfindings:\n# Ours\n');
  expect(readBaseline(file, false)).toEqual([]);
  updateBaseline(file, () => [KNOWN]);
  expect([readBaseline(file, false), readFileSync(file, 'utf8')]).toEqual([[KNOWN], expect.stringContaining('# Ours')]);
});

it.each([
  ['reason: a\n<<<<<<< HEAD\n  - rule: b.c\n=======\n>>>>>>> other', /:5:1: .*merge conflict/],
  ['expires: 2030-02-30', /:4:14: there is no such date/],
  ['expires: 01/02/2030', /:4:14: .*YYYY-MM-DD/],
  ['Reason: x', /:4:5: unknown key "Reason"; did you mean reason/],
])('points at the mistake in "%s"', (line, message) => {
  expect(() => readBaseline(fileOf(`version: 1\nfindings:\n  - rule: a.b\n    ${line}\n`), false)).toThrow(message);
});
