import { changesBetween } from '../../../model/changes.ts';
import type { JsonObject } from '../../../model/json.ts';
import type { StreamEvent } from '../../../model/wire.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { describeReply, type Frame, isResponse, messagesIn, readEvent, type View } from '../../../protocol/view.ts';
import { COMPRESSION_FIX } from './catalogue.ts';
import { describeChange, isMetaAddition, MOST_CHANGES } from './changes.ts';
import { judgeResponse } from './response.ts';
import { Boundary, type BoundaryCheck, type Sides, waitOf } from './views.ts';

interface TimedMessage {
  message: JsonObject;
  at: number;
  eventId?: string;
  /** An event with another name than `message` is not given to an MCP client. */
  name?: string;
}

function timedMessagesOf({ exchange, frames }: View): TimedMessage[] {
  const within = (frame: Frame, event?: StreamEvent): TimedMessage[] =>
    messagesIn([frame])
      .filter((message) => 'method' in message || isResponse(message))
      .map((message) => ({ message, at: frame.at, eventId: event?.id, name: event?.event }));
  return (
    exchange.response?.events?.flatMap((event) => within(readEvent(event), event)) ??
    frames.flatMap((frame) => within(frame))
  );
}

const isSame = (a: TimedMessage, b: TimedMessage): boolean =>
  changesBetween(a.message, b.message, { most: 1 }).length === 0;
const isAlike = (a: TimedMessage, b: TimedMessage): boolean => a.message.method === b.message.method;

/** For each message that was sent, the one that arrived as it: first those that are equal, then those of its kind. */
function partnersOf(sent: TimedMessage[], received: TimedMessage[]): (TimedMessage | undefined)[] {
  const free = new Set(received);
  const take = (timed: TimedMessage, fits: typeof isSame): TimedMessage | undefined => {
    for (const candidate of free) if (fits(timed, candidate) && free.delete(candidate)) return candidate;
    return undefined;
  };
  if (sent.length === 1 && received.length === 1) return [take(sent[0] as TimedMessage, isAlike)];
  return sent
    .map((timed) => take(timed, isSame))
    .map((partner, index) => partner ?? take(sent[index] as TimedMessage, isAlike));
}

function judgeEvent(sent: TimedMessage, received: TimedMessage, sides: Sides, check: BoundaryCheck): void {
  if (isResponse(sent.message)) judgeResponse(sent.message, received.message, sides, check);
  else {
    for (const change of changesBetween(sent.message, received.message, { most: MOST_CHANGES }))
      check('proxy.stream-events', isMetaAddition(change), () => describeChange(change, 'an event'));
  }
  if (!sides.client.sse) return;
  check('proxy.stream-events', (sent.name || 'message') === (received.name || 'message'), () => ({
    message: 'the proxy renamed an event',
    actual: received.name,
  }));
  // Only a legacy client resumes a stream from an id.
  if (sent.eventId && !sides.client.modern)
    check('proxy.stream-events', sent.eventId === received.eventId, () => ({
      message: 'the proxy changed the id of an event',
      expected: sent.eventId,
      actual: received.eventId,
    }));
}

/** The origin waited for the client to see this message, and it arrived only after the origin had moved on. */
function wasHeldBack({ at }: TimedMessage, arrival: number, sent: TimedMessage[], { origin, traffic }: Sides): boolean {
  const moves = [...sent.map((timed) => timed.at), origin.exchange.endedAt];
  return arrival - at >= waitOf(traffic) && moves.some((move) => move - at >= waitOf(traffic) && arrival >= move);
}

/** Compares the messages that the origin sent with those that the client got. */
export function judgeMessages(sides: Sides, check: BoundaryCheck): void {
  const { client, origin, traffic } = sides;
  const [sent, received] = [timedMessagesOf(origin), timedMessagesOf(client)];
  const partners = partnersOf(sent, received);
  const { end, endedAt, response } = client.exchange;
  const lastArrived = partners.findLastIndex(Boolean);
  const clientLeft = ['cancelled', 'held-open', 'timeout'].includes(end);
  const isCompressed = headerValue(response?.headers, 'content-encoding') !== undefined;
  const heldBack = (holds: boolean): boolean =>
    check('proxy.stream-buffered', holds, () => ({
      message: `the proxy held back ${origin.sse ? 'an event' : 'the reply'} while the origin waited for the client to see it`,
      ...(isCompressed && { fix: COMPRESSION_FIX }),
    }));

  for (const [index, timed] of sent.entries()) {
    const partner = partners[index];
    if (partner) {
      judgeEvent(timed, partner, sides, check);
      if (origin.sse && !isResponse(timed.message)) heldBack(!wasHeldBack(timed, partner.at, sent, sides));
    } else if (clientLeft && index > lastArrived) heldBack(endedAt - timed.at < waitOf(traffic));
    else if (origin.exchange.end !== 'reset' || index < lastArrived) {
      // A broken connection may take the last events with it.
      const rule = origin.sse ? 'proxy.stream-events' : `proxy.${origin.error ? 'error-collapsed' : 'result'}`;
      check(rule, false, () => ({
        message: `the proxy lost ${isResponse(timed.message) ? 'the response' : 'an event'}`,
        subject: timed.message.method?.toString(),
        actual: describeReply(client),
      }));
    }
  }
  const arrived = new Set(partners.filter((partner) => partner !== undefined));
  const inOrder = received.filter((timed) => arrived.has(timed));
  if (origin.sse)
    check(
      'proxy.stream-events',
      [...arrived].every((timed, index) => timed === inOrder[index]),
      () => ({
        message: 'the proxy changed the order of the events',
      }),
    );
  // A proxy may put its own words to an HTTP error that came without a message.
  if (
    client.sent !== 'notification' &&
    (sent.length > 0 || (origin.status ?? 0) < 400) &&
    origin.exchange.end !== 'reset'
  )
    check('proxy.stream-events', inOrder.length === received.length, () => ({
      message: 'the client got a message that the origin did not send, or got one twice',
    }));
}

/** Returns whether the reply ended for another reason than that the proxy gave it up. */
export function judgeEnding({ client, origin, traffic }: Sides, check: BoundaryCheck): boolean {
  const { end, endedAt } = client.exchange;
  if (end === 'cancelled' && !client.reply) {
    const waited = origin.exchange.endedAt - endedAt >= waitOf(traffic);
    check('proxy.disconnect', !waited || origin.exchange.end === 'cancelled', () => ({
      message: `the client left ${origin.status ? 'a stream' : 'before the reply began'}, but the origin's connection stayed open`,
      boundary: Boundary.request,
      // Until the reply begins, a proxy cannot tell a client that left from one that only closed its sending half.
      severity: origin.status ? undefined : 'warning',
    }));
  }
  const endedByProxy =
    ['complete', 'reset', 'malformed'].includes(end) && ['cancelled', 'held-open'].includes(origin.exchange.end);
  const isUnfinished =
    origin.status === undefined || (origin.sse && client.status === origin.status && !client.result && !origin.reply);
  const isBroken = ['reset', 'malformed'].includes(end) && origin.exchange.end === 'complete' && !client.reply;
  return check('proxy.stream-cut', !(endedByProxy && isUnfinished) && !isBroken, () => ({
    message: isBroken
      ? 'the proxy broke off a reply that the origin had completed'
      : 'the proxy ended a reply that the origin kept open',
    actual:
      client.exchange.endDetail ?? `${describeReply(client)}, after ${Math.round(endedAt - client.exchange.sentAt)} ms`,
  }));
}
