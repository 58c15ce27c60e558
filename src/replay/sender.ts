import { hidesError } from '../arguments/results.ts';
import type { Json, JsonObject } from '../model/json.ts';
import type { Expectation } from '../model/recording.ts';
import { ErrorCode } from '../protocol/constants.ts';
import { headerValue } from '../protocol/headers.ts';
import { formOf, isBreakdown } from '../protocol/refusal.ts';
import { awaitsAnswer, isResponse, isThrottled, looksUnready, readTrip, type View, viewOf } from '../protocol/view.ts';
import { attempt, type Watch } from './attempt.ts';
import { checkLife, sendControl } from './circumstances.ts';
import { compose } from './compose.ts';
import { durationOf, sizeOf } from './discovered.ts';
import { legacyResponse } from './input-answers.ts';
import type { Outgoing } from './outgoing.ts';
import { bearerFor, withValidToken } from './renewal.ts';
import { CaseStop, type Channel, NotPermitted, notApplicable, type RunState } from './run-state.ts';
import { openSession, trackSessions } from './session.ts';

/** How often in a row an operation must fail before the request is blamed. One in ten may fail by chance. */
export const FAILURES_TO_BLAME = 5;
const RETRIES_AT_FRONT = 2;
const MAX_TIMEOUTS = 12;
const MAX_RESTARTS = 10;
const MAX_RESUMPTIONS = 20;
/** How long after the reply to a later request a stdio server may still answer an earlier line. */
const STRAGGLER_MS = 100;

function retryDelay({ exchange }: View, tries: number): number {
  const hint = headerValue(exchange.response?.headers, 'retry-after') ?? '';
  const stated = /^\d+(\.\d+)?$/.test(hint) ? Number(hint) * 1000 : Date.parse(hint) - Date.now();
  return stated > 0 ? stated : Math.min(100 * 2 ** tries, 2_000);
}

function isSafeToRepeat(view: View, { permits }: RunState): boolean {
  return view.params.requestState === undefined && permits.callsNoWriter(view);
}

const isOperation = ({ method = '' }: View): boolean =>
  ['tools/call', 'prompts/get', 'resources/read'].includes(method);

/** A load balancer in front of the server may fail any one request, which is then sent again if that does no harm. */
function mayBeHiccup(view: View, run: RunState): boolean {
  return view.status !== undefined && !run.options.settings.intermediary && isSafeToRepeat(view, run);
}

/** A result was expected, and the error is not about the request's form. */
function failedInside({ exchange, code }: View): boolean {
  const aboutForm = code !== ErrorCode.internal && Object.values<unknown>(ErrorCode).includes(code);
  return code !== undefined && !aboutForm && exchange.expect?.anyOf[0]?.reply === 'result';
}

/** Sends the requests of one case, and records them under its name. */
export class Sender {
  readonly #forks: Sender[] = [];
  /** Settles when the requests and controls so far have ended. A control waits for it, lest they be why it fails. */
  #quiet: Promise<unknown> = Promise.resolve();

  constructor(
    readonly run: RunState,
    readonly name: string,
    public channel: Channel,
  ) {}

  /** Another connection in the same legacy session or, on stdio, another process. */
  fork(): Sender {
    const { run } = this;
    const sender = new Sender(run, this.name, run.connect(run.http ? this.channel.session : undefined));
    this.#forks.push(sender);
    return sender;
  }

  /** Another connection for a modern server's lists. On stdio it need not be a new process. */
  elsewhere(): Sender {
    const { second } = this.run;
    return second && !second.broken ? new Sender(this.run, this.name, second) : this.fork();
  }

  aside(session = this.run.main.session): Sender {
    if (!this.run.http) return new Sender(this.run, this.name, this.run.main);
    const sender = this.fork();
    sender.channel.session = session;
    return sender;
  }

