import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import Client from 'undici/lib/dispatcher/client.js';
import { MAX_HEADER_BYTES, Wire } from './wire.ts';

/** Opens a socket to the target, and calls `ready` later, once it can carry a request. */
export type Dial = (ready: () => void) => Duplex;

/** Below the idle timeout of common servers, so that they seldom close a socket as we reuse it. */
const IDLE_MS = 1_500;
/** Given no reason, undici builds a new error with a stack trace for each lane. */
const CLOSED = new Error('the connection was closed');

/** Carries one request at a time over a keep-alive socket, which is opened again when the server has closed it. */
export class Lane {
  readonly client: Client;
  /** Undefined while connecting. */
  wire: Wire | undefined;
  #socket: Duplex | undefined;

  constructor(dial: Dial) {
    // TLS belongs to `dial`, so a request that overrides Host does not change the name that is verified.
    this.client = new Client('http://localhost', {
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: IDLE_MS,
      maxHeaderSize: MAX_HEADER_BYTES,
      connect: (_options, connected) => {
        this.wire = undefined;
        const fail = (error: Error): void => connected(error, null);
        const socket = dial(() => {
          socket.off('error', fail);
          this.wire = new Wire(socket);
          connected(null, this.wire as Duplex as Socket);
        });
        this.#socket = socket.once('error', fail);
      },
    });
  }

  destroy(): void {
    void this.client.destroy(CLOSED);
    this.#socket?.destroy();
  }
}
