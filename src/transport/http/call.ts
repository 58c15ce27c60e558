import { dig } from '../../model/json.ts';
import type { Limits } from '../../model/limits.ts';
import { now, type Trip, type WireRequest } from '../../model/wire.ts';
import { readRequest } from '../../protocol/view.ts';
import { type Outcome, stopped } from '../ending.ts';
import { ReplyReader } from '../reply.ts';
import type { Call, SendOptions } from '../types.ts';
import type { HttpClient } from './client.ts';
import { asSent } from './request.ts';

/** Sends one request and records its reply. */
export function startCall(client: HttpClient, given: WireRequest, options: SendOptions, limits: Limits): Call {
  const { url, proxy } = client.endpoint;
  const request = asSent(given, url);
  const sentAt = now();
  // A tool must never run twice.
  const reply = client.send(request, () => dig(readRequest(request), 'method') !== 'tools/call');
  let reader: ReplyReader | undefined;
  let resolve: (trip: Trip) => void;
  const done = new Promise<Trip>((settle) => {
    resolve = settle;
  });
  let isOver = false;

  const finish = (outcome: Outcome): void => {
    isOver = true;
    clearTimeout(timer);
    reader?.stop();
    reply.end(outcome);
    resolve({ request, ...(reader && { response: reader.response }), ...outcome, sentAt, endedAt: now() });
  };
  const timedOut = (): Outcome => {
    const within = `within ${options.timeoutMs} ms`;
    if (reply.socket)
      return { end: 'timeout', endDetail: `${reader ? 'the reply did not end' : 'no reply'} ${within}` };
    return { end: 'unreachable', endDetail: `no connection ${proxy ? `through the proxy ${proxy} ` : ''}${within}` };
  };
  // Timers run before I/O, so after a busy spell let a reply that has already arrived be read first.
  const timer = setTimeout(() => setImmediate(() => finish(timedOut())), options.timeoutMs);

  void reply.head.then(async (head) => {
    if (head && !isOver) {
      reader = new ReplyReader(head.status, head.headers, { limits, onEvent: options.onEvent, onFailure: finish });
      options.onHead?.(reader.response);
      for await (const chunk of reply) reader.push(chunk);
      await reader.end(reply.outcome?.end === 'complete');
    }
    finish(reply.outcome as Outcome);
  });
  return { done, stop: (end) => finish(stopped(end)) };
}
