import { isUtf8 } from 'node:buffer';
import type { Limits } from '../../model/limits.ts';
import {
  type Ending,
  now,
  type StreamEvent,
  type Trip,
  type WireRequest,
  type WireResponse,
} from '../../model/wire.ts';
import { type Outcome, stopped, tooManyBytes, tooManyEvents } from '../ending.ts';
import type { Call, SendOptions } from '../types.ts';

/** One line written to a child, and the lines routed to it. It keeps taking late lines after it has ended. */
export class StdioCall implements Call {
  readonly done: Promise<Trip>;
  readonly #request: WireRequest;
  readonly #options: SendOptions;
  readonly #limits: Limits;
  readonly #events: StreamEvent[] = [];
  readonly #response: WireResponse = { headers: [], body: '', events: this.#events };
  readonly #sentAt = now();
  readonly #timer: NodeJS.Timeout;
  #resolve: ((trip: Trip) => void) | undefined;
  #bytes = 0;

  constructor(request: WireRequest, options: SendOptions, limits: Limits, timedOut: () => Outcome) {
    this.#request = request;
    this.#options = options;
    this.#limits = limits;
    this.done = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    // Timers run before I/O, so after a busy spell let a line that has already arrived be read first.
    this.#timer = setTimeout(() => setImmediate(() => this.finish(timedOut())), options.timeoutMs);
  }

  get open(): boolean {
    return this.#resolve !== undefined;
  }

  record(line: Buffer, data: string): void {
    this.#bytes += line.length;
    if (this.#bytes > this.#limits.responseBytes) this.finish(tooManyBytes(this.#limits));
    else if (this.#events.length >= this.#limits.streamEvents) this.finish(tooManyEvents(this.#limits));
    else {
      if (!isUtf8(line)) this.#response.invalidUtf8 = true;
      const event = { at: now(), data };
      this.#events.push(event);
      if (this.open) this.#options.onEvent?.(event);
    }
  }

  readonly stop = (end: Ending): void => this.finish(stopped(end));

  finish(outcome: Outcome): void {
    clearTimeout(this.#timer);
    const received = outcome.end === 'unreachable' ? undefined : { response: this.#response };
    this.#resolve?.({ request: this.#request, ...received, ...outcome, sentAt: this.#sentAt, endedAt: now() });
    this.#resolve = undefined;
  }
}
