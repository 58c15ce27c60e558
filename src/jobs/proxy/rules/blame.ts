import type { JobRules } from '../../../judge/define.ts';
import { judgeOf } from '../../../judge/judge.ts';
import { breachKey } from '../../../judge/ledger.ts';
import type { Finding } from '../../../model/evidence.ts';
import { FINDINGS_RULE } from '../../../model/evidence.ts';
import type { Recording } from '../../../model/recording.ts';
import { answeringTrip, atOrigin, Boundary, refuserOf, withRefuser } from './views.ts';

/** The rules that the traffic breaks as the origin saw it. */
function breachesAtOrigin(recording: Recording, rules: JobRules): Set<string> {
  const exchanges = recording.exchanges.map((exchange) => {
    const trip = answeringTrip(exchange);
    return trip ? atOrigin(exchange, trip).exchange : exchange;
  });
  return judgeOf(rules).examine({ ...recording, exchanges }).breaches;
}

/** Gives each finding of the server's rules the boundary at which it arose. */
export function withBoundaries(recording: Recording, findings: Finding[], originRules: JobRules): Finding[] {
  const proxiedCases = new Set(recording.exchanges.filter(({ origin }) => origin).map((exchange) => exchange.case));
  const needsOne = (finding: Finding): boolean =>
    !finding.boundary && proxiedCases.has(finding.case) && finding.rule !== FINDINGS_RULE;
  if (!findings.some(needsOne)) return findings;
  const changes = findings.filter(({ rule, boundary }) => rule.startsWith('proxy.') && boundary !== Boundary.origin);
  // A proxy that changed nothing is to blame for nothing, and the origin's side need not be judged.
  const atTheOrigin = changes.length > 0 ? breachesAtOrigin(recording, originRules) : new Set();

  const boundaryOf = (finding: Finding): string => {
    const exchange = recording.exchanges[finding.exchange ?? -1];
    if (exchange?.origin?.length === 0) return Boundary.intermediary;
    // Repeats of a change within a case are listed once, so the exchange of the finding may not be named.
    const inCase = changes.filter((change) => change.case === finding.case);
    const named = inCase.filter((change) => change.exchange === finding.exchange);
    const nearby = (named.length > 0 ? named : inCase).map(({ boundary }) => boundary);
    if (atTheOrigin.has(breachKey(finding.rule, finding.exchange ?? finding.case))) {
      const gotOtherAnswer = exchange && (exchange.expect?.rule === finding.rule || refuserOf(exchange));
      const repeatsItself = finding.rule.startsWith('page.');
      return nearby.includes(Boundary.request) && (gotOtherAnswer || repeatsItself)
        ? Boundary.request
        : Boundary.origin;
    }
    return (
      nearby.find((boundary) => boundary === Boundary.response) ?? nearby[0] ?? changes[0]?.boundary ?? Boundary.origin
    );
  };
  return findings.map((finding) =>
    needsOne(finding)
      ? {
          ...finding,
          boundary: boundaryOf(finding),
          message: withRefuser(finding.message, recording.exchanges[finding.exchange ?? -1]),
        }
      : finding,
  );
}
