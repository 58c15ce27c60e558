import type { Duplex } from 'node:stream';
import type { Header } from '../../model/wire.ts';
import { now } from '../../model/wire.ts';
import { headerValue } from '../../protocol/headers.ts';

/** Opens a socket to the target, and calls `ready` later, once it can carry a request. */
export type Dial = (ready: () => void) => Duplex;

/** Below the idle timeout of common servers, so that they seldom close a socket as we reuse it. */
const IDLE_MS = 1_500;
/** How long before an idle timeout that the server states we stop using its socket. */
const MARGIN_MS = 2_000;

/** A socket that carries one request at a time. */
export class Lane {
  readonly socket: Duplex;
  connected = false;
  /** Why the socket broke, if it did not close in order. */
  failure: NodeJS.ErrnoException | undefined;
  /** How many requests were sent, and whether any byte came back for the last. */
  requests = 0;
  heard = false;
  /** Undefined while a request is under way. */
  #idleUntil: number | undefined;

  constructor(dial: Dial) {
    this.socket = dial(() => {
      this.connected = true;
    });
    this.socket.on('error', (error) => {
      this.failure ??= error;
    });
    this.socket.on('data', () => {
      this.heard = true;
      // These bytes would be taken for the start of the next reply.
      if (this.#idleUntil !== undefined) this.destroy();
    });
  }

  get isReusable(): boolean {
    return this.socket.readable && this.socket.writable && now() < (this.#idleUntil ?? 0);
  }

  begin(): void {
    this.requests += 1;
    this.heard = false;
    this.#idleUntil = undefined;
  }

  /** Marks the end of a reply with these headers. */
  rest(headers: Header[]): void {
    const seconds = /timeout=(\d+)/.exec(headerValue(headers, 'keep-alive') ?? '')?.[1];
    this.#idleUntil = now() + (seconds ? Number(seconds) * 1000 - MARGIN_MS : IDLE_MS);
  }

  destroy(): void {
    this.socket.destroy();
  }
}
