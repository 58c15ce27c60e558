import { Duplex } from 'node:stream';

export const MAX_HEADER_BYTES = 2 ** 20;

const INTERIM = /^HTTP\/1\.\d 1(?!01)\d\d/;
const SAMPLE_INTERIM = 'HTTP/1.1 100';

/**
 * Stands between undici and a socket, for what undici will not do: it skips 1xx replies, sends bytes that undici
 * refuses to write, and hands over all that arrived before it reports a broken connection.
 */
export class Wire extends Duplex {
  /** Why the socket broke, if it did not close in order. */
  failure: Error | undefined;
  /** How many requests were sent, and whether any byte came back for the last. */
  requests = 0;
  heard = false;
  readonly #socket: Duplex;
  /** The start of a reply, held until it is known to be the final one. */
  #held: Buffer | undefined;
  #muted = false;

  constructor(socket: Duplex) {
    super();
    this.#socket = socket;
    const finish = (): void => {
      if (this.#held?.length) this.push(this.#held);
      this.#held = undefined;
      this.push(null);
    };
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    socket.on('error', (error) => {
      this.failure ??= error;
    });
    socket.once('end', finish).once('close', finish);
  }

  /** Marks the start of a request. `raw` is sent in place of what undici writes. */
  begin(raw?: Buffer): void {
    this.requests += 1;
    this.heard = false;
    this.#held = Buffer.alloc(0);
    this.#muted = raw !== undefined;
    if (raw) this.#socket.write(raw);
  }

  #receive(chunk: Buffer): void {
    this.heard = true;
    if (this.#held === undefined) {
      this.push(chunk);
      return;
    }
    this.#held = Buffer.concat([this.#held, chunk]);
    while (this.#held.length <= MAX_HEADER_BYTES) {
      const start = this.#held.toString('latin1', 0, SAMPLE_INTERIM.length);
      if (!INTERIM.test(start + SAMPLE_INTERIM.slice(start.length))) break;
      const end = this.#held.indexOf('\r\n\r\n');
      if (end < 0) return;
      this.#held = this.#held.subarray(end + 4);
    }
    const reply = this.#held;
    this.#held = undefined;
    this.push(reply);
  }

  override _read(): void {}

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    if (!this.#muted) this.#socket.write(Buffer.concat(writes.map(({ chunk }) => chunk)));
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#socket.destroy();
    done(error);
  }
}
