import { nestsDeeperThan, parseJson } from '../../protocol/json.ts';
import { type View, viewOf } from '../../protocol/view.ts';
import type { Reporter, RuleSet } from '../../rules/define.ts';
import type { Scene } from '../../rules/scene.ts';
import { hopRules } from './catalogue.ts';
import { judgeOwnAnswer, judgePrivacy, judgeRedirect } from './own-answers.ts';
import { judgeRequest } from './request.ts';
import { judgeHead, judgeStatus } from './response.ts';
import { judgeEnding, judgeMessages } from './streams.ts';
import { answeringTrip, atOrigin, Boundary, type HopCheck, type Sides, withRefuser } from './views.ts';

const FIXES = new Map(hopRules.map(({ id, fix }) => [id, fix]));

function checkAt(boundary: string, view: View, reporter: Reporter): HopCheck {
  const check = reporter.on(view);
  return (rule, holds, describe) =>
    check(rule, holds, () => {
      const detail = describe();
      return { boundary, fix: FIXES.get(rule), ...detail, message: withRefuser(detail.message, view.exchange) };
    });
}

function isTooDeep({ exchange, frames }: View, { recording }: Scene): boolean {
  const { nesting } = recording.settings.limits;
  const texts = [exchange.request.body, ...frames.map(({ text }) => text)];
  // Text this short cannot nest that deep.
  return texts.some(
    (text) =>
      text.length > 2 * nesting && text.split(/[[{]/).length > nesting && nestsDeeperThan(parseJson(text), nesting),
  );
}

function judgeRepeats({ client }: Sides, check: HopCheck): void {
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

function judgeCrossing(sides: Sides, crossed: Sides[], reporter: Reporter): void {
  const { client, origin, scene } = sides;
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
    judgeRedirect(client, origin, scene, outward);
    judgeHead(sides, outward);
    const isBroken = end === 'reset' && client.status >= 500;
    if (isBroken || !judgePrivacy(client, origin, crossed, outward)) return;
    const isComparable = judgeStatus(sides, outward) || (client.reply && origin.reply);
    if (!isComparable || (origin.error && !client.error && !client.sse)) return;
  }
  judgeMessages(sides, outward);
}

export const hop: RuleSet = {
  rules: hopRules,
  // Not `exchange`: a hop must also keep what the server's rules cannot judge.
  scene(scene, reporter) {
    const views = scene.all
      .filter(({ exchange }) => exchange.origin && exchange.end !== 'interrupted')
      .filter(({ exchange }) => ![exchange, ...(exchange.origin ?? [])].some(({ response }) => response?.clipped))
      .map((view) => (view.exchange.resumed ? viewOf(view.exchange) : view))
      .filter((view) => !isTooDeep(view, scene));
    const crossed = views.flatMap((client): Sides[] => {
      const trip = answeringTrip(client.exchange);
      return trip ? [{ client, origin: atOrigin(client.exchange, trip), scene }] : [];
    });
    for (const sides of crossed) judgeCrossing(sides, crossed, reporter);
    for (const client of views.filter(({ exchange }) => exchange.origin?.length === 0)) {
      const check = checkAt(Boundary.intermediary, client, reporter);
      judgeRedirect(client, undefined, scene, check);
      // If nothing reaches the origin, the set-up is at fault and not the proxy.
      const isConnected = crossed.length > 0 || scene.recording.job === 'check';
      if (isConnected && judgePrivacy(client, undefined, crossed, check)) judgeOwnAnswer(client, scene, crossed, check);
    }
  },
};
