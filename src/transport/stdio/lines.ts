const LF = 0x0a;

/** Splits bytes into lines. A line longer than `maxBytes` is dropped, and reported each time it grows by that much. */
export class LineSplitter {
  readonly #maxBytes: number;
  readonly #onLine: (line: Buffer) => void;
  readonly #onOverflow: () => void;
  #parts: Buffer[] = [];
  #bytes = 0;
  #dropping = false;

  constructor(maxBytes: number, onLine: (line: Buffer) => void, onOverflow: () => void) {
    this.#maxBytes = maxBytes;
    this.#onLine = onLine;
    this.#onOverflow = onOverflow;
  }

  /** What has arrived since the last newline. */
  get unfinished(): Buffer {
    return Buffer.concat(this.#parts);
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      this.#add(chunk.subarray(start, end));
      const line = this.#dropping ? undefined : this.unfinished;
      this.#reset(false);
      if (line) this.#onLine(line);
      start = end + 1;
    }
    this.#add(chunk.subarray(start));
  }

  #add(part: Buffer): void {
    this.#bytes += part.length;
    if (this.#bytes > this.#maxBytes) {
      this.#reset(true);
      this.#onOverflow();
    } else if (!this.#dropping) {
      this.#parts.push(part);
    }
  }

  #reset(dropping: boolean): void {
    this.#parts = [];
    this.#bytes = 0;
    this.#dropping = dropping;
  }
}
