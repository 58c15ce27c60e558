import type { IncomingMessage } from 'node:http';
import { dig } from '../../model/json.ts';
import type { Limits } from '../../model/limits.ts';
import { type Ending, now, type Trip, type WireRequest } from '../../model/wire.ts';
import { headersFrom } from '../../protocol/headers.ts';
import { readRequest } from '../../protocol/view.ts';
import { type Outcome, stopped } from '../ending.ts';
import { ReplyReader } from '../reply.ts';
import type { Call, SendOptions } from '../types.ts';
import { failureOf, notHttp } from './failures.ts';
import type { Lane } from './lane.ts';
import { asSent, type Endpoint, isIrregular, sendIrregular, sendRegular } from './request.ts';

const SWITCHED = notHttp('it switches protocols unasked');

export interface CallContext {
  endpoint: Endpoint;
  limits: Limits;
  take(): Lane;
  /** Called once, when the call ends, with its lane if that can carry another request. */
  release(reusable: Lane | undefined): void;
}

/** One HTTP request and the recording of its reply. */
export class HttpCall implements Call {
  readonly done: Promise<Trip>;
  readonly #request: WireRequest;
  readonly #options: SendOptions;
  readonly #context: CallContext;
  readonly #sentAt = now();
  readonly #timer: NodeJS.Timeout;
  #resolve: ((trip: Trip) => void) | undefined;
  #lane: Lane | undefined;
  #reader: ReplyReader | undefined;
  /** Node is done with the socket: the whole request went out, and the reply allows another. */
  #isFreed = false;
  /** Why the first attempt failed, if the request was sent again. */
  #firstFailure: Outcome | undefined;

  constructor(request: WireRequest, options: SendOptions, context: CallContext) {
    this.#request = asSent(request, context.endpoint);
    this.#options = options;
    this.#context = context;
    this.done = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    // Timers run before I/O, so after a busy spell let a reply that has already arrived be read first.
    this.#timer = setTimeout(() => setImmediate(() => this.#finish(this.#timedOut())), options.timeoutMs);
  }

  start(): void {
    const lane = this.#context.take();
    this.#lane = lane;
    lane.begin();
    // Node never frees the socket of an irregular request, after which the server may disagree about where the next begins.
    const send = isIrregular(this.#request, this.#context.endpoint) ? sendIrregular : sendRegular;
    const outgoing = send(this.#request, this.#context.endpoint, lane.socket);
    let reply: IncomingMessage | undefined;
    let hasFailed = false;
    const fail = (error: Error): void => {
      if (hasFailed) return;
      hasFailed = true;
      // The bytes that came with the fault are handed over first.
      setImmediate(() => this.#fail(failureOf(error, lane), lane));
    };
    // What follows a whole reply is no part of it. A reset that ends a body without a length is told before that end.
    outgoing.on('error', (error) => reply?.complete || fail(error));
    outgoing.on('upgrade', () => this.#finish(SWITCHED));
    outgoing.on('close', () => {
      this.#isFreed = !lane.socket.destroyed;
    });
    outgoing.on('response', (incoming) => {
      reply = incoming;
      incoming.on('error', fail).on('data', (chunk: Buffer) => this.#reader?.push(chunk));
      incoming.on('end', () => hasFailed || this.#drain({ end: 'complete' }));
      this.#readHead(incoming);
    });
  }

  readonly stop = (end: Ending): void => this.#finish(stopped(end));

  #readHead({ statusCode = 0, rawHeaders }: IncomingMessage): void {
    if (statusCode < 200) this.#finish(statusCode === 101 ? SWITCHED : notHttp(`its status is ${statusCode}`));
    if (!this.#resolve) return;
    this.#reader = new ReplyReader(statusCode, headersFrom(rawHeaders), {
      limits: this.#context.limits,
      onEvent: this.#options.onEvent,
      onFailure: (outcome) => this.#finish(outcome),
    });
    this.#options.onHead?.(this.#reader.response);
  }

  #fail(outcome: Outcome, lane: Lane): void {
    if (!this.#resolve) return;
    if (outcome.end === 'reset' && this.#maySendAgain(lane)) {
      this.#firstFailure = outcome;
      lane.destroy();
      this.start();
    } else {
      void this.#drain(outcome.end === 'unreachable' ? (this.#firstFailure ?? outcome) : outcome);
    }
  }

  /** A server may close a used socket at any time, even as our request is on its way. A tool must never run twice. */
  #maySendAgain({ heard, requests }: Lane): boolean {
    return !heard && requests > 1 && dig(readRequest(this.#request), 'method') !== 'tools/call';
  }

  #timedOut(): Outcome {
    const within = `within ${this.#options.timeoutMs} ms`;
    if (!this.#lane?.connected) return { end: 'unreachable', endDetail: `no connection ${within}` };
    return { end: 'timeout', endDetail: this.#reader ? `the reply did not end ${within}` : `no reply ${within}` };
  }

  async #drain(outcome: Outcome): Promise<void> {
    await this.#reader?.end(outcome.end === 'complete');
    this.#finish(outcome);
  }

  #finish(outcome: Outcome): void {
    const resolve = this.#resolve;
    if (!resolve) return;
    this.#resolve = undefined;
    clearTimeout(this.#timer);
    this.#reader?.stop();
    const response = this.#reader?.response;
    const reusable = outcome.end === 'complete' && this.#isFreed && response;
    if (reusable) this.#lane?.rest(response.headers);
    else this.#lane?.destroy();
    this.#context.release(reusable ? this.#lane : undefined);
    resolve({
      request: this.#request,
      ...(response && { response }),
      ...outcome,
      sentAt: this.#sentAt,
      endedAt: now(),
    });
  }
}
