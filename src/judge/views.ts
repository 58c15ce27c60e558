import { nestsDeeperThan } from '../model/json.ts';
import type { Exchange, Recording } from '../model/recording.ts';
import { isServed } from '../protocol/refusal.ts';
import type { View } from '../protocol/view.ts';
import { describeReply, isToolError, saysTooSoon, viewOf } from '../protocol/view.ts';

// Which exchanges are tests of the target. Replay records why each was sent, and the conclusions are drawn here.

/** Whether the request was sent for another reason than to test the reply, or sent again afterwards. */
export const isIncidental = ({ purpose, retried, unjudged }: Exchange): boolean =>
  Boolean(purpose ?? retried ?? unjudged);

/** The exchanges between us and the target, among `views`, whose replies are there to be judged. */
export function testsAmong(views: View[], { era, cases }: Recording): View[] {
  const inapplicable = new Set(
    cases.filter(({ stopped }) => stopped?.outcome === 'not-applicable').map(({ name }) => name),
  );
  return views.filter((view) => {
    const { exchange, http, reply } = view;
    if (exchange.link || exchange.unjudged) return false;
    // The request was sent again, and that reply is the one to judge.
    if (exchange.retried && (!reply || exchange.waited)) return false;
    // A case is not applicable if it needs a second process and none starts. The request to that process is no test.
    if (!http && !reply && ['reset', 'unreachable'].includes(exchange.end) && inapplicable.has(exchange.case))
      return false;
    if (exchange.purpose === 'era') return exchange.era === era?.chosen;
    return !exchange.purpose;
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
export function whyDoubtful(
  view: View,
  { exchanges, incomplete }: Pick<Recording, 'exchanges' | 'incomplete'>,
): string | undefined {
  const { control } = view.exchange;
  if (control === undefined) return undefined;
  const sent = control === 'unsent' ? undefined : exchanges[control];
  if (!sent || sent.end === 'interrupted') return incomplete ?? 'no control could be sent after the failure';
  if (sent.repeats !== undefined)
    return sent.end === 'reset'
      ? undefined
      : 'the server exited, but did not when it was started again for the same request';
  const again = viewOf(sent, exchanges);
  // A tool's error casts doubt only on another such error.
  if (sent.response?.clipped || (isServed(again) && !(isToolError(again) && isToolError(view)))) return undefined;
  if (saysTooSoon(again)) return `the server limits our requests (${describeReply(again)})`;
  return `the circumstances changed: a ${again.method} that was served before now gets ${describeReply(again)}`;
}

/** The exchanges that no rule may read since the circumstances had changed, each with the reason. */
export function doubtsAmong(views: View[], recording: Recording): Map<View, string> {
  const doubts = new Map<View, string>();
  for (const view of views) {
    const reason = whyDoubtful(view, recording);
    if (reason) doubts.set(view, reason);
  }
  const streams = views.filter(({ exchange }) => exchange.end === 'cancelled' || exchange.end === 'interrupted');
  // A stream on which the case was listening may lack what the failed request should have caused.
  for (const [{ exchange: failed }, reason] of [...doubts]) {
    for (const stream of streams) {
      const { case: name, sentAt, endedAt } = stream.exchange;
      if (name === failed.case && sentAt <= failed.sentAt && failed.sentAt <= endedAt) doubts.set(stream, reason);
    }
  }
  return doubts;
}

/** No rule reads a control, or a clean-up that failed: both are sent whatever the circumstances. */
export function isUnread(view: View): boolean {
  const { purpose, request } = view.exchange;
  return purpose === 'control' || (purpose === 'housekeeping' && request.method === 'DELETE' && !isServed(view));
}

/** Why an exchange says nothing about conformance, if it does not. */
export function whyUnjudgeable(view: View, recording: Recording): string | undefined {
  const { exchange, frames } = view;
  const { limits } = recording.settings;
  if (saysTooSoon(view)) return `the server limits our requests (${describeReply(view)})`;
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
  return undefined;
}
