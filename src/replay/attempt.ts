import { isObject, type Json, type JsonObject } from '../model/json.ts';
import type { Exchange } from '../model/recording.ts';
import { now, type StreamEvent, type WireRequest } from '../model/wire.ts';
import { mediaType } from '../protocol/headers.ts';
import { awaitsAnswer, isResponse, type Reading, readEvent } from '../protocol/view.ts';
import type { Channel, RunState } from './run-state.ts';

/** An exchange that is still open. */
export interface Live {
  /** The id of the request. */
  id: Json | undefined;
  messages: JsonObject[];
  status?: number;
  ended: boolean;
  /** Resolves to true once the test holds, and to false when the exchange ends or the time passes first. */
  until(test: () => boolean, ms?: number): Promise<boolean>;
}

/** Acts while an exchange is open. When it returns, we stop listening. */
export type Watch = (live: Live) => Promise<unknown>;

export interface Attempt {
  request: WireRequest;
  reading: Reading;
  notes: Omit<Exchange, 'id' | 'request' | 'end' | 'sentAt' | 'endedAt'>;
  timeoutMs: number;
  watch?: Watch;
  onMessage?: (message: JsonObject) => void;
}

/** How long a stream may stay open after its response. Once the server has shown that it always does, less. */
const GRACE_MS = 1_000;
const SHORT_GRACE_MS = 50;
const GRACE_STEPS = 25;
const UNASKED_STREAM_MS = 200;

/** Sends one request, listens as long as there is reason to, and records the exchange. */
export async function attempt(run: RunState, channel: Channel, plan: Attempt): Promise<Exchange> {
  const { request, reading, notes, timeoutMs, watch } = plan;
  const id = run.exchanges.length;
  run.exchanges.push({ ...notes, id, request, end: 'interrupted', sentAt: now(), endedAt: now() });

  const waiters = new Set<() => void>();
  const wake = (): void => {
    for (const waiter of waiters) waiter();
  };
  const live: Live = {
    id: reading.id,
    messages: [],
    ended: false,
    until: (test, ms = timeoutMs) =>
      new Promise((resolve) => {
        const settle = (): void => {
          clearTimeout(timer);
          waiters.delete(waiter);
          resolve(test());
        };
        const waiter = (): void => void ((live.ended || test()) && settle());
        const timer = setTimeout(settle, ms);
        waiters.add(waiter);
        waiter();
      }),
  };

  let closing: NodeJS.Timeout | undefined;
  const stopSoon = (end: 'held-open' | 'cancelled', ms: number): void => {
    // Counted in steps, so that a spell in which our own process could not read does not use up the time.
    let steps = 0;
    closing ??= setInterval(() => ++steps === GRACE_STEPS && call.stop(end), ms / GRACE_STEPS);
  };
  let strayText = '';
  const onEvent = (event: StreamEvent): void => {
    const { value, text } = readEvent(event);
    for (const message of [value ?? []].flat().filter(isObject)) {
      live.messages.push(message);
      plan.onMessage?.(message);
      // Only a legacy server gets an answer. A modern one would wait until the timeout, and so go unjudged.
      if (notes.era === 'modern' && !watch && awaitsAnswer(message)) stopSoon('cancelled', GRACE_MS);
      const isFinal = run.http && isResponse(message) && reading.sent !== 'no-message';
      if (isFinal)
        stopSoon('held-open', run.tally.heldOpen < 3 || reading.sent === 'batch' ? GRACE_MS : SHORT_GRACE_MS);
    }
    if (value === undefined && !run.http && strayText.length < 2 ** 16) {
      // A response that spans several lines will never be matched to its request.
      strayText += text;
      if (strayText.includes('"jsonrpc"') && /"(result|error)"/.test(strayText)) stopSoon('cancelled', GRACE_MS);
    }
    wake();
  };
  const call = channel.connection.send(request, {
    timeoutMs,
    onEvent,
    onHead({ status, headers }) {
      live.status = status;
      const awaitsResponse = reading.sent === 'request' || reading.sent === 'batch';
      if (!awaitsResponse && !watch && mediaType(headers) === 'text/event-stream')
        stopSoon('cancelled', UNASKED_STREAM_MS);
      wake();
    },
  });
  run.openCalls.add(call);
  const recorded = call.done.then((trip) => {
    clearInterval(closing);
    run.openCalls.delete(call);
    live.ended = true;
    wake();
    // The same object, since on stdio late lines are still added to it.
    run.exchanges[id] = Object.assign(trip, notes, { id });
    return run.exchanges[id];
  });
  try {
    await watch?.(live);
  } finally {
    // Once the response has arrived, how the stream ends is the server's to show.
    if (watch && !closing) call.stop('cancelled');
    await recorded;
  }
  return recorded;
}