  async close(): Promise<void> {
    await Promise.all(this.#forks.map((sender) => sender.close()));
    if (this.channel === this.run.main || this.channel === this.run.second) return;
    const closing = this.channel.connection.close(0);
    // The next case need not wait for a process to end, since the transport does when it closes.
    if (this.run.http || this.run.usersCases.has(this.name)) await closing;
  }

  /** Notes something seen outside any exchange. */
  observe(key: string, value: Json): void {
    const record = this.run.caseRecord(this.name);
    record.observed = { ...record.observed, [key]: value };
  }

  /** Sends a request and waits for its end, sitting out a rate limit. A failure is followed by a control. */
  async send(outgoing: Outgoing, watch?: Watch): Promise<View> {
    const { run } = this;
    const { once, purpose } = outgoing;
    if (!once && this.channel.broken && this.channel === run.main && run.discovered.opening && !run.halted)
      await this.#restart();
    const tries: View[] = [];
    const conversation = this.#converse(outgoing, tries, watch);
    if (!watch) this.#quiet = Promise.allSettled([this.#quiet, conversation]);
    const view = await conversation.catch((error) => {
      for (const tried of tries) if (run.halted && run.controls.isCalledFor(tried)) tried.exchange.control = 'unsent';
      throw error;
    });
    const { end } = view.exchange;
    if (purpose === 'control') return view;
    run.controls.learn(view, outgoing);
    if (!once && end === 'timeout' && ++run.tally.timeouts >= MAX_TIMEOUTS)
      run.halt(`${MAX_TIMEOUTS} requests timed out`);
    if (!run.discovered.opening || purpose === 'housekeeping') return view;
    if (!(outgoing.needsControl?.(view) ?? !(outgoing.impatient || once))) return view;
    if (end === 'timeout' || (run.countsBreakdowns && isBreakdown(view))) {
      if (!once && !view.reply && view.status === undefined) await (run.http ? checkLife(this) : this.#checkProcess());
    } else if (end !== 'limit' && run.controls.isCalledFor(view)) {
      const control = this.#quiet.then(() => sendControl(this, tries.with(-1, view), outgoing, watch !== undefined));
      this.#quiet = Promise.allSettled([control]);
      await control;
      if (run.halted) throw new CaseStop('could-not-run', run.halted);
    }
    return view;
  }

  async #converse(outgoing: Outgoing, tries: View[], watch?: Watch): Promise<View> {
    const { run } = this;
    const { once, purpose } = outgoing;
    const persist = (): Promise<View> => this.#persist(outgoing, tries, watch);
    // Requests that are sent while another is open, or that send such requests, would wait for each other in the queue.
    const view = await (watch || once || purpose === 'control' ? persist() : run.inFlight(persist));
    const { end } = view.exchange;
    if (!once && !run.http && end !== 'complete' && end !== 'cancelled' && view.sent === 'request')
      this.#loseProcess(view);
    return this.#resume(view, outgoing);
  }

  /** Replaces the shared process after an earlier request has killed or hung it. */
  async #restart(): Promise<void> {
    const { run } = this;
    await this.channel.connection.close();
    this.channel = run.main = run.connect();
    const notes = { label: 'restart', purpose: 'housekeeping' } as const;
    const { result } = await (run.discovered.era === 'legacy'
      ? openSession(this, notes)
      : this.send({ request: run.discovered.simplest, ...notes }));
    if (!result) run.halt('the server stopped answering, and does not answer after a restart');
    else if (++run.tally.restarts > MAX_RESTARTS || run.tally.timeouts > 2)
      run.halt('the server keeps exiting or ceasing to answer');
  }

