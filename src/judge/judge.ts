import { anyMatches } from '../cases/selection.ts';
import { groupBy } from '../model/collections.ts';
import { runsIn } from '../model/eras.ts';
import type { Judgement } from '../model/evidence.ts';
import type { CaseRecord, Recording } from '../model/recording.ts';
import type { View } from '../protocol/view.ts';
import { viewOf } from '../protocol/view.ts';
import type { Check, JobRules, Rule, RuleSet } from './define.ts';
import { isHardenedOnly, rulesOf } from './define.ts';
import { addSecondRun } from './eras.ts';
import { judgeExpectations } from './expectation.ts';
import type { Examination, OnJudged } from './ledger.ts';
import { emptyExamination, Ledger } from './ledger.ts';
import { Traffic } from './traffic.ts';
import { conclude } from './verdict.ts';
import { doubtsAmong, isUnread, testsAmong, whyUnjudgeable } from './views.ts';
export interface Judge {
  rules: ReadonlyMap<string, Rule>;
  atRandom?: true;
  readsCredentials(rule: string): boolean;
  /** The cases, grouped by the target that they were played against. */
  split(recording: Recording): CaseRecord[][];
  /** Each era's run is judged by itself, and `onJudged` is told of it in that run's own names and ids. */
  examine(recording: Recording, onJudged?: OnJudged): Examination;
  conclude(recording: Recording, examination: Examination): Judgement;
}

function applyRules(sets: RuleSet[], traffic: Traffic, ledger: Ledger): void {
  for (const view of traffic.views) {
    const only = sets.map((set) => set.onlyRules?.(view, traffic)).find((ids) => ids !== undefined);
    if (only?.length === 0) continue;
    const report = ledger.on(view);
    const check: Check = only ? (id, holds, detail) => (only.includes(id) ? report(id, holds, detail) : holds) : report;
    for (const set of sets) set.exchange?.(view, check, traffic);
  }
  for (const set of sets) set.traffic?.(traffic, ledger);
  judgeExpectations(sets, traffic, ledger);
}

export function judgeOf(job: JobRules): Judge {
  const { sets, split, fromFiles, atRandom, verdict } = job;
  const rules = new Map(rulesOf(job).map((rule) => [rule.id, rule]));
  const hardenedOnly = [...rules.values()].filter(isHardenedOnly).map(({ id }) => id);

  const examineTarget = (recording: Recording, cases: CaseRecord[], sent: View[], examination: Examination): void => {
    const doubts = doubtsAmong(sent, recording);
    const all = sent.filter((view) => !doubts.has(view) && !isUnread(view));
    const direct = testsAmong(all, recording).filter(
      (view) => !view.exchange.response?.clipped && !sets.some((set) => set.setsAside?.(view)),
    );
    const obstacles = new Map(direct.map((view) => [view, whyUnjudgeable(view, recording)]));
    const views = direct.filter((view) => !obstacles.get(view));
    const hardened =
      recording.settings.profile === 'hardened' ||
      cases.some(({ mustFind }) => mustFind?.some((id) => hardenedOnly.includes(id)));
    const traffic = new Traffic(recording, cases, all, views, hardened, fromFiles ?? false);
    const ledger = new Ledger(rules, traffic, examination);
    for (const [{ exchange }, reason] of [...doubts, ...obstacles]) if (reason) ledger.stall(exchange.case, reason);
    applyRules(sets, traffic, ledger);
  };

  const examineRun = (recording: Recording, onJudged?: OnJudged): Examination => {
    const examination = emptyExamination(onJudged);
    const all = recording.exchanges.map((exchange) => viewOf(exchange, recording.exchanges));
    const byCase = groupBy(all, ({ exchange }) => exchange.case);
    for (const cases of split?.(recording) ?? [recording.cases])
      examineTarget(recording, cases, split ? cases.flatMap(({ name }) => byCase.get(name) ?? []) : all, examination);
    return examination;
  };

  return {
    rules,
    atRandom,
    readsCredentials: (rule) => sets.some((set) => anyMatches(set.readsCredentials, rule)),
    split: split ?? (({ cases }) => [cases]),
    examine(recording, onJudged) {
      const [first, second] = runsIn(recording);
      const examination = examineRun(first.recording, onJudged);
      if (second) addSecondRun(examination, examineRun(second.recording, onJudged), second);
      return examination;
    },
    conclude(recording, examination) {
      const judgement = conclude(recording, examination);
      return { ...judgement, ...verdict?.(recording, judgement) };
    },
  };
}
