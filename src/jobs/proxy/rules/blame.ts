import type { Reporter } from '../../../judge/define.ts';
import { judgeExpectation, whyUnjudgeable } from '../../../judge/expectation.ts';
import { Traffic } from '../../../judge/traffic.ts';
import type { Finding } from '../../../model/evidence.ts';
import type { Recording } from '../../../model/recording.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { serverRules } from '../../server/rules/index.ts';
import { answeringTrip, atOrigin, Boundary, refuserOf, withRefuser } from './views.ts';

const keyOf = (rule: string, place: number | string): string => `${rule} ${place}`;

/** What the server's rules find in the traffic as the origin saw it. */
function faultsAtOrigin(recording: Recording): Set<string> {
  const all = recording.exchanges.map((exchange) => {
    const trip = answeringTrip(exchange);
    return trip ? atOrigin(exchange, trip) : viewOf(exchange);
  });
  const views = all.filter((view) => !view.exchange.unjudged && !whyUnjudgeable(view, recording.settings.limits));
  const traffic = new Traffic(recording, recording.cases, all, views, recording.settings.profile === 'hardened');
  const found = new Set<string>();
  const reporter: Reporter = {
    on: (subject: View | string) => (rule, holds) => {
      if (!holds) found.add(keyOf(rule, typeof subject === 'string' ? subject : subject.exchange.id));
      return holds;
    },
    stall() {},
    derive() {},
  };
  for (const set of serverRules) {
    for (const view of views) set.exchange?.(view, reporter.on(view), traffic);
    set.traffic?.(traffic, reporter);
  }
  for (const view of views) judgeExpectation(view, all[view.exchange.twin ?? -1], new Set(), reporter, traffic);
  return found;
}

/** Gives each finding of the server's rules the boundary at which it arose. */
export function withBoundaries(recording: Recording, findings: Finding[]): Finding[] {
  const proxiedCases = new Set(recording.exchanges.filter(({ origin }) => origin).map((exchange) => exchange.case));
  const needsOne = (finding: Finding): boolean =>
    !finding.boundary && proxiedCases.has(finding.case) && !finding.rule.startsWith('case.findings');
  if (!findings.some(needsOne)) return findings;
  const changes = findings.filter(({ rule, boundary }) => rule.startsWith('proxy.') && boundary !== Boundary.origin);
  // A proxy that changed nothing is to blame for nothing, and the origin's side need not be judged.
  const atTheOrigin = changes.length > 0 ? faultsAtOrigin(recording) : new Set();

  const boundaryOf = (finding: Finding): string => {
    const exchange = recording.exchanges[finding.exchange ?? -1];
    if (exchange?.origin?.length === 0) return Boundary.intermediary;
    // Repeats of a change within a case are listed once, so the exchange of the finding may not be named.
    const inCase = changes.filter((change) => change.case === finding.case);
    const named = inCase.filter((change) => change.exchange === finding.exchange);
    const nearby = (named.length > 0 ? named : inCase).map(({ boundary }) => boundary);
    if (atTheOrigin.has(keyOf(finding.rule, finding.exchange ?? finding.case))) {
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
