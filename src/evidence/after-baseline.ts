import { isFailure } from '../judge/verdict.ts';
import type { Evidence, Finding, Verdict } from '../model/evidence.ts';

/** The findings that fail the run and that no baseline excuses. */
export function openFailures({ findings, settings, baseline }: Evidence): Finding[] {
  const excused = new Set(baseline?.excused.map(({ finding }) => finding));
  return findings.filter((finding, index) => isFailure(finding, settings) && !excused.has(index));
}

/** The verdict once the baseline, if there is one, has been applied. The exit code follows it. */
export function verdictAfterBaseline(evidence: Evidence): Verdict {
  const { verdict, baseline } = evidence;
  if (!baseline || verdict === 'inconclusive') return verdict;
  if (openFailures(evidence).length > 0 || baseline.stale.length > 0) return 'fail';
  if (verdict === 'pass' || baseline.excused.length === 0) return verdict;
  return baseline.unfinished ? 'inconclusive' : 'pass';
}
