import { Duplex } from 'node:stream';

/** A piece of one connection: bytes, the request for more of them, or its end. */
export type Packet = { id: number; kind: 'data' | 'more' | 'end'; data?: Uint8Array };

/** One end of a connection that travels as messages between two processes. */
export class Tunnel extends Duplex {
  #written: (() => void) | undefined;

  constructor(
    readonly id: number,
    readonly send: (packet: Packet) => void,
  ) {
    super();
  }

  receive({ kind, data }: Packet): void {
    if (kind === 'end') this.push(null);
    else if (kind === 'data') this.push(data);
    else {
      const written = this.#written;
      this.#written = undefined;
      written?.();
    }
  }

  override _read(): void {
    this.send({ id: this.id, kind: 'more' });
  }

  /** A write is done only when the other end asks for more, so an endless reply cannot fill the memory. */
  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    const data = Buffer.concat(chunks.map(({ chunk }) => chunk));
    if (data.length === 0) done();
    else {
      this.#written = done;
      this.send({ id: this.id, kind: 'data', data });
    }
  }

  override _final(done: () => void): void {
    this.send({ id: this.id, kind: 'end' });
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.send({ id: this.id, kind: 'end' });
    done(error);
  }
}
