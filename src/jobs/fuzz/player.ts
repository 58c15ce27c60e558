import { hash } from 'node:crypto';
import { selected } from '../../cases/select.ts';
import { dig, type JsonObject } from '../../model/json.ts';
import type { Expectation } from '../../model/recording.ts';
import { succeeded } from '../../protocol/outcome.ts';
import { isThrottled, type View, viewOf } from '../../protocol/view.ts';
import { durationOf } from '../../replay/discovered.ts';
import { CaseStop, type RunState } from '../../replay/run-state.ts';
import { Sender } from '../../replay/sender.ts';
import { openSession } from '../../replay/session.ts';
import { askedIn } from '../server/handlers/fault.ts';
import { messageOf } from '../server/handlers/follow-ups.ts';
import { withValue } from '../server/handlers/places.ts';
import type { Step } from './steps.ts';

export const CALLS_CASE = 'fuzz-calls';

/** A step as it was sent, with its links filled in. `after` asked whether the server outlived a call that it left unanswered. */
export interface Played {
  step: Step;
  view: View;
  after?: View;
}

interface Manner {
  /** Plays the steps as a case of this name, each with the whole timeout. */
  as?: { name: string; blamed: number; expect: Expectation };
}

/** A call that takes longer than this, and much longer than its tool ever has, is put aside as one that may hang. */
const PATIENCE_MS = 1_500;
const THROTTLED_PAUSE_MS = 1_000;
const LONGEST_HISTORY = 400;

const digestOf = (view: View): string => hash('sha1', `${view.params.name} ${askedIn(view)}`);

/** Sends steps, restarts the server when it must, and lets go of every exchange that is not kept for the evidence. */
export class Player {
  /** The latest steps that this process of the server has had. */
  history: Step[] = [];
  readonly #kept: Set<number>;
  /** Digests of the requests that have succeeded. */
  readonly #served = new Set<string>();
  readonly #played = new Map<number, Played>();
  #handshake: number[] = [];
  #released: number;
  #needsRestart = false;

  constructor(
    readonly run: RunState,
    kept: Set<number>,
  ) {
    this.#kept = kept;
    this.#released = run.exchanges.length;
    for (const exchange of run.exchanges) {
      kept.add(exchange.id);
      this.#note(viewOf(exchange));
    }
  }

