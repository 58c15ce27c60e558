import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Limits } from '../../model/limits.ts';
import type { Header } from '../../model/wire.ts';
import { now, type StreamEvent, type Trip } from '../../model/wire.ts';
import { headerValues } from '../../protocol/headers.ts';
import { isLoopbackUrl } from '../../protocol/loopback.ts';
import type { Outcome } from '../../transport/ending.ts';
import { HttpClient, type HttpReply } from '../../transport/http/client.ts';
import type { Endpoint } from '../../transport/http/endpoint.ts';
import { addressOf } from '../../transport/http/forward-proxy.ts';
import { isMalformed, MAX_HEADER_BYTES } from '../../transport/http/request.ts';
import { type Listening, listenAndRecord } from '../../transport/listener.ts';
import { ReplyReader } from '../../transport/reply.ts';

const HOP_BY_HOP = ['connection', 'keep-alive', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade'];

/** Whether a tap on this port that forwarded to `url` would send its requests to itself. */
export function leadsTo(url: URL, port: number): boolean {
  return isLoopbackUrl(url.href) && addressOf(url).port === port;
}

export function endToEnd(headers: Header[], ...others: string[]): Header[] {
  const named = headerValues(headers, 'connection').flatMap((value) => value.toLowerCase().split(/[ ,]+/));
  const dropped = [...HOP_BY_HOP, ...named, ...others];
  return headers.filter(([name]) => !dropped.includes(name.toLowerCase()));
}

export interface Route {
  /** Path and query on the upstream. */
  path: string;
  /** In place of those that came. */
  headers?: Header[];
  onEvent?: (event: StreamEvent) => void;
  /** Awaited before each block of a stream. */
  pace?: () => Promise<unknown>;
}

/**
 * One request on its way through the tap. Its trip ends as `cancelled` when the caller leaves,
 * and as `reset` or `unreachable` when the upstream fails.
 */
export class Passage {
  readonly done: Promise<void>;
  open = true;
  readonly #body: Buffer;
  readonly #response: ServerResponse;
  readonly #client: HttpClient;
  readonly #limits: Limits;
  #settle = (): void => {};
  #reply?: HttpReply;
  #reader?: ReplyReader;

  constructor(
    readonly trip: Trip,
    body: Buffer,
    response: ServerResponse,
    client: HttpClient,
    limits: Limits,
  ) {
    this.#body = body;
    this.#response = response;
    this.#client = client;
    this.#limits = limits;
    this.done = new Promise((resolve) => {
      this.#settle = resolve;
    });
    response.on('close', () => response.writableEnded || this.end({ end: 'cancelled' }));
  }

  forward(route: Route): void {
    const { method, headers: received } = this.trip.request;
    const headers = endToEnd(route.headers ?? received, 'host', 'content-length', 'expect');
    const request = { method, path: route.path, headers, body: this.#body };
    // Any server would refuse what HTTP forbids in this way.
    if (isMalformed(request)) this.answer(400);
    else
      this.#relay(this.#client.send(request), route).catch((error) =>
        this.end({ end: 'reset', endDetail: error.message }),
      );
  }

  /** Replies without the upstream, and without a body. */
  answer(status: number): void {
    this.trip.response = { status, headers: [], body: '' };
    this.#response.writeHead(status, { 'Content-Length': 0 });
    this.end({ end: 'complete' });
  }

  /** Replies without the upstream. `write` also records the reply. */
  async answerWith(write: (response: ServerResponse, trip: Trip) => Promise<void>): Promise<void> {
    await write(this.#response, this.trip);
    this.end({ end: 'complete' });
  }

  /** Writes an SSE comment. Some proxies notice that their client has left only when they write to it. */
  nudge(): void {
    if (this.open && this.trip.response?.events) this.#response.write(':\n');
  }

  end(outcome: Outcome): void {
    if (!this.open) return;
    this.open = false;
    Object.assign(this.trip, outcome, { endedAt: now() });
    this.#reader?.stop();
    this.#reply?.end(outcome);
    if (!this.#response.headersSent) this.#response.writeHead(502, { 'Content-Length': 0 }).end();
    else if (outcome.end === 'reset') this.#response.socket?.end();
    else this.#response.end();
    this.#settle();
  }

  async #relay(reply: HttpReply, { onEvent, pace }: Route): Promise<void> {
    this.#reply = reply;
    const head = await reply.head;
    if (!head || !this.open) return this.#fail(reply.outcome);
    const { status, headers } = head;
    let unread: Outcome | undefined;
    const onFailure = (outcome: Outcome): void => {
      unread = outcome;
    };
    const reader = new ReplyReader(status, headers, { limits: this.#limits, onEvent, onFailure });
    this.#reader = reader;
    this.trip.response = reader.response;
    this.#response.writeHead(status, endToEnd(headers).flat());
    if (reader.response.events) this.#response.flushHeaders();
    const paced = reader.response.events && pace;
    for await (const chunk of reply) {
      for (const piece of paced ? blocksOf(chunk) : [chunk]) {
        if (paced) await paced();
        if (!this.open) return;
        reader.push(piece);
        if (!this.#response.write(piece)) await Promise.race([once(this.#response, 'drain'), this.done]);
      }
    }
    if (reply.outcome?.end !== 'complete') return this.#fail(reply.outcome);
    this.#response.end();
    await reader.end();
    this.end(unread ?? { end: 'complete' });
  }

  #fail(outcome?: Outcome): void {
    const connected = this.#reader || outcome?.end === 'reset';
    this.end({ end: connected ? 'reset' : 'unreachable', endDetail: outcome?.endDetail });
  }
}

function blocksOf(chunk: Buffer): Buffer[] {
  return chunk
    .toString('latin1')
    .split(/(?<=\n\n|\r\n\r\n|\r\r)/)
    .map((block) => Buffer.from(block, 'latin1'));
}

export interface TapOptions {
  host: string;
  port: number;
  upstream: Endpoint;
  limits: Limits;
  /** Gets each request once it is whole, and must forward or answer it. */
  receive(passage: Passage): void;
}

/** A server that forwards to an upstream, and records each request with its reply. Closing ends open ones as `held-open`. */
export async function openTap({ host, port, upstream, limits, receive }: TapOptions): Promise<Listening> {
  const client = new HttpClient(upstream);
  const passing = new Set<Passage>();
  // What a strict parser refuses could not be recorded. Bodies are framed anew, so nothing ambiguous passes on.
  const lenient = { maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false, insecureHTTPParser: true };
  const options = { host, port, maxBytes: limits.responseBytes, ...lenient };
  const listening = await listenAndRecord(options, ({ trip, body, response }) => {
    if (!body) return void response.writeHead(413).end();
    const passage = new Passage(trip, body, response, client, limits);
    passing.add(passage);
    void passage.done.then(() => passing.delete(passage));
    receive(passage);
  });
  return {
    ...listening,
    close() {
      for (const passage of passing) passage.end({ end: 'held-open' });
      client.close();
      return listening.close();
    },
  };
}
