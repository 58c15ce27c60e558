import { openFailures, verdictAfterBaseline } from '../../../evidence/after-baseline.ts';
import { digestOf } from '../../../evidence/digest.ts';
import { hasOnlyOwnCases } from '../../../evidence/narrowing.ts';
import type { Verification } from '../../../evidence/verify.ts';
import { isFailure } from '../../../judge/verdict.ts';
import { directViews } from '../../../judge/views.ts';
import type { Evidence } from '../../../model/evidence.ts';
import { jsonText } from '../../../model/json.ts';
import { TOOL_VERSION } from '../../../model/package.ts';
import { listingsIn } from '../../../protocol/listing.ts';
import { saysReadOnly } from '../../../replay/permits.ts';
import { SERVES_ANYONE } from '../../server/rules/auth.ts';
import type { Health } from '../health/window.ts';
import type { EvidenceFacts, KnownFinding, SdkDifference } from './types.ts';

const JUDGED = ['passed', 'warned', 'failed'];

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [jsonText(item), item])).values()];

/** A job's name proves nothing: the exchanges must show the boundary that it is about. */
function whyHollow(evidence: Evidence): string | undefined {
  const { job, exchanges, results, derived, era } = evidence;
  const judged = results.filter(({ outcome }) => JUDGED.includes(outcome));
  if (exchanges.length === 0 || judged.length === 0) return 'it observed nothing';
  if (hasOnlyOwnCases(evidence)) return 'it was narrowed by --only-cases';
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

/** Read from the exchanges too, since the config can spare every tool as `--calls none` does. */
function callsNoTool(evidence: Evidence): boolean {
  if (evidence.settings.calls === 'none') return true;
  if (!['run', 'proxy', 'health'].includes(evidence.job)) return false;
  const views = directViews(evidence);
  if (views.some(({ method }) => method === 'tools/call')) return false;
  return listingsIn(views).some(({ method, items }) => method === 'tools/list' && items.some(saysReadOnly));
}

function ownCasesIn({ ownCases, results }: Evidence): EvidenceFacts['ownCases'] {
  if (!ownCases?.digest) return undefined;
  const judged = new Set(results.filter(({ outcome }) => JUDGED.includes(outcome)).map(({ name }) => name));
  const { digest, names } = ownCases;
  return {
    digest,
    replayed: names.filter((name) => judged.has(name)),
    left: names.filter((name) => !judged.has(name)),
  };
}

function unprotectedIn({ findings }: Evidence): KnownFinding[] {
  const served = findings.filter(({ rule, severity }) => SERVES_ANYONE.includes(rule) && severity === 'warning');
  return served.map(({ rule, case: name }) => ({ rule, case: name }));
}

/** All that can speak against a candidate, in words that are the same wherever it comes from. */
function concernsIn(evidence: Evidence): string[] {
  const { findings, results, settings, derived } = evidence;
  const failures = findings.filter(({ anticipated: _, ...finding }) => isFailure(finding, settings));
  return [
    ...[...failures, ...unprotectedIn(evidence)].map((finding) => `${finding.rule} in ${finding.case}`),
    ...results.filter(({ outcome }) => outcome === 'could-not-run').map(({ name }) => `no result for ${name}`),
    ...differencesIn(evidence).map(({ kind, path, case: name, meaning }) => `${kind} ${path} in ${name} (${meaning})`),
    derived.health !== undefined && `health figures with the digest ${digestOf(derived.health)}`,
    whyHollow(evidence),
  ].filter((concern) => typeof concern === 'string');
}

/** Why the document's word would have to be taken for something that the decision rests on. */
function whyOnTrust(evidence: Evidence, { warning, otherJudge, rederived }: Verification): string | undefined {
  const stated = new Set(concernsIn(evidence));
  const unstated = concernsIn({ ...evidence, ...rederived }).find((concern) => !stated.has(concern));
  const { version } = evidence.tool;
  return (
    warning ??
    otherJudge ??
    (unstated && `its exchanges yield what it does not state: ${unstated}`) ??
    (version === TOOL_VERSION ? undefined : `version ${version} made it`)
  );
}

export function factsOf(file: string, evidence: Evidence, verification: Verification, signer?: string): EvidenceFacts {
  const { digest, job, target, startedAt, durationMs, settings, incomplete, baseline, input, exercised } = evidence;
  const standing = verdictAfterBaseline(evidence);
  const failures = openFailures(evidence).map(({ rule, boundary }) => (boundary ? `${rule} (${boundary})` : rule));
  const outdated = baseline?.stale.length ? 'its baseline is out of date' : undefined;
  return {
    file,
    digest,
    job,
    target: target.name,
    transport: evidence.exchanges.find(({ transport }) => transport === target.transport)?.transport,
    subject: target.subject,
    startedAt,
    durationMs,
    standing,
    reason: evidence.reason ?? incomplete ?? baseline?.unfinished ?? outdated,
    signer,
    onTrust: whyOnTrust(evidence, verification),
    hollow: whyHollow(evidence),
    only: settings.only,
    skip: settings.skip,
    callsNoTool: callsNoTool(evidence),
    against: (input?.against !== undefined && exercised.includes('against.tool-removed')) || undefined,
    hosts: job === 'run' ? (input?.hosts as string[] | undefined) : undefined,
    ownCases: ownCasesIn(evidence),
    onlyCases: hasOnlyOwnCases(evidence) || undefined,
    pinned: (input?.pins !== undefined && exercised.some((rule) => rule.startsWith('pins.'))) || undefined,
    unprotected: distinct(unprotectedIn(evidence)),
    failures: standing === 'fail' ? distinct(failures) : [],
    baselined: distinct(baselinedIn(evidence)),
    differences: distinct(differencesIn(evidence)),
    health: job === 'health' ? (evidence.derived.health as Health | undefined) : undefined,
  };
}
