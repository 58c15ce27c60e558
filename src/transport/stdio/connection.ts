import type { Limits } from '../../model/limits.ts';
import type { WireRequest } from '../../model/wire.ts';
import type { Child, Exit } from '../child.ts';
import { INTERRUPTED, type Outcome, tooManyBytes } from '../ending.ts';
import type { Call, Connection, SendOptions } from '../types.ts';
import { StdioCall } from './call.ts';
import { LineSplitter } from './lines.ts';
import type { Started } from './processes.ts';
import { Router } from './router.ts';

/** One child process, started by the first `send`. */
export class StdioConnection implements Connection {
  readonly #start: () => Started;
  readonly #limits: Limits;
  readonly #router = new Router<StdioCall>();
  readonly #lines: LineSplitter;
  #child: Child | undefined;
  /** How calls end from now on, once the child is gone or going. */
  #gone: Outcome | undefined;
  #closing: Promise<boolean> | undefined;

  constructor(start: () => Started, limits: Limits) {
    this.#start = start;
    this.#limits = limits;
    this.#lines = new LineSplitter(
      limits.responseBytes,
      (line) => this.#receive(line, true),
      () => this.#finishOpen(tooManyBytes(limits)),
    );
  }

  send(request: WireRequest, options: SendOptions): Call {
    const call = new StdioCall(request, options, this.#limits, () => this.#timedOut(options.timeoutMs));
    if (this.#gone) {
      call.finish(this.#gone);
      return call;
    }
    this.#router.add(call, request.body);
    this.#child ??= this.#attach();
    this.#child.write(`${request.body}\n`);
    return call;
  }

  close(graceMs = 0): Promise<boolean> {
    this.#closing ??= this.#close(graceMs);
    return this.#closing;
  }

  /** Ends the calls and the child without waiting for either. */
  async interrupt(): Promise<void> {
    this.#gone = INTERRUPTED;
    this.#finishOpen(INTERRUPTED);
    this.#child?.endInput();
    await this.#child?.stop();
  }

  async #close(graceMs: number): Promise<boolean> {
    this.#gone ??= { end: 'cancelled' };
    const child = this.#child;
    if (!child) return true;
    child.endInput();
    const byItself = await child.exitsWithin(graceMs);
    await child.stop();
    this.#finishOpen(this.#gone);
    return byItself;
  }

  #attach(): Child {
    const { child, read } = this.#start();
    // What a process wrote ahead of time is read once the caller of `send` holds its call.
    queueMicrotask(() => read((chunk) => this.#lines.push(chunk)));
    void child.exited.then((exit) => {
      this.#exited(exit);
      return child.stop();
    });
    return child;
  }

  #exited({ started, description }: Exit): void {
    // What we cut short ourselves says nothing about the target.
    const rest = this.#lines.unfinished;
    if (rest.length > 0 && !this.#gone) this.#receive(rest, false);
    this.#gone ??= { end: started ? 'reset' : 'unreachable', endDetail: `the process ${description}` };
    this.#finishOpen(this.#gone);
  }

  #receive(line: Buffer, terminated: boolean): void {
    const text = line.toString();
    const data = text.endsWith('\r') ? text.slice(0, -1) : text;
    const { call, answers } = this.#router.route(data);
    call?.record(line, data);
    if (answers && terminated) call?.finish({ end: 'complete' });
  }

  #timedOut(timeoutMs: number): Outcome {
    const { length } = this.#lines.unfinished;
    const hint = length > 0 ? `; ${length} bytes on stdout are not ended by a newline` : '';
    return { end: 'timeout', endDetail: `no response within ${timeoutMs} ms${hint}` };
  }

  #finishOpen(outcome: Outcome): void {
    for (const call of this.#router.openCalls()) call.finish(outcome);
  }
}
