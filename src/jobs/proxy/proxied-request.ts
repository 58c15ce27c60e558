import { isDeepStrictEqual } from 'node:util';
import { dig, type Json } from '../../model/json.ts';
import type { StreamEvent, Trip, WireRequest } from '../../model/wire.ts';
import { readEvent, readRequest } from '../../protocol/view.ts';
import type { Passage, Route } from './tap.ts';

/** A request whose progress token starts with this has its stream sent in step with the client. */
export const IN_STEP = 'in-step-';
/** So that a long stream through a proxy that delays each event a little still ends in time. */
const EVENTS_IN_STEP = 4;
const NUDGE_MS = 50;
/** A timer may fire a little early by the recording's clock. */
const SLACK_MS = 20;

const messagesIn = (event: StreamEvent): number => [readEvent(event).value ?? []].flat().length;

/** Timers run before I/O, so after a busy spell let what has already arrived be read first. */
function after(ms: number, act: () => void): NodeJS.Timeout {
  return setTimeout(() => setImmediate(act), ms + SLACK_MS);
}

/** One request of ours, with both ends in view: what the client has seen, and what the origin has sent. */
export class ProxiedRequest {
  readonly origin: Trip[] = [];
  /** The client still listens. */
  open = true;
  /** Answers it in place of the upstream. */
  script?: (passage: Passage) => Promise<void>;
  readonly #passages: Passage[] = [];
  readonly #message: Json | undefined;
  #seen = 0;
  #wake = (): void => {};

  constructor(
    readonly request: WireRequest,
    readonly waitMs: number,
    readonly onArrival: () => void,
  ) {
    this.#message = readRequest(request);
  }

  /** Whether a request that came without our mark is this one. `alone` says that no other of ours is on its way. */
  resembles(arrived: WireRequest, alone: boolean): boolean {
    const message = readRequest(arrived);
    const same = (key: string): boolean => isDeepStrictEqual(dig(message, key), dig(this.#message, key));
    if (arrived.method !== this.request.method) return false;
    if (dig(this.#message, 'id') !== undefined && same('id') && same('method')) return true;
    return alone && (same('method') || (dig(message, 'id') !== undefined && same('id')));
  }

  readonly saw = (event: StreamEvent): void => {
    this.#seen += messagesIn(event);
    this.#wake();
  };

  /** Takes a request that reached the origin, and says how to send its reply. */
  receive(passage: Passage): Pick<Route, 'onEvent' | 'pace'> {
    this.origin.push(passage.trip);
    this.#passages.push(passage);
    this.onArrival();
    let written = 0;
    let inStep = String(dig(this.#message, 'params', '_meta', 'progressToken')).startsWith(IN_STEP);
    return {
      onEvent: (event) => {
        written += messagesIn(event);
        const due = written;
        // A stream that never ends would stay in a buffer until the timeout. Ending it shows whether it was there.
        after(this.waitMs * 1.25, () => {
          if (this.open && this.#seen < due) passage.end({ end: 'interrupted', endDetail: 'the client saw no event' });
        }).unref();
      },
      pace: inStep
        ? async () => {
            inStep &&= written <= EVENTS_IN_STEP && (await this.#hasSeen(written));
          }
        : undefined,
    };
  }

  readonly nudge = (): void => {
    for (const passage of this.#passages) passage.nudge();
  };

  /** The client has stopped listening. Resolves once the origin knows, or has waited long enough. */
  async leave(): Promise<void> {
    this.open = false;
    this.#wake();
    const open = this.#passages.filter((passage) => passage.open);
    if (open.length === 0) return;
    const nudging = setInterval(this.nudge, NUDGE_MS);
    const patience = after(this.waitMs, () => {
      for (const passage of open) passage.end({ end: 'held-open' });
    });
    await Promise.all(open.map(({ done }) => done));
    clearInterval(nudging);
    clearTimeout(patience);
  }

  #hasSeen(count: number): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (): void => {
        clearTimeout(timer);
        resolve(this.#seen >= count);
      };
      const timer = after(this.waitMs, settle);
      this.#wake = () => void ((this.#seen >= count || !this.open) && settle());
      this.#wake();
    });
  }
}
