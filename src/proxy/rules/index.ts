import type { Finding, Judgement, Recording } from '../../evidence/types.ts';
import { viewOf } from '../../protocol/view.ts';
import { describeReply } from '../../rules/answers.ts';
import type { JobRules } from '../../rules/jobs.ts';
import { serverRules } from '../../rules/server/index.ts';
import { isFailure } from '../../rules/verdict.ts';
import { withBoundaries } from './blame.ts';
import { hop } from './hop.ts';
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
  const findings = withBoundaries(recording, usual.findings);
  if (recording.job !== 'proxy') return { findings };
  const derived = { ...usual.derived, hops: hopTable(recording), summary: summaryOf(recording, findings) };
  const isProxyFault = (finding: Finding): boolean =>
    finding.rule.startsWith('proxy.') && finding.boundary !== Boundary.origin && isFailure(finding, recording.settings);
  // The fault may be the very reason why no era was established.
  if (findings.some(isProxyFault)) return { findings, derived, verdict: 'fail', reason: undefined };
  const reason = whyNotConnected(recording, usual);
  return { findings, derived, ...(reason && { verdict: 'inconclusive', reason }) };
}

export const proxyJob: JobRules = { sets: [...serverRules, hop], verdict };
