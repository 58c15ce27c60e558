import type { Judge } from '../judge/judge.ts';
import type { Examination } from '../judge/ledger.ts';
import type { CaseResult, Finding, Judgement } from '../model/evidence.ts';
import { FINDINGS_RULE } from '../model/evidence.ts';
import type { Recording } from '../model/recording.ts';

/** Pairs each item with an unused one of `others` that has the same key. `rest` holds the others that are left. */
export function pairUp<T>(
  items: T[],
  others: T[],
  keyOf: (item: T) => string,
): { partners: (T | undefined)[]; rest: T[] } {
  const unused = new Map<string, T[]>();
  for (const other of others) {
    const key = keyOf(other);
    unused.set(key, [...(unused.get(key) ?? []), other]);
  }
  const partners = items.map((item) => unused.get(keyOf(item))?.shift());
  return { partners, rest: [...unused.values()].flat() };
}

/** The judgement of a stored recording, given the findings and outcomes that its unredacted form had. */
export function restate(
  judge: Judge,
  stored: Recording,
  examination: Examination,
  findings: Finding[],
  outcomes: CaseResult[],
): Judgement {
  const exercised = new Map(examination.exercised);
  const stalls = new Map(examination.stalls);
  for (const { name, outcome, reason = '' } of outcomes) {
    stalls.delete(name);
    if (outcome === 'could-not-run') stalls.set(name, reason);
    else if (outcome === 'not-applicable') exercised.delete(name);
    else exercised.set(name, new Set(['*']));
  }
  // Concluding derives these again.
  const found = findings.filter(({ rule }) => rule !== FINDINGS_RULE);
  return { ...judge.conclude(stored, { ...examination, findings: found, exercised, stalls }), findings };
}
