import { isSelected } from '../cases/selection.ts';
import { isFailure } from '../judge/verdict.ts';
import type { BaselineEffect, BaselineEntry, Finding } from '../model/evidence.ts';
import { digestOf } from './digest.ts';
import type { Unsealed } from './seal.ts';

/** A judged run, as far as a baseline needs to know it. */
export interface Run {
  unsealed: Unsealed;
  /** The cases that could not be judged to their end. */
  unfinished: ReadonlySet<string>;
  /** Cases may be missing because they were not asked for. */
  partial: boolean;
}

const MEMBERS = ['rule', 'case', 'subject', 'path', 'boundary'] as const;

/** Positions in lists and the numbers of placeholders differ from run to run. */
const stable = (text: string | undefined) => text?.replace(/\[\d+\]/g, '[]').replace(/\[redacted-\d+\]/g, '[redacted]');

function covers(entry: BaselineEntry, finding: Finding): boolean {
  return MEMBERS.every((key) => entry[key] === undefined || stable(entry[key]) === stable(finding[key]));
}

export function whyUnfinished({ unsealed, unfinished }: Run): string | undefined {
  const [name] = unfinished;
  if (unsealed.verdict === 'inconclusive') return unsealed.reason;
  return unsealed.incomplete ?? (name && `${name} could not run to its end`);
}

/** An entry is stale only if this run would have shown its finding. */
export function isStale(entry: BaselineEntry, { unsealed, unfinished, partial }: Run): boolean {
  if (unsealed.findings.some((finding) => covers(entry, finding))) return false;
  if (unsealed.incomplete || (unsealed.era && !unsealed.era.chosen)) return false;
  const { only, skip } = unsealed.settings;
  const narrowed = partial || only.length + skip.length > 0;
  if (entry.case === undefined) return !narrowed && unfinished.size === 0;
  const replayed = unsealed.results.some(({ name, outcome }) => name === entry.case && outcome !== 'not-applicable');
  return (
    !unfinished.has(entry.case) && isSelected(unsealed.settings, entry.case, entry.rule) && (replayed || !narrowed)
  );
}

/** Entries for the failures that no entry covers yet. */
export function missingEntries(entries: BaselineEntry[], { findings, settings }: Unsealed): BaselineEntry[] {
  const missing = findings
    .filter((finding) => isFailure(finding, settings) && !entries.some((entry) => covers(entry, finding)))
    .map((finding) => JSON.stringify(Object.fromEntries(MEMBERS.map((key) => [key, stable(finding[key])]))));
  return [...new Set(missing)].sort().map((entry) => JSON.parse(entry));
}

export function applyBaseline(entries: BaselineEntry[], run: Run): BaselineEffect {
  const { findings, settings, startedAt } = run.unsealed;
  const today = startedAt.slice(0, 10);
  const excused: BaselineEffect['excused'] = [];
  const expired = new Set<BaselineEntry>();
  for (const [index, finding] of findings.entries()) {
    if (!isFailure(finding, settings)) continue;
    const covering = entries.filter((entry) => covers(entry, finding));
    const entry = covering.find(({ expires = today }) => expires >= today);
    if (entry) excused.push({ finding: index, reason: entry.reason, expires: entry.expires });
    else for (const lapsed of covering) expired.add(lapsed);
  }
  return {
    digest: digestOf(entries),
    excused,
    stale: entries.filter((entry) => isStale(entry, run)),
    expired: [...expired],
    unfinished: whyUnfinished(run),
  };
}
