import { groupBy } from '../model/collections.ts';
import type { Entry } from './entries.ts';
import type { Presentation } from './presentation.ts';

type Alike = [Entry, ...Entry[]];

/** Findings that one fix would cure. */
export interface Cause {
  entries: Alike;
  /** Findings of other rules that follow from it. */
  consequences: Alike[];
}

/** Each step of the user's own cases stands alone, and so does each handler that fails. */
function alike(entries: Entry[], { casesStandAlone }: Presentation): Alike[] {
  const groups = groupBy(entries, ({ rule, bearing, severity, boundary, place, subject, case: name }) =>
    [
      rule,
      bearing,
      severity,
      boundary,
      place,
      (place || rule.startsWith('handler.')) && subject,
      casesStandAlone && name,
    ].join(),
  );
  return [...groups.values()] as Alike[];
}

/** `entries` come gravest first, and so do their causes. Nothing is folded under a cause that is less grave. */
export function causesOf(entries: Entry[], job: Presentation): Cause[] {
  const groups = alike(entries, job);
  const causes = new Map(groups.map((group): [Alike, Cause] => [group, { entries: group, consequences: [] }]));
  const { explains } = job;
  for (const group of groups) {
    const [first] = group;
    const { known, bearing } = first;
    if (bearing === 'info' || bearing === 'anticipated' || (!explains && !known)) continue;
    const follows = ([lead]: Alike): boolean =>
      (lead.bearing === bearing || (lead.bearing === 'failure' && bearing === 'warning')) &&
      (known ? lead.known === known : explains?.(lead, first) === true);
    const candidates = [...causes.keys()].filter((other) => other !== group && follows(other));
    const cases = new Set(group.map((entry) => entry.case));
    const lead = candidates.find((other) => other.some((entry) => cases.has(entry.case)));
    // Two rules that one known fault breaks are listed under the first.
    if (!lead || (known && groups.indexOf(lead) > groups.indexOf(group))) continue;
    causes.get(lead)?.consequences.push(group, ...(causes.get(group) as Cause).consequences);
    causes.delete(group);
  }
  return [...causes.values()];
}

/** The eras in which a cause showed, where the evidence holds both. */
export const erasOf = ({ entries }: Cause): string =>
  [...new Set(entries.flatMap(({ era }) => era ?? []))].join(' and ');

/** The rules that a cause broke besides its own. */
export const alsoBroken = ({ consequences }: Cause): string[] => [...new Set(consequences.map(([{ rule }]) => rule))];
