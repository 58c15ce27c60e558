import { isSelected } from '../cases/selection.ts';
import type { Finding, Severity, Summary } from '../model/evidence.ts';
import type { Json } from '../model/json.ts';
import { jsonText, nestsDeeperThan } from '../model/json.ts';
import type { Recording } from '../model/recording.ts';
import type { View } from '../protocol/view.ts';
import type { Check, Detail, Reporter, Rule } from './define.ts';
import { appliesTo, isHardenedOnly } from './define.ts';
import type { Traffic } from './traffic.ts';
/** What the rules found, before it is summed up. */
export interface Examination {
  findings: Finding[];
  /** The rules exercised, by case. */
  exercised: Map<string, Set<string>>;
  /** Why a case could not be judged to its end. */
  stalls: Map<string, string>;
  derived: Record<string, Json>;
  /** Every breach as `breachKey` writes it, including the repeats that `findings` only counts. */
  breaches: Set<string>;
  onJudged?: OnJudged;
}

export function emptyExamination(onJudged?: Examination['onJudged']): Examination {
  return { findings: [], exercised: new Map(), stalls: new Map(), derived: {}, breaches: new Set(), onJudged };
}

/** Is told each time a rule in force judges an exchange, or a case as a whole. */
export type OnJudged = (rule: string, caseName: string, view: View | undefined) => void;

/** `place` is the id of an exchange, or the name of a case. */
export const breachKey = (rule: string, place: number | string): string => `${rule} ${place}`;

/** Beyond this many habits under one rule, further ones are only counted. Whatever can fail a run is always listed. */
const HABITS_PER_RULE = 25;
const EXCERPT_LENGTH = 300;

function excerpt(value: Json | undefined, limits: Recording['settings']['limits']): string {
  if (value === undefined) return 'nothing';
  const text = nestsDeeperThan(value, limits.nesting) ? 'a deeply nested value' : jsonText(value);
  return text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH).toWellFormed()}…` : text;
}

function severityOf(rule: Rule, lowered: Detail['severity'], traffic: Traffic, view: View | undefined): Severity {
  if (lowered === 'policy') return lowered;
  const candidates = [rule.severity, lowered, rule.soften?.(traffic, view)];
  const severity = (['info', 'warning'] as const).find((level) => candidates.includes(level)) ?? rule.severity;
  return severity === 'warning' && rule.hardened && traffic.hardened ? 'policy' : severity;
}

/** Several rule sets may each have lines and tables for the reader. */
export function joinedSummary(first: Summary, { lines = [], tables = [], ...rest }: Summary): Summary {
  return { ...rest, ...first, lines: [...(first.lines ?? []), ...lines], tables: [...(first.tables ?? []), ...tables] };
}

/** Takes what the rules report about one target, and adds it to an examination. */
export class Ledger implements Reporter {
  readonly #groups = new Map<string, Map<string, Finding>>();

  constructor(
    readonly rules: ReadonlyMap<string, Rule>,
    readonly traffic: Traffic,
    readonly examination: Examination,
  ) {}

  on(subject: View | string): Check {
    const [view, caseName] = typeof subject === 'string' ? [undefined, subject] : [subject, subject.exchange.case];
    const { exercised, onJudged } = this.examination;
    const seen = exercised.get(caseName) ?? new Set();
    exercised.set(caseName, seen);
    return (id, holds, detail) => {
      const rule = this.rules.get(id);
      if (!rule) throw new Error(`unknown rule ${id}`);
      if (holds && !onJudged && seen.has(id)) return holds;
      if (!this.isInForce(id, view) || !isSelected(this.traffic.recording.settings, caseName, id)) return holds;
      seen.add(id);
      onJudged?.(id, caseName, view);
      if (!holds) this.#add(rule, caseName, view, typeof detail === 'function' ? detail() : detail);
      return holds;
    };
  }

  /** Whether a rule holds under this profile, and for the era, revision and transport of an exchange. */
  isInForce(id: string, view: View | undefined): boolean {
    const rule = this.rules.get(id);
    return rule !== undefined && (!isHardenedOnly(rule) || this.traffic.hardened) && (!view || appliesTo(rule, view));
  }

  stall(caseName: string, reason: string): void {
    if (!this.examination.stalls.has(caseName)) this.examination.stalls.set(caseName, reason);
  }

  derive(name: string, table: Json): void {
    const { derived } = this.examination;
    if (name !== 'summary' || derived.summary === undefined) derived[name] ??= table;
    else derived.summary = joinedSummary(derived.summary as Summary, table as Summary) as Json;
  }

  reported({ exchange }: View, rule: string): boolean {
    return this.examination.breaches.has(breachKey(rule, exchange.id));
  }

  #add(rule: Rule, caseName: string, view: View | undefined, given: string | Detail): void {
    const detail = typeof given === 'string' ? { message: given } : given;
    const { severity: lowered, actual, inFull, ...rest } = detail;
    // Behind an intermediary, the job finds out where the fault arose.
    if (rule.party && !this.traffic.recording.settings.intermediary) rest.boundary ??= rule.party;
    const severity = severityOf(rule, lowered, this.traffic, view);
    this.examination.breaches.add(breachKey(rule.id, view?.exchange.id ?? caseName));

    const describe = (): Finding => {
      const finding: Finding = { rule: rule.id, severity, case: caseName, exchange: view?.exchange.id, ...rest };
      if (inFull !== undefined) return { ...finding, actual: inFull };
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
    const key = jsonText([rest.message, rest.boundary, where]);
    const same = group.get(key) ?? (isHabit && group.size >= HABITS_PER_RULE ? group.values().next().value : undefined);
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
