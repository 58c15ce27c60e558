import type { JobRules } from '../../../judge/define.ts';
import { joinedSummary } from '../../../judge/ledger.ts';
import { isFailure } from '../../../judge/verdict.ts';
import type { Finding, Judgement, Summary } from '../../../model/evidence.ts';
import type { Json } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { describeReply, viewOf } from '../../../protocol/view.ts';
import { serverRules } from '../../server/rules/index.ts';
import { withBoundaries } from './blame.ts';
import { fidelity } from './fidelity.ts';
import { payloads } from './payloads.ts';
import { hopTable, summaryOf } from './summary.ts';
import { Boundary, setUp } from './views.ts';

function whyNotConnected(recording: Recording, usual: Judgement): string | undefined {
  const [first] = recording.exchanges;
  const trips = recording.exchanges.flatMap(({ origin = [] }) => origin);
  if (!first || trips.some(({ end }) => end !== 'unreachable')) return undefined;
  if (trips[0]) return `the upstream is unreachable: ${trips[0].endDetail}`;
  const status = first.response?.status ?? 0;
  const isExplained = !first.response || [401, 403, 429].includes(status) || (status >= 300 && status < 400);
  const cause =
    (isExplained && usual.reason) ||
    `the proxy answered ${describeReply(viewOf(first))}; it must forward to that address`;
  return `nothing reached the origin at ${setUp(recording, 'origin')}: ${cause}`;
}

function verdict(recording: Recording, usual: Judgement): Partial<Judgement> {
  const findings = withBoundaries(recording, usual.findings, { sets: serverRules });
  const { lines = [], tables = [] } = (usual.derived.summary ?? {}) as Summary;
  const summary = joinedSummary(summaryOf(recording, findings), { lines, tables }) as Json;
  const derived = { ...usual.derived, hops: hopTable(recording), summary };
  const isProxyFault = (finding: Finding): boolean =>
    finding.rule.startsWith('proxy.') && finding.boundary !== Boundary.origin && isFailure(finding, recording.settings);
  // The fault may be the very reason why no era was established.
  if (findings.some(isProxyFault)) return { findings, derived, verdict: 'fail', reason: undefined };
  const reason = whyNotConnected(recording, usual);
  return { findings, derived, ...(reason && { verdict: 'inconclusive', reason }) };
}

export const jobRules: JobRules = { sets: [...serverRules, fidelity, payloads], verdict };
