import { isFailure } from '../judge/verdict.ts';
import { groupBy } from '../model/collections.ts';
import { plainName } from '../model/eras.ts';
import type { BaselineEffect, BaselineEntry, Finding } from '../model/evidence.ts';
import { digestOf } from './digest.ts';
import type { Unsealed } from './seal.ts';
import { judgedEntries, type Scope } from './stale.ts';

/** A judged run, as far as a baseline needs to know it. */
export interface Run extends Scope {
  unsealed: Unsealed;
}

const MEMBERS = ['rule', 'case', 'subject', 'path', 'boundary', 'era'] as const;
type Member = (typeof MEMBERS)[number];

/** Positions in lists and the numbers of placeholders differ from run to run. */
const stable = (text: string | undefined) => text?.replace(/\[\d+\]/g, '[]').replace(/\[redacted-\d+\]/g, '[redacted]');

const keyOf = (entry: BaselineEntry, members: readonly Member[]): string =>
  JSON.stringify(members.map((member) => stable(entry[member])));

/** The entry that covers this finding and no other kind, with the flags that a run needs to judge it again. */
function entryFor(finding: Finding, unsealed: Unsealed): BaselineEntry {
  const { secondEra, cases, exchanges, settings } = unsealed;
  const era = secondEra && cases.some(({ name, second }) => second && name === finding.case) ? secondEra : unsealed.era;
  return {
    rule: finding.rule,
    case: stable(plainName(finding.case, unsealed)),
    subject: stable(finding.subject),
    path: stable(finding.path),
    boundary: stable(finding.boundary),
    era: (era && exchanges[finding.exchange ?? -1]?.era) ?? era?.chosen,
    calls: settings.calls === 'read-only' ? undefined : settings.calls,
    profile: settings.profile === 'hardened' && finding.severity === 'policy' ? 'hardened' : undefined,
  };
}

/** For each finding, the entries that cover it, in the order of the file. */
function coveringEntries(entries: BaselineEntry[], unsealed: Unsealed): BaselineEntry[][] {
  const given = (entry: BaselineEntry): Member[] => MEMBERS.filter((member) => entry[member] !== undefined);
  const position = new Map(entries.map((entry, index) => [entry, index]));
  const indexes = [...groupBy(entries, (entry) => given(entry).join()).values()].map((alike) => {
    const members = given(alike[0] as BaselineEntry);
    return { members, byKey: groupBy(alike, (entry) => keyOf(entry, members)) };
  });
  return unsealed.findings.map((finding) => {
    const exact = entryFor(finding, unsealed);
    exact.era ??= unsealed.exchanges[finding.exchange ?? -1]?.era;
    return indexes
      .flatMap(({ members, byKey }) => byKey.get(keyOf(exact, members)) ?? [])
      .sort((one, other) => (position.get(one) ?? 0) - (position.get(other) ?? 0));
  });
}

export function whyUnfinished({ unsealed, unfinished }: Run): string | undefined {
  const [name] = unfinished;
  if (unsealed.verdict === 'inconclusive') return unsealed.reason;
  return unsealed.incomplete ?? (name && `${name} could not run to its end`);
}

function staleAmong(entries: BaselineEntry[], covering: BaselineEntry[][], run: Run): BaselineEntry[] {
  const used = new Set(covering.flat());
  return judgedEntries(
    entries.filter((entry) => !used.has(entry)),
    run,
  );
}

/** The entries less the stale ones, and then one for each failure that none covers. */
export function updatedEntries(entries: BaselineEntry[], run: Run): BaselineEntry[] {
  const { unsealed } = run;
  const covering = coveringEntries(entries, unsealed);
  const stale = new Set(staleAmong(entries, covering, run));
  const missing = unsealed.findings
    .filter((finding, index) => isFailure(finding, unsealed.settings) && covering[index]?.length === 0)
    .map((finding) => JSON.stringify(entryFor(finding, unsealed)));
  return [
    ...entries.filter((entry) => !stale.has(entry)),
    ...[...new Set(missing)].sort().map((text) => JSON.parse(text)),
  ];
}

/** The entries that cover no finding of the run. After an update, those are the ones that it could not judge. */
export function unusedEntries(entries: BaselineEntry[], { unsealed }: Run): BaselineEntry[] {
  const used = new Set(coveringEntries(entries, unsealed).flat());
  return entries.filter((entry) => !used.has(entry));
}

export function applyBaseline(entries: BaselineEntry[], run: Run): BaselineEffect {
  const { findings, settings, startedAt } = run.unsealed;
  const today = startedAt.slice(0, 10);
  const covering = coveringEntries(entries, run.unsealed);
  const excused: BaselineEffect['excused'] = [];
  const expired = new Set<BaselineEntry>();
  for (const [index, finding] of findings.entries()) {
    if (!isFailure(finding, settings)) continue;
    const entry = covering[index]?.find(({ expires = today }) => expires >= today);
    if (entry) excused.push({ finding: index, reason: entry.reason, expires: entry.expires });
    else for (const lapsed of covering[index] ?? []) expired.add(lapsed);
  }
  return {
    digest: digestOf(entries),
    excused,
    stale: staleAmong(entries, covering, run),
    expired: [...expired],
    unfinished: whyUnfinished(run),
  };
}
