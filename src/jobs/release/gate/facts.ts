import { openFailures, verdictAfterBaseline } from '../../../evidence/after-baseline.ts';
import type { Evidence } from '../../../model/evidence.ts';
import { jsonText } from '../../../model/json.ts';
import { TOOL_VERSION } from '../../../model/package.ts';
import type { Health } from '../health/window.ts';
import type { EvidenceFacts, KnownFinding, SdkDifference } from './types.ts';

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [jsonText(item), item])).values()];

/** A job's name proves nothing: the exchanges must show the boundary that it is about. */
function whyHollow({ job, exchanges, results, cases, derived, era }: Evidence): string | undefined {
  const judged = results.filter(({ outcome }) => ['passed', 'warned', 'failed'].includes(outcome));
  if (exchanges.length === 0 || judged.length === 0) return 'it observed nothing';
  if (cases.some(({ stopped }) => stopped?.reason === 'only your own cases were asked for'))
    return 'it was narrowed by --only-cases';
  const crossedProxy = exchanges.some(({ origin }) => origin?.length);
  const replayed = (kind: string) => era?.chosen !== undefined && judged.some(({ name }) => name.startsWith(kind));
  if (job === 'run' && crossedProxy) return 'its exchanges are those of a proxy';
  if (job === 'proxy' && !crossedProxy) return 'no request reached the origin';
  if ((job === 'run' || job === 'proxy') && !(replayed('golden-') && replayed('negative-')))
    return 'it did not replay both golden and negative cases';
  if (job === 'client' && !Array.isArray(derived.differences)) return 'it holds no SDK differential';
  return job === 'health' && !derived.health ? 'it holds no samples' : undefined;
}

function baselinedIn({ baseline, findings }: Evidence): KnownFinding[] {
  return (baseline?.excused ?? []).flatMap(({ finding: position, expires }) => {
    const finding = findings[position];
    return finding ? [{ rule: finding.rule, case: finding.case, subject: finding.subject, expires }] : [];
  });
}

function differencesIn({ job, derived: { differences } }: Evidence): SdkDifference[] {
  if (job !== 'client' || !Array.isArray(differences)) return [];
  return (differences as SdkDifference[])
    .filter(({ meaning }) => meaning !== 'bookkeeping')
    .map(({ probe, case: name, path, kind, meaning }) => ({ probe, case: name, path, kind, meaning }));
}

/** `warning` says why `verify` could confirm it only in part. */
export function factsOf(file: string, evidence: Evidence, signer?: string, warning?: string): EvidenceFacts {
  const { digest, job, target, startedAt, durationMs, settings, tool, incomplete, baseline } = evidence;
  const standing = verdictAfterBaseline(evidence);
  const failures = openFailures(evidence).map(({ rule, boundary }) => (boundary ? `${rule} (${boundary})` : rule));
  const outdated = baseline?.stale.length ? 'its baseline is out of date' : undefined;
  return {
    file,
    digest,
    job,
    target: target.name,
    transport: target.transport,
    subject: target.subject,
    startedAt,
    durationMs,
    standing,
    reason: evidence.reason ?? incomplete ?? baseline?.unfinished ?? outdated,
    signer,
    onTrust: warning ?? (tool.version === TOOL_VERSION ? undefined : `version ${tool.version} made it`),
    hollow: whyHollow(evidence),
    only: settings.only,
    skip: settings.skip,
    failures: standing === 'fail' ? distinct(failures) : [],
    baselined: distinct(baselinedIn(evidence)),
    differences: distinct(differencesIn(evidence)),
    health: job === 'health' ? (evidence.derived.health as Health | undefined) : undefined,
  };
}
