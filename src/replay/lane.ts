import type { Answer, Expectation } from '../evidence/types.ts';
import { type Era, ErrorCode } from '../protocol/constants.ts';
import { type Header, headerValue } from '../protocol/headers.ts';
import type { Json, JsonObject } from '../protocol/json.ts';
import { awaitsAnswer, isResponse, isThrottled, readTrip, type View, viewOf } from '../protocol/view.ts';
import type { Stimulus } from '../transcript/types.ts';
import { looksUnready } from '../transport/ending.ts';
import { attempt, type Watch } from './attempt.ts';
import { compose } from './compose.ts';
import { legacyResponse } from './input-answers.ts';
import { durationOf, sizeOf } from './offer.ts';
import { ruleOutOutage } from './outage.ts';
import { openSession } from './session.ts';
import { CaseStop, type Link, NotPermitted, notApplicable, type Stage } from './stage.ts';

/** A caller other than the usual one. Its headers replace the user's. */
export interface Identity {
  name: string;
  headers: Header[];
}

/** A request to send, and what to note beside it for the judge. */
export interface Draft extends Stimulus {
  label?: string;
  expect?: Expectation;
  twin?: View;
  identity?: Identity;
  unjudged?: true;
  era?: Era;
  /** Another path on the target's origin. */
  path?: string;
  timeoutMs?: number;
  /** A refusal for being too quick is the answer, not a reason to wait. */
  impatient?: true;
  /** Sent once: whatever happens is the answer. */
  once?: true;
}

export function expecting(rule: string, ...anyOf: Answer[]): Expectation {
  return { rule, anyOf };
}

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

function isSafeToRepeat(view: View, { permits }: Stage): boolean {
  return view.params.requestState === undefined && permits.callsNoWriter(view);
}

const isOperation = ({ method = '' }: View): boolean =>
  ['tools/call', 'prompts/get', 'resources/read'].includes(method);

/** A load balancer in front of the server may fail any one request, which is then sent again if that does no harm. */
function mayBeHiccup(view: View, stage: Stage): boolean {
  return view.status !== undefined && !stage.options.settings.intermediary && isSafeToRepeat(view, stage);
}

/** A result was expected, and the error is not about the request's form. */
function failedInside({ exchange, code }: View): boolean {
  const aboutForm = code !== ErrorCode.internal && Object.values<unknown>(ErrorCode).includes(code);
  return code !== undefined && !aboutForm && exchange.expect?.anyOf[0]?.reply === 'result';
}

/** The way of one case to the target: it sends drafts over a link and records them under the case's name. */
export class Lane {
  readonly #forks: Lane[] = [];

  constructor(
    readonly stage: Stage,
    readonly name: string,
    public link: Link,
  ) {}

  /** Another connection in the same legacy session or, on stdio, another process. */
  fork(): Lane {
    const { stage } = this;
    const lane = new Lane(stage, this.name, stage.connect(stage.http ? this.link.session : undefined));
    this.#forks.push(lane);
    return lane;
  }

