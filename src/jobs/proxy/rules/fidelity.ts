import type { Reporter, RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { nestsDeeperThan, parseJson } from '../../../model/json.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { familyOfCase } from '../payloads/labels.ts';
import { proxyRules } from './catalogue.ts';
import { judgeOwnAnswer, judgePrivacy, judgeRedirect } from './own-answers.ts';
import { judgeRequest } from './request.ts';
import { judgeHead, judgeStatus } from './response.ts';
import { judgeEnding, judgeMessages } from './streams.ts';
import { answeringTrip, atOrigin, Boundary, type BoundaryCheck, isNegative, type Sides, withRefuser } from './views.ts';

const FIXES = new Map(proxyRules.map(({ id, fix }) => [id, fix]));

function checkAt(boundary: string, view: View, reporter: Reporter): BoundaryCheck {
  const check = reporter.on(view);
  return (rule, holds, describe) =>
    check(rule, holds, () => {
      const detail = describe();
      return { boundary, fix: FIXES.get(rule), ...detail, message: withRefuser(detail.message, view.exchange) };
    });
}

function isTooDeep({ exchange, frames }: View, { recording }: Traffic): boolean {
  const { nesting } = recording.settings.limits;
  const texts = [exchange.request.body, ...frames.map(({ text }) => text)];
  // Text this short cannot nest that deep.
  return texts.some(
    (text) =>
      text.length > 2 * nesting && text.split(/[[{]/).length > nesting && nestsDeeperThan(parseJson(text), nesting),
  );
}

function judgeRepeats({ client }: Sides, check: BoundaryCheck): void {
  const { origin: trips = [], request } = client.exchange;
  const [first, ...others] = trips;
  if (first?.response?.status && first.response.status >= 300 && first.response.status < 400)
    check(
      'proxy.redirect',
      others.every((trip) => trip.request.method === request.method),
      () => ({
        message: 'the proxy followed a redirect with another HTTP method',
      }),
    );
  if (client.method === 'tools/call')
    check('proxy.call-repeated', trips.filter(({ response }) => response?.status === 200).length < 2, () => ({
      message: 'the origin served one tool call more than once',
    }));
}

function judgeForwarded(sides: Sides, forwarded: Sides[], reporter: Reporter): void {
  const { client, origin, traffic } = sides;
  const [inward, outward] = [checkAt(Boundary.request, client, reporter), checkAt(Boundary.response, client, reporter)];
  judgeRequest(sides, inward);
  judgeRepeats(sides, inward);
  const { end, endDetail } = origin.exchange;
  if (['unreachable', 'limit', 'malformed'].includes(end) || client.exchange.end === 'limit') {
    reporter.stall(
      client.exchange.case,
      `the origin's reply could not be had in full: ${endDetail ?? client.exchange.endDetail}`,
    );
    return;
  }
  if (!judgeEnding(sides, outward) || origin.status === undefined) return;
  if (client.status !== undefined) {
    judgeRedirect(client, origin, traffic, outward);
    judgeHead(sides, outward);
    const isBroken = end === 'reset' && client.status >= 500;
    if (isBroken || !judgePrivacy(client, origin, forwarded, outward)) return;
    const isComparable = judgeStatus(sides, outward) || (client.reply && origin.reply);
    if (!isComparable || (origin.error && !client.error && !client.sse)) return;
  }
  judgeMessages(sides, outward);
}

export const fidelity: RuleSet = {
  rules: proxyRules,
  // We ended the stream at the origin, or could not reach the upstream: neither says anything about the server.
  setsAside: ({ exchange }) =>
    exchange.origin?.some(({ end }) => end === 'interrupted' || end === 'unreachable') ?? false,
  demand(expect, { exchange }) {
    const bare = { status: '4xx', because: 'an intermediary may refuse with a bare HTTP error' };
    const refusedByProxy = isNegative(exchange) && !exchange.origin?.length;
    return refusedByProxy
      ? { ...expect, anyOf: [...expect.anyOf.filter(({ because }) => because !== bare.because), bare] }
      : expect;
  },
  // Not `exchange`: a hop must also keep what the server's rules cannot judge.
  traffic(traffic, reporter) {
    const views = traffic.all
      .filter(({ exchange }) => exchange.origin && exchange.end !== 'interrupted')
      .filter(({ exchange }) => !familyOfCase('proxy', exchange.case))
      .filter(({ exchange }) => ![exchange, ...(exchange.origin ?? [])].some(({ response }) => response?.clipped))
      .map((view) => (view.exchange.resumed ? viewOf(view.exchange) : view))
      .filter((view) => !isTooDeep(view, traffic));
    const forwarded = views.flatMap((client): Sides[] => {
      const trip = answeringTrip(client.exchange);
      return trip ? [{ client, origin: atOrigin(client.exchange, trip), traffic }] : [];
    });
    for (const sides of forwarded) judgeForwarded(sides, forwarded, reporter);
    for (const client of views.filter(({ exchange }) => exchange.origin?.length === 0)) {
      const check = checkAt(Boundary.intermediary, client, reporter);
      judgeRedirect(client, undefined, traffic, check);
      // If nothing reaches the origin, the set-up is at fault and not the proxy.
      const isConnected = forwarded.length > 0 || traffic.fromFile;
      if (isConnected && judgePrivacy(client, undefined, forwarded, check))
        judgeOwnAnswer(client, traffic, forwarded, check);
    }
  },
};
