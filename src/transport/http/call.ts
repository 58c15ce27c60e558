import type { Limits } from '../../limits.ts';
import type { Header } from '../../protocol/headers.ts';
import { dig, parseJson } from '../../protocol/json.ts';
import { type Outcome, stopped } from '../ending.ts';
import { ReplyReader } from '../reply.ts';
import { type Call, type Ending, now, type SendOptions, type Trip, type WireRequest } from '../types.ts';
import { broken, failureOf } from './failures.ts';
import type { Lane } from './lane.ts';
import { asSent, type Endpoint, isRewritten, rawBytes, withHost } from './request.ts';

const REFUSED_BY_UNDICI = ['UND_ERR_INVALID_ARG', 'UND_ERR_NOT_SUPPORTED'];

export interface CallContext {
  endpoint: Endpoint;
  limits: Limits;
  lane: Lane;
  /** Called once, when the call ends. */
  release(reusable: boolean): void;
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
  #reader: ReplyReader | undefined;
  #raw = false;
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
    this.#raw ||= isRewritten(this.#request);
    const { endpoint, lane } = this.#context;
    const { method, path = endpoint.path, headers, body } = this.#request;
    // For a raw request undici only reads the reply, and the method is all it needs to know.
    const request = this.#raw
      ? { method: method === 'HEAD' ? method : 'POST', path: '/' }
      : { method, path, headers: withHost(headers, endpoint).flat(), body };
    lane.client.dispatch(request, {
      onConnect: () => lane.wire?.begin(this.#raw ? rawBytes(this.#request, endpoint) : undefined),
      onHeaders: (status, fields) => {
        this.#readHead(status, fields);
        return true;
      },
      onData: (chunk) => {
        this.#reader?.push(chunk);
        return true;
      },
      onComplete: () => {
        // undici takes a broken connection for the end of a body that has no length.
        const { wire } = lane;
        void this.#drain(wire?.failure && wire.readableEnded ? broken(wire) : { end: 'complete' });
      },
      onError: (error) => this.#fail(error),
    });
  }

  readonly stop = (end: Ending): void => this.#finish(stopped(end));

  #readHead(status: number, fields: Buffer[]): void {
    if (status < 200 || !this.#resolve) return;
    const text = fields.map((field) => field.toString('latin1'));
    const headers = text.flatMap((name, index): Header[] => (index % 2 ? [] : [[name, text[index + 1] ?? '']]));
    this.#reader = new ReplyReader(status, headers, {
      limits: this.#context.limits,
      onEvent: this.#options.onEvent,
      onFailure: (outcome) => this.#finish(outcome),
    });
    this.#options.onHead?.(this.#reader.response);
  }

  #fail(error: NodeJS.ErrnoException): void {
    if (!this.#resolve) return;
    if (!this.#raw && REFUSED_BY_UNDICI.includes(error.code ?? '')) {
      this.#raw = true;
      this.start();
      return;
    }
    const outcome = failureOf(error, this.#context.lane.wire);
    if (outcome.end === 'reset' && this.#maySendAgain()) {
      this.#firstFailure = outcome;
      setImmediate(() => this.#resolve && this.start());
    } else {
      void this.#drain(outcome.end === 'unreachable' ? (this.#firstFailure ?? outcome) : outcome);
    }
  }

  /** A server may close a used socket at any time, even as our request is on its way. A tool must never run twice. */
  #maySendAgain(): boolean {
    const { wire } = this.#context.lane;
    if (!wire || wire.heard || wire.requests < 2) return false;
    return dig(parseJson(this.#request.body), 'method') !== 'tools/call';
  }

  #timedOut(): Outcome {
    const within = `within ${this.#options.timeoutMs} ms`;
    if (!this.#context.lane.wire) return { end: 'unreachable', endDetail: `no connection ${within}` };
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
    // After a raw request the server may disagree with us about where the next one begins.
    this.#context.release(outcome.end === 'complete' && !this.#raw);
    const received = this.#reader && { response: this.#reader.response };
    resolve({ request: this.#request, ...received, ...outcome, sentAt: this.#sentAt, endedAt: now() });
  }
}
