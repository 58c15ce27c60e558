import { nestsDeeperThan } from '../model/json.ts';
import type { Exchange, Recording } from '../model/recording.ts';
import type { View } from '../protocol/view.ts';
import { describeReply, isBareFailure, isThrottled, looksUnready, viewOf } from '../protocol/view.ts';
// Which exchanges are tests of the target. Replay records why each was sent, and the conclusions are drawn here.

/** Whether the request was sent for another reason than to test the reply, or sent again afterwards. */
export const isIncidental = ({ purpose, retried, unjudged }: Exchange): boolean =>
  Boolean(purpose ?? retried ?? unjudged);

/** The exchanges between us and the target, among `views`, whose replies are there to be judged. */
export function testsAmong(views: View[], { era, cases }: Recording): View[] {
  // The first control that fails is judged, so that a breakdown is reported once. A 502, 503 or 504 is not judged:
  // it comes from a load balancer whose server is gone.
  const breakdown = views.find(
    (view) => view.exchange.purpose === 'control' && isBareFailure(view) && !looksUnready(view.exchange),
  );
  const inapplicable = new Set(
    cases.filter(({ stopped }) => stopped?.outcome === 'not-applicable').map(({ name }) => name),
  );
  return views.filter((view) => {
    const { exchange, http, reply } = view;
    if (exchange.link || exchange.unjudged) return false;
    if (exchange.retried && (!reply || isThrottled(view))) return false;
    // A case is not applicable if it needs a second process and none starts. The request to that process is no test.
    if (!http && !reply && ['reset', 'unreachable'].includes(exchange.end) && inapplicable.has(exchange.case))
      return false;
    if (exchange.purpose === 'era') return exchange.era === era?.chosen;
    return !exchange.purpose || view === breakdown;
  });
}

export function directViews(recording: Recording): View[] {
  const { exchanges } = recording;
  return testsAmong(
    exchanges.map((exchange) => viewOf(exchange, exchanges)),
    recording,
  );
}

/** Why a failure may have been the circumstances' doing: the control that followed it was not served either. */
function whyDoubtful({ exchange: { control } }: View, { exchanges, incomplete }: Recording): string | undefined {
  if (control === undefined) return undefined;
  const sent = control === 'unsent' ? undefined : exchanges[control];
  if (sent?.response && !isBareFailure(viewOf(sent))) return undefined;
  return incomplete ?? 'a request that was served before got no answer either';
}

/** Why an exchange says nothing about conformance, if it does not. */
export function whyUnjudgeable(view: View, recording: Recording): string | undefined {
  const { exchange, frames } = view;
  const { limits } = recording.settings;
  if (isThrottled(view)) return `the server limits our requests (${describeReply(view)})`;
  // Text this short cannot nest that deep.
  if (frames.some(({ text, value }) => text.length > 2 * limits.nesting && nestsDeeperThan(value, limits.nesting))) {
    return `a reply nests deeper than the limit of ${limits.nesting} levels`;
  }
  if (
    ['timeout', 'unreachable', 'limit', 'interrupted', 'malformed'].includes(exchange.end) &&
    (exchange.end === 'limit' || !view.reply)
  ) {
    return `${exchange.end}: ${exchange.endDetail ?? 'no reply'}`;
  }
  return whyDoubtful(view, recording);
}