  async close(): Promise<void> {
    await Promise.all(this.#forks.map((lane) => lane.close()));
    if (this.link !== this.stage.main) await this.link.connection.close(0);
  }

  /** Notes something seen outside any exchange. */
  observe(key: string, value: Json): void {
    const record = this.stage.caseRecord(this.name);
    record.observed = { ...record.observed, [key]: value };
  }

  /** Sends a request and waits for its end, sitting out a rate limit. */
  async send(draft: Draft, watch?: Watch): Promise<View> {
    const { stage } = this;
    if (draft.once) return this.#resume(await this.#once(draft, watch), draft);
    if (this.link.broken && this.link === stage.main && stage.offer.opening && !stage.halted) await this.#restart();
    // A watcher sends requests of its own, and so may not hold a place while it waits.
    const view = await (watch ? this.#persist(draft, watch) : stage.inFlight.pass(() => this.#persist(draft)));
    const { end } = view.exchange;
    if (!stage.http && end !== 'complete' && end !== 'cancelled' && view.sent === 'request') this.#loseProcess(view);
    else if (stage.offer.opening && ['timeout', 'unreachable', 'reset'].includes(end)) await this.#checkLife();
    if (end === 'timeout' && ++stage.tally.timeouts >= MAX_TIMEOUTS) stage.halt(`${MAX_TIMEOUTS} requests timed out`);
    if (!stage.http && end === 'timeout' && stage.offer.opening) await this.#checkLife();
    await ruleOutOutage(this, view);
    return this.#resume(view, draft);
  }

  /** Replaces the shared process after an earlier request has killed or hung it. */
  async #restart(): Promise<void> {
    const { stage } = this;
    await this.link.connection.close();
    this.link = stage.main = stage.connect();
    const notes = { label: 'restart', unjudged: true } as const;
    const { result } = await (stage.offer.era === 'legacy'
      ? openSession(this, notes)
      : this.send({ request: stage.offer.simplest, ...notes }));
    if (!result) stage.halt('the server stopped answering, and does not answer after a restart');
    else if (++stage.tally.restarts > MAX_RESTARTS || stage.tally.timeouts > 2)
      stage.halt('the server keeps exiting or ceasing to answer');
  }

  async #persist(draft: Draft, watch?: Watch): Promise<View> {
    const { stage } = this;
    for (let [tries, waited] = [0, 0]; ; tries++) {
      const view = await this.#once(draft, watch);
      const { exchange } = view;
      if (isThrottled(view) && !draft.impatient) {
        stage.inFlight.width = 1;
        const delay = retryDelay(view, tries);
        waited += delay;
        if (waited > Math.max(stage.options.timeoutMs, 5_000)) {
          stage.halt('the server limits our requests for longer than the timeout; raise --timeout to wait');
          return view;
        }
        exchange.unjudged = true;
        await stage.pause(delay);
        continue;
      }
      const mayRetry = !watch && !draft.impatient && tries < RETRIES_AT_FRONT;
      const mayRecover = stage.mayBeStarting || (mayRetry && mayBeHiccup(view, stage));
      if (looksUnready(exchange) && !view.reply && mayRecover) {
        exchange.unjudged = true;
        await stage.pause(retryDelay(view, tries));
        continue;
      }
      if (watch || !isOperation(view) || !isSafeToRepeat(view, stage)) return view;
      // A server may close an idle connection just as we use it. The transport repeats all but a tool call.
      if (stage.http && exchange.end === 'reset' && !exchange.response && tries === 0) exchange.unjudged = true;
      // What an operation depends on may fail at any time, so only a failure that repeats is blamed on the request.
      else if (failedInside(view) && tries < FAILURES_TO_BLAME - 1) exchange.expect = undefined;
      else return view;
    }
  }

  async #once(draft: Draft, watch?: Watch): Promise<View> {
    const { stage, link } = this;
    const { offer, options, tally } = stage;
    if (stage.halted) throw new CaseStop('could-not-run', stage.halted);
    if (link.broken) throw new CaseStop('could-not-run', 'the process exited or stopped answering');
    const { era = offer.era, identity, label, expect, unjudged } = draft;
    const request = compose(draft, {
      era,
      http: stage.http,
      id: stage.nextRequestId(),
      capabilities: offer.demanded,
      session: link.session,
      headers: identity?.headers ?? options.headers,
      inputSchemaOf: (name) => offer.item('tools/list', name)?.inputSchema,
    });
    if (draft.path) request.path = draft.path;
    const objection = stage.permits.objection(request);
    if (objection) throw new NotPermitted('could-not-run', objection);