  #note(view: View): void {
    if (succeeded(view)) this.#served.add(digestOf(view));
  }

  /** Whether the same request has ever succeeded. */
  wasServed(view: View): boolean {
    return this.#served.has(digestOf(view));
  }

  keep(played: Played[]): void {
    const views = played.flatMap(({ view, after }) => (after ? [view, after] : view));
    for (const { exchange } of views) {
      this.run.exchanges[exchange.id] = exchange;
      for (const id of [exchange.id, ...(exchange.resumed ?? []), ...this.#handshake]) this.#kept.add(id);
    }
  }

  #release(): void {
    const { exchanges, tally } = this.run;
    for (const exchange of exchanges.slice(this.#released))
      if (!this.#kept.has(exchange.id) && !this.#handshake.includes(exchange.id))
        exchanges[exchange.id] = { ...exchange, request: { ...exchange.request, body: '' }, response: undefined };
    this.#released = exchanges.length;
    tally.bytes = 0;
  }

  /** The next steps get a new process, if the server is ours to restart. */
  spoil(): void {
    this.#needsRestart = this.run.canRestart;
  }

  async #restart(): Promise<void> {
    const { run } = this;
    this.#needsRestart = false;
    this.history = [];
    await run.restart();
    const sender = new Sender(run, CALLS_CASE, run.main);
    const first = run.exchanges.length;
    const notes = { label: 'restart', purpose: 'housekeeping' } as const;
    const { result } = await (run.discovered.era === 'legacy'
      ? openSession(sender, notes)
      : sender.send({ request: run.discovered.simplest, ...notes, once: true }));
    this.#handshake = run.exchanges.slice(first).map(({ id }) => id);
    if (!result) this.#giveUp('the server does not answer after a restart');
  }

  #giveUp(reason: string): never {
    this.run.halt(reason);
    throw new CaseStop('could-not-run', reason);
  }

  #linked(step: Step): Step {
    let { values } = step;
    for (const { path, from, source } of step.links ?? []) {
      const earlier = this.#played.get(from);
      const value =
        earlier &&
        ('capture' in source ? selected(earlier.view, source.capture) : dig(earlier.step.values, ...source.argument));
      if (value !== undefined) values = withValue(values, path, value) as JsonObject;
    }
    return { ...step, values };
  }

  async #send(given: Step, { as }: Manner): Promise<Played> {
    const { run } = this;
    const step = this.#linked(given);
    const { subject, values, delayMs } = step;
    if (delayMs) await run.pause(delayMs);
    const patience = Math.min(run.options.timeoutMs, Math.max(PATIENCE_MS, 4 * (subject?.slowestMs ?? 0)));
    const view = await new Sender(run, as?.name ?? CALLS_CASE, run.main).send({
      request: subject ? messageOf(subject.operation, values) : run.discovered.simplest,
      label: subject?.operation.name,
      expect: step.id === as?.blamed ? as.expect : undefined,
      timeoutMs: as || (subject && subject.recentMs.length === 0) ? undefined : patience,
      once: true,
    });
    this.#note(view);
    if (subject && !isThrottled(view)) subject.calls++;
    if (subject && view.reply && !step.overlaps) {
      subject.recentMs = [...subject.recentMs.slice(-2), durationOf(view)];
      subject.slowestMs = Math.max(subject.slowestMs, durationOf(view));
    }
    if (isThrottled(view)) await run.pause(THROTTLED_PAUSE_MS);
    return { step, view };
  }

  /** After a call without a reply: finds out whether the server is still there, and ends the run if it is gone for good. */
  async #checkLife(lost: Played, { as }: Manner): Promise<void> {
    const { run } = this;
    const { end } = lost.view.exchange;
    if (end === 'timeout' || !run.http || !lost.step.subject) this.spoil();
    if (run.canRestart && (!lost.step.subject || (!run.http && end !== 'timeout'))) return;
    lost.after = await new Sender(run, as?.name ?? CALLS_CASE, run.main).send({
      request: run.discovered.simplest,
      label: 'sign of life',
      purpose: 'housekeeping',
      timeoutMs: run.canRestart ? PATIENCE_MS : undefined,
      once: true,
    });
    if (lost.after.reply && (lost.after.status ?? 200) < 400) return;
    if (run.canRestart) return this.spoil();
    const suspect = this.history.findLast(({ subject }) => subject);
    this.keep([lost]);
    this.#giveUp(
      `the server stopped serving; the suspect is the last call, of ${suspect?.subject?.operation.name}. Let us start the server (--start, --stdio or a module), so that the call can be repeated`,
    );
  }

  /** Stops at the first step that gets no reply. Steps may be linked to those of the plays before. */
  async play(steps: Step[], manner: Manner = {}): Promise<Played[]> {
    this.#release();
    if (this.#needsRestart) await this.#restart();
    const all: Played[] = [];
    for (let start = 0, end = 1; start < steps.length; start = end++) {
      while (steps[end]?.overlaps) end++;
      const together = await Promise.all(steps.slice(start, end).map((step) => this.#send(step, manner)));
      all.push(...together);
      for (const played of together) this.#played.set(played.step.id, played);
      this.history = [...this.history, ...together.map(({ step }) => step)].slice(-LONGEST_HISTORY);
      const lost = together.findLast(({ view }) => !view.reply && !isThrottled(view));
      if (!lost) continue;
      await this.#checkLife(lost, manner);
      break;
    }
    return all;
  }

  /** Forgets the replies that later steps could be linked to. */
  unlink(): void {
    this.#played.clear();
  }
}
