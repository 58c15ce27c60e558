import { groupBy } from '../model/collections.ts';
import type { CaseResult } from '../model/evidence.ts';
import type { Entry } from './entries.ts';
import { erasLine } from './eras.ts';
import { lines, type Markup, markup } from './markup.ts';
import { factsOf, OUTCOMES, type Outline, stated, stuckCases } from './outline.ts';
import { countedResults } from './own-cases.ts';
import { entryLines, verdictLines } from './plain.ts';
import { someOf } from './terminal/text.ts';
import { coverageLines } from './tool-coverage.ts';

interface Test {
  name: string;
  seconds?: number;
  /** Absent for a pass. */
  mark?: { kind: 'failure' | 'error' | 'skipped'; type: string; message: string };
  detail?: string[];
}

const listed = (texts: string[]): string => someOf([...new Set(texts)], 3);

function markOf(result: CaseResult, entries: Entry[], stuck: CaseResult | undefined): Test['mark'] {
  const failures = entries.filter(({ bearing }) => bearing === 'failure');
  const known = entries.filter(({ bearing }) => bearing === 'known');
  const { outcome, reason = OUTCOMES[outcome] } = stuck ?? result;
  if (failures[0]) {
    const message = listed(failures.map(({ rule, message }) => `${rule}: ${message}`));
    return { kind: 'failure', type: failures[0].rule, message };
  }
  if (stuck) return { kind: 'error', type: outcome, message: `${OUTCOMES[outcome]}: ${reason}` };
  if (known.length > 0) {
    const message = `known to the baseline: ${listed(known.map(({ rule, excuse }) => `${rule}: ${excuse}`))}`;
    return { kind: 'skipped', type: 'known', message };
  }
  if (outcome === 'passed' || outcome === 'warned') return undefined;
  return { kind: outcome === 'failed' ? 'failure' : 'skipped', type: outcome, message: reason };
}

function caseTests(outline: Outline): Test[] {
  const { evidence } = outline;
  const entriesByCase = groupBy(outline.entries, (entry) => entry.case);
  const exchangesByCase = groupBy(evidence.exchanges, (exchange) => exchange.case);
  const stuck = new Map(stuckCases(evidence).map((result) => [result.name, result]));
  return countedResults(evidence).map((result) => {
    const { name } = result;
    const entries = entriesByCase.get(name) ?? [];
    return {
      name,
      seconds: (exchangesByCase.get(name) ?? []).reduce((sum, { sentAt, endedAt }) => sum + endedAt - sentAt, 0) / 1000,
      mark: markOf(result, entries, stuck.get(name)),
      detail: entries.flatMap((entry) => entryLines(entry, outline)),
    };
  });
}

/** A reader sees only tests, so a verdict that no case accounts for becomes one. */
function verdictTests(outline: Outline, others: Test[]): Test[] {
  const { afterBaseline, unfinished, headline, evidence } = outline;
  const test = (mark?: Test['mark']) => ({ name: `${evidence.job} verdict`, mark, detail: verdictLines(outline) });
  if (afterBaseline === 'fail' && !others.some(({ mark }) => mark?.kind === 'failure'))
    return [test({ kind: 'failure', type: 'verdict', message: evidence.reason ?? headline })];
  if (unfinished !== undefined) return [test({ kind: 'error', type: 'could-not-run', message: unfinished })];
  return others.length === 0 ? [test()] : [];
}

function testcase({ name, seconds = 0, mark, detail = [] }: Test, suite: string): Markup {
  const isFault = mark !== undefined && mark.kind !== 'skipped';
  const text = lines(detail.length > 0 ? detail : [mark?.message]);
  return markup`    <testcase classname="${suite}" name="${name}" time="${seconds.toFixed(3)}">${[
    isFault && markup`<${mark.kind} type="${mark.type}" message="${mark.message}">${text}</${mark.kind}>`,
    mark?.kind === 'skipped' && markup`<skipped message="${mark.message}"/>`,
    !isFault && detail.length > 0 && markup`<system-out>${text}</system-out>`,
  ]}</testcase>`;
}

export function write(outline: Outline): string {
  const { evidence, outdated, headline } = outline;
  const ordinary: Test[] = [
    ...caseTests(outline),
    ...outdated.map(
      ({ name, problem }): Test => ({
        name: `baseline: ${name}`,
        mark: { kind: 'failure', type: 'baseline', message: problem },
      }),
    ),
  ];
  const tests = [...verdictTests(outline, ordinary), ...ordinary];
  const count = (kind: string) => tests.filter(({ mark }) => mark?.kind === kind).length;
  const totals = markup`tests="${tests.length}" failures="${count('failure')}" errors="${count('error')}" time="${(evidence.durationMs / 1000).toFixed(3)}"`;
  const suite = `${evidence.tool.name}.${evidence.job}`;
  const properties = [
    ['Verdict', evidence.verdict],
    ['Headline', headline],
    ...stated([
      ['Eras', erasLine(evidence)],
      ['Tools', coverageLines(evidence).join('; ')],
    ]),
    ...factsOf(evidence),
  ];
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="${evidence.tool.name}" ${totals}>
  <testsuite name="${suite}" ${totals} skipped="${count('skipped')}" timestamp="${evidence.startedAt.slice(0, 19)}">
    <properties>
${lines(properties.map(([name, value]) => markup`      <property name="${name?.toLowerCase()}" value="${value}"/>`))}
    </properties>
${lines(tests.map((test) => testcase(test, suite)))}
    <system-out>${lines(verdictLines(outline))}</system-out>
  </testsuite>
</testsuites>
`.text;
}