  /** Sends a request until its reply is the answer, and adds each reply to `replies`. */
  async #persist(outgoing: Outgoing, replies: View[], watch?: Watch): Promise<View> {
    const { run } = this;
    for (let [tries, waited] = [0, 0]; ; tries++) {
      const send = (): Promise<View> => {
        const id = run.exchanges.length;
        return this.#once(outgoing, watch).catch((error) => {
          // The request went out, and it was its watcher that failed.
          const sent = watch && run.exchanges[id];
          if (sent) replies.push(viewOf(sent));
          throw error;
        });
      };
      const view = await withValidToken(run, outgoing, send, isSafeToRepeat);
      const { exchange } = view;
      replies.push(view);
      if (outgoing.once) return view;
      if (isThrottled(view) && !outgoing.impatient) {
        const delay = retryDelay(view, tries);
        waited += delay;
        if (waited > Math.max(run.options.timeoutMs, 5_000)) run.lastingLimits.add(formOf(view));
        if (run.lastingLimits.has(formOf(view))) return view;
        run.inFlight.concurrency = 1;
        exchange.retried = exchange.waited = true;
        await run.pause(delay);
        continue;
      }
      const early = run.polls.timeToWait(view);
      if (early > 0) {
        exchange.retried = exchange.waited = true;
        if (early > run.options.timeoutMs)
          throw new CaseStop('could-not-run', "a task's pollIntervalMs is longer than the timeout");
        await run.pause(early);
        continue;
      }
      const mayRetry = !watch && !outgoing.impatient && tries < RETRIES_AT_FRONT;
      const mayRecover = run.mayBeStarting || (mayRetry && mayBeHiccup(view, run));
      if (looksUnready(exchange) && !view.reply && mayRecover) {
        exchange.retried = true;
        await run.pause(retryDelay(view, tries));
        continue;
      }
      if (watch || !isOperation(view) || !isSafeToRepeat(view, run)) return view;
      // A server may close an idle connection just as we use it. The transport repeats all but a tool call.
      const raced = run.http && exchange.end === 'reset' && !exchange.response && tries === 0;
      // What an operation depends on may fail at any time, so only a failure that repeats is blamed on the request.
      if (!raced && !(failedInside(view) && tries < FAILURES_TO_BLAME - 1)) return view;
      exchange.retried = true;
    }
  }

  async #once(outgoing: Outgoing, watch?: Watch): Promise<View> {
    const { run, channel } = this;
    const { discovered, options, tally } = run;
    const isCleanUp = outgoing.purpose === 'housekeeping' && outgoing.httpMethod === 'DELETE';
    if (run.halted && !isCleanUp) throw new CaseStop('could-not-run', run.halted);
    if (channel.broken) throw new CaseStop('could-not-run', 'the process exited or stopped answering');
    const { era = discovered.era, identity, label, expect, purpose } = outgoing;
    const bearer = bearerFor(run, outgoing);
    const request = compose(outgoing, {
      era,
      http: run.http,
      id: run.nextRequestId(),
      capabilities: discovered.demanded,
      session: channel.session,
      headers: [...(identity?.headers ?? options.headers), ...(bearer ? [bearer.header] : [])],
      inputSchemaOf: (name) => discovered.item('tools/list', name)?.inputSchema,
    });
    const isUsers = run.usersCases.has(this.name);
    if (outgoing.path) request.path = outgoing.path;
    const objection = run.permits.objection(request, isUsers);
    if (objection) throw new NotPermitted('could-not-run', objection);
    const obstacle = run.transport.whyUnsendable?.(request);
    if (obstacle) {
      run.unsendable.set(this.name, obstacle);
      throw new NotPermitted('not-applicable', obstacle);
    }

    const reading = readTrip({ request, end: 'complete', sentAt: 0, endedAt: 0 });
    // The first answer of a process also has to wait for its start.
    const usualStart = discovered.opening ? 3 * durationOf(discovered.opening) : 0;
    const longestStart = outgoing.timeoutMs === undefined ? options.startTimeoutMs - options.timeoutMs : 0;
    const startUp = run.http || channel.alive ? 0 : Math.max(usualStart, longestStart);
    const expectsSilence = !watch && !run.http && reading.sent !== 'request';
    const responses = [...(outgoing.responses ?? [])];
    const exchange = await attempt(run, channel, {
      request,
      reading,
      // If the server hangs, the request that follows an unanswered line must time out first, and take the blame.
      timeoutMs: ((outgoing.timeoutMs ?? options.timeoutMs) + startUp) * (expectsSilence ? 3 : 1),
      watch: expectsSilence ? this.#awaitSilence(reading.sent, expect) : watch,
      onMessage: era === 'legacy' ? (message) => this.#answer(message, identity, responses) : undefined,
      notes: {
        case: this.name,
        label,
        transport: run.transport.kind,
        era,
        revision: channel.session?.revision,
        connection: channel.number,
        session: channel.session?.number,
        identity: identity?.name,
        purpose,
        argumentSources: isUsers ? undefined : run.arguments.originsIn(reading.method, reading.params),
        expect,
        twin: outgoing.twin?.exchange.id,
      },
    });
    const view = viewOf(exchange);
    if (view.reply) channel.alive = true;
    if (hidesError(view)) exchange.readsAsError = true;
    trackSessions(run, view, identity);
    run.polls.learn(view);
    if (exchange.end === 'held-open') tally.heldOpen++;
    tally.bytes += sizeOf(view);
    const { runBytes } = options.settings.limits;
    if (tally.bytes > runBytes) run.halt(`the replies together passed the limit of ${runBytes} bytes`);
    options.onProgress?.({ cases: run.cases.size, exchanges: run.exchanges.length, current: this.name });
    return view;
  }

  /** On stdio, a line has gone unanswered once the server answers a request that was sent after it. */
  #awaitSilence(sent: View['sent'], expect: Expectation | undefined): Watch {
    return async (live) => {
      if (sent === 'response') return;
      const next = await this.#once({ request: this.run.discovered.simplest, label: 'fence', purpose: 'housekeeping' });
      if (next.exchange.end !== 'complete') this.channel.broken = true;
      await live.until(() => false, expect ? STRAGGLER_MS : 0);
    };
  }

  /** Answers a legacy server's request as the caller that it asked, with the next of the `recorded` responses if there is one. */
  #answer(message: JsonObject, identity: Outgoing['identity'], recorded: JsonObject[]): void {
    if (!awaitsAnswer(message)) return;
    const given = message.method === 'ping' ? undefined : recorded.shift();
    const request = given ? { id: message.id, ...given } : legacyResponse(message);
    const outgoing: Outgoing = { request, identity, label: 'response to the server', era: 'legacy' };
    // A failure to send this shows in the exchange whose reply the server is holding back.
    const sent = this.run.http
      ? this.send({ ...outgoing, once: true, needsControl: () => true })
      : this.#once({ ...outgoing, purpose: 'housekeeping' });
    sent.catch(() => undefined);
  }

  #loseProcess({ exchange }: View): void {
    const { run, channel } = this;
    if (exchange.end === 'timeout') return;
    channel.broken = true;
    if (channel.alive || channel === run.main || !run.discovered.opening || exchange.end === 'interrupted') return;
    notApplicable('a second process of the server does not start while the first one runs');
  }

  /** A process that hangs is replaced, instead of timing out once for each case. */
  async #checkProcess(): Promise<void> {
    if (this.run.halted || this.channel.broken) return;
    const request = this.run.discovered.simplest;
    const { exchange } = await this.#once({ request, label: 'sign of life', purpose: 'housekeeping' });
    if (exchange.end !== 'complete') this.channel.broken = true;
  }

  /** A legacy server may close a stream early, for the client to pick it up with GET. */
  async #resume(first: View, { identity }: Outgoing): Promise<View> {
    if (first.modern || !first.sse || first.sent !== 'request') return first;
    let view = first;
    let events = first.exchange.response?.events ?? [];
    for (let round = 0; !view.reply && round < MAX_RESUMPTIONS; round++) {
      const lastId = events.findLast(({ id }) => id)?.id;
      if (!lastId || !['complete', 'reset'].includes(first.exchange.end)) break;
      const retry = events.findLast((event) => event.retry !== undefined)?.retry ?? 0;
      await this.run.pause(Math.min(retry, this.run.options.timeoutMs));
      const outgoing = { httpMethod: 'GET', headers: { 'Last-Event-ID': lastId }, label: 'resumed stream', identity };
      const send = () => this.#once(outgoing, (live) => live.until(() => live.messages.some(isResponse)));
      const { exchange, sse } = await withValidToken(this.run, outgoing, send, isSafeToRepeat);
      first.exchange.resumed = [...(first.exchange.resumed ?? []), exchange.id];
      view = viewOf(first.exchange, this.run.exchanges);
      if (!sse || exchange.end !== 'complete') break;
      events = [...events, ...(exchange.response?.events ?? [])];
    }
    return view;
  }
}
