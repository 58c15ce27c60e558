import { availableParallelism } from 'node:os';
import { type Child, type ChildOptions, startChild } from '../child.ts';

const MOST_AHEAD = Math.min(Math.max(availableParallelism(), 3), 6);
/** A process that writes more than this before it is spoken to is not kept waiting. */
const EARLY_BYTES = 2 ** 20;

export interface Started {
  child: Child;
  /** Gives the reader all of stdout, from its first byte. */
  read(reader: (chunk: Buffer) => void): void;
}

/** Starts the processes of a stdio server, some of them ahead of their use, so that the starts overlap. */
export class Processes {
  readonly #waiting = new Set<Started>();
  readonly #all: Child[] = [];
  /** How many more may be started ahead. */
  #wanted = 0;

  constructor(
    readonly command: string[],
    readonly options: ChildOptions,
  ) {}

  startAhead(count: number): void {
    this.#wanted = count;
    for (; this.#wanted > 0 && this.#waiting.size < MOST_AHEAD; this.#wanted--) this.#waiting.add(this.#start());
  }

  /** A process that has been sent nothing. */
  take(): Started {
    const [started = this.#start()] = this.#waiting;
    this.#waiting.delete(started);
    this.startAhead(this.#wanted);
    return started;
  }

  async stop(): Promise<void> {
    this.#wanted = 0;
    for (const child of this.#all) child.endInput();
    await Promise.all(this.#all.map((child) => child.stop()));
  }

  #start(): Started {
    const early: Buffer[] = [];
    let bytes = 0;
    const discard = (): void => {
      if (!this.#waiting.delete(started)) return;
      this.#wanted = 0;
      void child.stop();
    };
    let onStdout = (chunk: Buffer): void => {
      bytes += chunk.length;
      if (bytes > EARLY_BYTES) discard();
      else early.push(chunk);
    };
    const child = startChild(this.command, { ...this.options, onStdout: (chunk) => onStdout(chunk) });
    const started: Started = {
      child,
      read(reader) {
        onStdout = reader;
        for (const chunk of early.splice(0)) reader(chunk);
      },
    };
    void child.exited.then(discard);
    this.#all.push(child);
    return started;
  }
}
