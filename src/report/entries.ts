import { isFailure } from '../judge/verdict.ts';
import type { Evidence, Finding } from '../model/evidence.ts';
import { acceptCommand } from './own-cases.ts';
import type { Presentation } from './presentation.ts';

/** What a finding means for the run, gravest first. */
export const BEARINGS = {
  failure: 'Failure',
  known: 'Known',
  warning: 'Warning',
  info: 'Note',
  anticipated: 'Expected',
};
export type Bearing = keyof typeof BEARINGS;

export interface Entry extends Finding {
  /** Its position in the evidence. */
  index: number;
  bearing: Bearing;
  /** Its era, where the evidence holds both. */
  era?: string;
  /** The part at fault, in words. */
  party?: string;
  /** The fault of an SDK that it looks like, and what to do about that. */
  known?: string;
  /** Why, and for how long, the baseline excuses it. */
  excuse?: string;
  /** The command that accepts a changed answer. */
  accept?: string;
}

const looksOf = (text: string): string => text.normalize('NFKC').replace(/\p{Default_Ignorable_Code_Point}/gu, '');
const spelled = (text: string): string =>
  text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Values that differ but look the same are written as escapes. */
function legible({ expected, actual }: Finding): Partial<Finding> {
  if (!expected || !actual || expected === actual || looksOf(expected) !== looksOf(actual)) return {};
  return { expected: spelled(expected), actual: spelled(actual) };
}

/** The findings as readers get them, gravest first. */
export function entriesOf(evidence: Evidence, { boundaries, knownFault }: Presentation): Entry[] {
  const { findings, settings, baseline, exchanges } = evidence;
  const excuses = new Map(baseline?.excused.map((excuse) => [excuse.finding, excuse]));
  const legacyCases = new Set(evidence.cases.filter(({ second }) => second).map(({ name }) => name));
  const entries = findings.map((recorded, index): Entry => {
    const { boundary } = recorded;
    const exchange = exchanges[recorded.exchange ?? -1];
    const party =
      boundary && boundaries && Object.hasOwn(boundaries, boundary)
        ? `${boundaries[boundary]} (${boundary})`
        : boundary;
    const era = evidence.secondEra?.chosen && (legacyCases.has(recorded.case) ? 'legacy' : 'modern');
    const finding = {
      ...recorded,
      ...legible(recorded),
      index,
      era,
      party,
      known: exchange && knownFault?.(recorded, exchange),
    };
    const excused = excuses.get(index);
    if (excused) {
      const until = excused.expires ? ` (until ${excused.expires})` : '';
      return { ...finding, bearing: 'known', excuse: (excused.reason ?? 'listed in the baseline') + until };
    }
    if (finding.anticipated) return { ...finding, bearing: 'anticipated' };
    if (isFailure(finding, settings))
      return { ...finding, bearing: 'failure', accept: finding.acceptable && acceptCommand(evidence) };
    return { ...finding, bearing: finding.severity === 'warning' ? 'warning' : 'info' };
  });
  return Object.keys(BEARINGS).flatMap((wanted) => entries.filter(({ bearing }) => bearing === wanted));
}
