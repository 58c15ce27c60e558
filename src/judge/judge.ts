import { isSelected } from '../cases/selection.ts';
import { loadRuleSets } from '../jobs/index.ts';
import { confined, mayPassForLegacy } from '../jobs/server/rules/request-faults.ts';
import type { Finding, Judgement, Severity } from '../model/evidence.ts';
import { type Json, nestsDeeperThan } from '../model/json.ts';
import type { CaseRecord, Job, Recording } from '../model/recording.ts';
import { type View, viewOf } from '../protocol/view.ts';
import { appliesTo, type Check, type Detail, type Reporter, type Rule, type RuleSet } from './define.ts';
import { judgeExpectation, whyUnjudgeable } from './expectation.ts';
import { Traffic } from './traffic.ts';
import { conclude } from './verdict.ts';

/** What the rules found, before it is summed up. */
export interface Examination {
  findings: Finding[];
  /** The rules exercised, by case. */
  exercised: Map<string, Set<string>>;
  /** Why a case could not be judged to its end. */
  stalls: Map<string, string>;
  derived: Record<string, Json>;
}

/** Beyond this many findings of one rule in one case, further ones are only counted. */
const FINDINGS_PER_RULE = 25;
const EXCERPT_LENGTH = 300;

function excerpt(value: Json | undefined, limits: Recording['settings']['limits']): string {
  if (value === undefined) return 'nothing';
  const text = nestsDeeperThan(value, limits.nesting) ? 'a deeply nested value' : JSON.stringify(value);
  return text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH).toWellFormed()}…` : text;
}

function severityOf(rule: Rule, lowered: Detail['severity'], traffic: Traffic, view: View | undefined): Severity {
  const candidates = [rule.severity, lowered, rule.soften?.(traffic, view)];
  const severity = (['info', 'warning'] as const).find((level) => candidates.includes(level)) ?? rule.severity;
  return severity === 'warning' && rule.hardened && traffic.hardened ? 'policy' : severity;
}

class Ledger implements Reporter {
  readonly #groups = new Map<string, Map<string, Finding>>();
  readonly #broken = new Map<View, Set<string>>();

  constructor(
    readonly rules: ReadonlyMap<string, Rule>,
    readonly traffic: Traffic,
    readonly examination: Examination,
  ) {}

  on(subject: View | string): Check {
    const [view, caseName] = typeof subject === 'string' ? [undefined, subject] : [subject, subject.exchange.case];
    const { exercised } = this.examination;
    const seen = exercised.get(caseName) ?? new Set();
    exercised.set(caseName, seen);
    return (id, holds, detail) => {
      const rule = this.rules.get(id);
      if (!rule) throw new Error(`unknown rule ${id}`);
      if (holds && seen.has(id)) return holds;
      const inForce = rule.level !== 'POLICY' || rule.always || this.traffic.hardened;
      if (!inForce || (view && !appliesTo(rule, view)) || !isSelected(this.traffic.recording.settings, caseName, id))
        return holds;
      seen.add(id);
      if (!holds) this.#add(rule, caseName, view, typeof detail === 'function' ? detail() : detail);
      return holds;
    };
  }

  stall(caseName: string, reason: string): void {
    if (!this.examination.stalls.has(caseName)) this.examination.stalls.set(caseName, reason);
  }

  derive(name: string, table: Json): void {
    this.examination.derived[name] ??= table;
  }

  brokenBy(view: View): ReadonlySet<string> {
    return this.#broken.get(view) ?? new Set();
  }

  #add(rule: Rule, caseName: string, view: View | undefined, given: string | Detail): void {
    const detail = typeof given === 'string' ? { message: given } : given;
    const { severity: lowered, actual, ...rest } = detail;
    const severity = severityOf(rule, lowered, this.traffic, view);
    if (view) this.#broken.set(view, new Set(this.#broken.get(view)).add(rule.id));

    const describe = (): Finding => {
      const finding: Finding = { rule: rule.id, severity, case: caseName, exchange: view?.exchange.id, ...rest };
      if (!('actual' in detail)) return finding;
      const isWords = typeof actual === 'string' && !rest.path && actual.length <= EXCERPT_LENGTH;
      return { ...finding, actual: isWords ? actual : excerpt(actual, this.traffic.recording.settings.limits) };
    };
    // Information is about a habit of the target, so it is given once for the whole run.
    const isHabit = severity === 'info';
    const groupKey = `${rule.id} ${severity} ${isHabit ? '' : caseName}`;
    const group = this.#groups.get(groupKey) ?? new Map<string, Finding>();
    this.#groups.set(groupKey, group);
    const where = isHabit ? describe().actual : [rest.subject, rest.path?.replace(/\[\d+\]/g, '[]')];
    const key = JSON.stringify([rest.message, rest.boundary, where]);
    const same = group.get(key) ?? (group.size >= FINDINGS_PER_RULE ? group.values().next().value : undefined);
    if (same) {
      same.count = (same.count ?? 1) + 1;
      // Cases run concurrently, so the one that is shown is chosen by name.
      if (group.has(key) && caseName < same.case) Object.assign(same, { subject: undefined }, describe());
      return;
    }
    const finding = describe();
    group.set(key, finding);
    this.examination.findings.push(finding);
  }
}

function examineTraffic(
  recording: Recording,
  cases: CaseRecord[],
  all: View[],
  sets: RuleSet[],
  rules: Map<string, Rule>,
  examination: Examination,
): void {
  const stalls: [View, string][] = [];
  const views = all.filter((view) => {
    if (view.exchange.link || view.exchange.unjudged || view.exchange.response?.clipped) return false;
    const reason = whyUnjudgeable(view, recording.settings.limits);
    if (reason) stalls.push([view, reason]);
    return !reason;
  });
  const wantsPolicy = cases.some(({ mustFind }) =>
    mustFind?.some((id) => rules.get(id)?.level === 'POLICY' && !rules.get(id)?.always),
  );
  const traffic = new Traffic(recording, cases, all, views, recording.settings.profile === 'hardened' || wantsPolicy);
  const ledger = new Ledger(rules, traffic, examination);
  for (const [{ exchange }, reason] of stalls) ledger.stall(exchange.case, reason);

  for (const view of views) {
    if (mayPassForLegacy(view, traffic)) continue;
    const check = confined(ledger.on(view), view, traffic);
    for (const set of sets) set.exchange?.(view, check, traffic);
  }
  for (const set of sets) set.traffic?.(traffic, ledger);
  const byId = new Map(all.map((view) => [view.exchange.id, view]));
  for (const view of views)
    judgeExpectation(view, byId.get(view.exchange.twin ?? -1), ledger.brokenBy(view), ledger, traffic);
}

export interface Judge {
  rules: ReadonlyMap<string, Rule>;
  examine(recording: Recording): Examination;
  conclude(recording: Recording, examination: Examination): Judgement;
}

export async function loadJudge(job: Job): Promise<Judge> {
  const { sets, verdict } = await loadRuleSets(job);
  const rules = new Map(sets.flatMap((set) => set.rules).map((rule) => [rule.id, rule]));
  return {
    rules,
    examine(recording) {
      const examination: Examination = { findings: [], exercised: new Map(), stalls: new Map(), derived: {} };
      const all = recording.exchanges.map((exchange) => viewOf(exchange, recording.exchanges));
      // Each recorded transcript may come from another server, so nothing learnt from one applies to the next.
      const parts = job === 'check' ? recording.cases.map((record) => [record]) : [recording.cases];
      const byCase = new Map<string, View[]>(recording.cases.map(({ name }) => [name, []]));
      for (const view of all) byCase.get(view.exchange.case)?.push(view);
      for (const cases of parts) {
        const views = job === 'check' ? cases.flatMap(({ name }) => byCase.get(name) ?? []) : all;
        examineTraffic(recording, cases, views, sets, rules, examination);
      }
      return examination;
    },
    conclude(recording, examination) {
      const judgement = conclude(recording, examination);
      return { ...judgement, ...verdict?.(recording, judgement) };
    },
  };
}
