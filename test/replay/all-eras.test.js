import { expect, test } from 'vitest';
import { applyBaseline, updatedEntries } from '../../src/evidence/baseline.ts';
import { diffEvidence } from '../../src/evidence/diff.ts';
import { rejudge } from '../../src/evidence/rejudge.ts';
import { seal } from '../../src/evidence/seal.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { erasLine } from '../../src/report/eras.ts';
import { FORMATS, render } from '../../src/report/formats.ts';
import { terminalReport } from '../../src/report/terminal/index.ts';
import { answers, failure, result } from '../rules/mutations.js';
import { complaints, judged } from '../support/judged.js';

const judge = await loadJudge('run');
const DUAL = { options: { legacy: true } };
const FEW = ['golden-discover', 'golden-initialize', 'golden-list-*', 'negative-legacy-opening'];
const isLegacy = ({ headers }) => headers['mcp-session-id'] !== undefined;
const NAMELESS = result(
  (call) => call.method === 'prompts/list' && isLegacy(call),
  ({ prompts }) => delete prompts[0].name,
);

async function sealed(mutation, choices, entries = []) {
  const { recording } = await judged(mutation, { era: 'all', only: FEW, ...choices });
  let run;
  const baseline = (unsealed, unfinished) => {
    run = { recording, judge, unsealed, unfinished, partial: false };
    return applyBaseline(entries, run);
  };
  const evidence = JSON.parse(JSON.stringify(seal(recording, judge, { baseline }).evidence));
  expect(rejudge(evidence, judge)).toMatchObject({ contradictions: [], differences: [] });
  return { evidence, run };
}

test('a sound server passes in both eras, and every report says so', async () => {
  const { evidence } = await sealed(DUAL, { only: [] });
  expect([evidence.verdict, complaints(evidence)]).toEqual(['pass', ['info http.authenticates']]);
  const names = evidence.results.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['golden-call-tools', 'golden-call-tools@legacy', 'golden-initialize']));
  expect(new Set(names).size).toBe(names.length);
  for (const { id, twin, era } of evidence.exchanges) {
    expect(evidence.exchanges[id].id).toBe(id);
    if (twin !== undefined) expect(evidence.exchanges[twin].era).toBe(era);
  }
  const reports = await Promise.all(FORMATS.map((format) => render(format, evidence, judge)));
  for (const text of [terminalReport(evidence, judge), ...reports.map((report) => report.text)]) {
    expect(text.replaceAll('\\', '')).toContain('modern 2026-07-28 and legacy 2025-11-25 tested');
    expect(text).toContain('Tools in the legacy era');
  }
}, 60_000);

test('a fault of one era is reported, compared and baselined in that era alone', async () => {
  const { evidence, run } = await sealed({ ...NAMELESS, ...DUAL });
  const errors = evidence.findings.filter(({ severity }) => severity === 'error');
  expect([evidence.verdict, ...new Set(errors.map((finding) => finding.case))]).toEqual([
    'fail',
    'golden-list-prompts@legacy',
  ]);
  expect(evidence.exchanges[errors[0].exchange]).toMatchObject({ era: 'legacy', case: errors[0].case });

  const entries = updatedEntries([], run);
  expect(entries[0]).toMatchObject({ case: 'golden-list-prompts', era: 'legacy' });
  const alone = await sealed({ ...NAMELESS, ...DUAL }, { era: 'legacy' }, entries);
  expect(alone.evidence.baseline.excused).toHaveLength(errors.length);
  const repaired = (await sealed(DUAL, {}, entries)).evidence;
  expect(repaired.baseline.stale).toEqual(entries);
  const sections = diffEvidence(evidence, repaired).map(({ section }) => section);
  expect(sections).toContain('prompts in the legacy era');
  expect(sections).not.toContain('prompts');

  const { secondEra, ...trimmed } = evidence;
  expect(rejudge(trimmed, judge).differences).not.toEqual([]);
});

test.each([
  ['only the modern era', {}, 'all', 'pass', 'modern 2026-07-28 tested; legacy is not served'],
  [
    'only the legacy era',
    { ...answers('server/discover', failure(-32601), 404), ...DUAL },
    'all',
    'pass',
    'legacy 2025-11-25 tested; modern is not served',
  ],
  [
    'a handshake that breaks down',
    answers('initialize', [], 500),
    'all',
    'inconclusive',
    'modern 2026-07-28 tested; legacy was not proved',
  ],
  ['both eras', DUAL, 'strict', 'pass', 'modern 2026-07-28 tested; legacy is served too (--era all tests both)'],
  ['both eras', DUAL, 'legacy', 'pass', 'legacy 2025-11-25 tested; modern was not tried (--era all tests both)'],
])('%#: a server with %s', async (_, mutation, era, verdict, line) => {
  const { evidence } = await sealed(mutation, { era });
  expect([evidence.verdict, erasLine(evidence)]).toEqual([verdict, `Eras: ${line}`]);
});

test('a rule of both eras cites the legacy text if only that era breaks it', async () => {
  const cited = async (mutation) => {
    const { evidence } = await sealed({ ...DUAL, ...mutation });
    return /specification\/(\S+)\/schema#listpromptsresult/.exec(terminalReport(evidence, judge))?.[1];
  };
  expect(await cited(NAMELESS)).toBe('2025-11-25');
  expect(await cited(result('prompts/list', ({ prompts }) => delete prompts[0].name))).toBe('2026-07-28');
});