    const reading = readTrip({ request, end: 'complete', sentAt: 0, endedAt: 0 });
    const startUp = stage.http || link.alive || !offer.opening ? 0 : 3 * durationOf(offer.opening);
    const fenced = !watch && !stage.http && reading.sent !== 'request';
    const exchange = await attempt(stage, link, {
      request,
      reading,
      // A fenced line outlasts its fence, so that it is never the one to time out.
      timeoutMs: ((draft.timeoutMs ?? options.timeoutMs) + startUp) * (fenced ? 3 : 1),
      watch: fenced ? this.#fence(reading.sent, expect) : watch,
      onMessage: era === 'legacy' ? (message) => this.#answer(message) : undefined,
      notes: {
        case: this.name,
        label,
        transport: stage.transport.kind,
        era,
        revision: link.session?.revision,
        connection: link.number,
        session: link.session?.number,
        identity: identity?.name,
        unjudged,
        expect,
        twin: draft.twin?.exchange.id,
      },
    });
    const view = viewOf(exchange);
    if (view.reply) link.alive = true;
    if (exchange.end === 'held-open') tally.heldOpen++;
    tally.bytes += sizeOf(view);
    const { runBytes } = options.settings.limits;
    if (tally.bytes > runBytes) stage.halt(`the replies together passed the limit of ${runBytes} bytes`);
    options.onProgress?.({ cases: stage.cases.size, exchanges: stage.exchanges.length, current: this.name });
    return view;
  }

  /** On stdio silence is an answer, and shows only when a later request is answered first. */
  #fence(sent: View['sent'], expect: Expectation | undefined): Watch {
    return async (live) => {
      if (sent === 'response') return;
      const fence = await this.#once({ request: this.stage.offer.simplest, label: 'fence', unjudged: true });
      if (fence.exchange.end !== 'complete') this.link.broken = true;
      await live.until(() => false, expect ? STRAGGLER_MS : 0);
    };
  }

  #answer(message: JsonObject): void {
    if (!awaitsAnswer(message)) return;
    const draft: Draft = { request: legacyResponse(message), label: 'response to the server', era: 'legacy' };
    // It is recorded like any other; the exchange that waits for it shows if it fails.
    this.#once(this.stage.http ? draft : { ...draft, unjudged: true }).catch(() => undefined);
  }

  #loseProcess({ exchange }: View): void {
    const { stage, link } = this;
    if (exchange.end === 'timeout') return;
    link.broken = true;
    if (link.alive || link === stage.main || !stage.offer.opening || exchange.end === 'interrupted') return;
    exchange.unjudged = true;
    notApplicable('a second process of the server does not start while the first one runs');
  }

  /** A target that has stopped answering ends the run, instead of timing out once for each case. */
  async #checkLife(): Promise<void> {
    const { stage } = this;
    const ask = async (): Promise<void> => {
      const lane = stage.http ? this.fork() : this;
      const { exchange } = await lane.#once({ request: stage.offer.simplest, label: 'sign of life', unjudged: true });
      if (exchange.response?.status !== undefined || exchange.end === 'complete') return;
      if (stage.http) stage.halt(`the target stopped answering: ${exchange.endDetail ?? exchange.end}`);
      else this.link.broken = true;
    };
    if (stage.halted || this.link.broken) return;
    if (!stage.http) return ask();
    stage.lifeCheck ??= ask().finally(() => {
      stage.lifeCheck = undefined;
    });
    await stage.lifeCheck;
  }

  /** A legacy server may close a stream early, for the client to pick it up with GET. */
  async #resume(first: View, { identity }: Draft): Promise<View> {
    if (first.modern || !first.sse || first.sent !== 'request') return first;
    let view = first;
    let events = first.exchange.response?.events ?? [];
    for (let round = 0; !view.reply && round < MAX_RESUMPTIONS; round++) {
      const lastId = events.findLast(({ id }) => id)?.id;
      if (!lastId || !['complete', 'reset'].includes(first.exchange.end)) break;
      const retry = events.findLast((event) => event.retry !== undefined)?.retry ?? 0;
      await this.stage.pause(Math.min(retry, this.stage.options.timeoutMs));
      const draft = { httpMethod: 'GET', headers: { 'Last-Event-ID': lastId }, label: 'resumed stream', identity };
      const { exchange, sse } = await this.#once(draft, (live) => live.until(() => live.messages.some(isResponse)));
      first.exchange.resumed = [...(first.exchange.resumed ?? []), exchange.id];
      view = viewOf(first.exchange, this.stage.exchanges);
      if (!sse || exchange.end !== 'complete') break;
      events = [...events, ...(exchange.response?.events ?? [])];
    }
    return view;
  }
}
