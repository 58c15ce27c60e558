import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Header } from '../../model/wire.ts';
import { type Ending, now, type Trip, type WireRequest } from '../../model/wire.ts';
import { headerValue } from '../../protocol/headers.ts';
import { looksUnready } from '../../protocol/view.ts';
import { stopped } from '../../transport/ending.ts';
import type { Call, Connection, SendOptions, Transport } from '../../transport/types.ts';
import { ProxiedRequest } from './proxied-request.ts';
import type { Passage } from './tap.ts';

const MARK = 'X-Conform-Mark';
/** A proxy may have just started, or need a few health checks to find the origin up. */
const WARM_UP_MS = 5_000;
const WARM_UP_STEP_MS = 100;
/** More requests than a cache could answer: the later ones are faulty or new. */
const MOST_WITHOUT_ARRIVAL = 100;

export interface CorrelatorOptions {
  /** The path and query of the upstream's MCP endpoint. */
  endpoint: Pick<URL, 'pathname' | 'search'>;
  /** The upstream is ours, and has no page for a health check. */
  answersHealthChecks: boolean;
  waitMs: number;
}

/** Joins each request that we send into the proxy with what comes out of it at the origin. */
export class Correlator {
  readonly #options: CorrelatorOptions;
  readonly #run = randomUUID().slice(0, 8);
  readonly #byMark = new Map<string, ProxiedRequest>();
  readonly #latest = new WeakMap<Connection, ProxiedRequest>();
  readonly #scripts = new WeakMap<Connection, ProxiedRequest['script']>();
  readonly #leaving: Promise<void>[] = [];
  /** The forms of requests that were not ours. A health check repeats, and may come just as we send its like. */
  readonly #strangers = new Set<string>();
  /** Until a mark is seen to survive, requests go one at a time: each waits for the last to reach the origin. */
  #marksSurvive = false;
  #queue: Promise<void> = Promise.resolve();
  #underWay?: ProxiedRequest;
  #isHealthChecked = false;
  #hasArrivals = false;
  #sent = 0;

  constructor(options: CorrelatorOptions) {
    this.#options = options;
  }

  readonly receive = (passage: Passage): void => {
    const { endpoint, answersHealthChecks } = this.#options;
    const { method, headers, path = '/' } = passage.trip.request;
    const proxied = this.#senderOf(passage.trip.request);
    this.#isHealthChecked ||= !proxied;
    this.#hasArrivals ||= proxied !== undefined;
    if (!proxied && answersHealthChecks && method !== 'POST') {
      passage.answer(200);
      return;
    }
    if (proxied?.script) {
      proxied.receive(passage);
      void proxied.script(passage);
      return;
    }
    // The proxy may put the endpoint at any path.
    const toEndpoint = endpoint.pathname !== '/' && (proxied ? !proxied.request.path : method === 'POST');
    passage.forward({
      path: toEndpoint ? endpoint.pathname + endpoint.search : path,
      // A compressed stream could not be sent event by event.
      headers: headers.filter(([name]) => !/^accept-encoding$/i.test(name)),
      ...proxied?.receive(passage),
    });
  };

  readonly wrap = (transport: Transport): Transport => ({
    ...transport,
    connect: () => {
      const connection = transport.connect();
      const marking: Connection = {
        ...connection,
        send: (request, options) => {
          const { proxied, ...call } = this.#send(connection, request, options);
          this.#latest.set(marking, proxied);
          if (request.method === 'POST') proxied.script = this.#scripts.get(marking);
          return call;
        },
      };
      return marking;
    },
    // A proxy that we started must still run while we wait for it to pass a disconnect on.
    close: () => this.settled().then(() => transport.close()),
  });

  /** Resolves when each request that the client has left has ended at the origin too. */
  settled(): Promise<unknown> {
    return Promise.all(this.#leaving);
  }

  /** From now on, `script` answers what is posted on this connection, in place of the upstream. */
  script(connection: Connection, script?: ProxiedRequest['script']): void {
    this.#scripts.set(connection, script);
  }

  latestOn(connection: Connection): ProxiedRequest | undefined {
    return this.#latest.get(connection);
  }

  readonly whyGiveUp = (): string | undefined =>
    this.#hasArrivals || this.#leaving.length < MOST_WITHOUT_ARRIVAL
      ? undefined
      : `none of the first ${MOST_WITHOUT_ARRIVAL} requests reached the origin`;

  #senderOf(request: WireRequest): ProxiedRequest | undefined {
    const mark = headerValue(request.headers, MARK);
    if (mark !== undefined) {
      this.#marksSurvive ||= this.#byMark.has(mark);
      return this.#byMark.get(mark);
    }
    const form = JSON.stringify([request.method, request.path, request.headers.map(([name]) => name), request.body]);
    if (this.#strangers.has(form)) return undefined;
    const sender = this.#underWay?.resembles(request, true)
      ? this.#underWay
      : [...this.#byMark.values()].findLast((proxied) => proxied.open && proxied.resembles(request, false));
    if (!sender) this.#strangers.add(form);
    return sender;
  }

  #send(connection: Connection, request: WireRequest, options: SendOptions): Call & { proxied: ProxiedRequest } {
    const mark = `${this.#run}-${this.#sent++}`;
    const isFirst = this.#sent === 1;
    const turn = this.#marksSurvive ? undefined : this.#queue;
    let release = (): void => {};
    this.#queue = new Promise((resolve) => {
      release = () => {
        if (this.#underWay === proxied) this.#underWay = undefined;
        resolve(turn);
      };
    });
    const proxied = new ProxiedRequest(request, this.#options.waitMs, release);
    this.#byMark.set(mark, proxied);

    let call: Call | undefined;
    let ending: Ending | undefined;
    const attempt = async (): Promise<Trip> => {
      if (ending) return { request, ...stopped(ending), sentAt: now(), endedAt: now() };
      if (!this.#marksSurvive) this.#underWay = proxied;
      const onEvent: SendOptions['onEvent'] = (event) => {
        // A stream that the proxy serves by itself must not hold up the next request.
        release();
        proxied.saw(event);
        options.onEvent?.(event);
      };
      const marked = { ...request, headers: [...request.headers, [MARK, mark] satisfies Header] };
      call = connection.send(marked, { ...options, onEvent });
      return call.done;
    };
    const cross = async (): Promise<Trip> => {
      if (turn) await turn;
      const start = now();
      // Traefik listens before it has loaded its routes, and answers 404 meanwhile.
      const isWarmingUp = (trip: Trip): boolean =>
        (looksUnready(trip) || trip.response?.status === 404) &&
        proxied.origin.length === 0 &&
        now() - start < Math.min(options.timeoutMs, this.#isHealthChecked ? Number.POSITIVE_INFINITY : WARM_UP_MS);
      let trip = await attempt();
      while (isFirst && isWarmingUp(trip)) trip = await sleep(WARM_UP_STEP_MS).then(attempt);
      release();
      this.#leaving.push(proxied.leave());
      // It holds the whole of a payload, which may be large.
      if (proxied.script) this.#byMark.delete(mark);
      return Object.assign(trip, { origin: proxied.origin });
    };
    return {
      proxied,
      done: cross(),
      stop(end) {
        ending = end;
        call?.stop(end);
      },
    };
  }
}
