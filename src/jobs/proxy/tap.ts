import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UsageError } from '../../model/errors.ts';
import type { Limits } from '../../model/limits.ts';
import type { Header } from '../../model/wire.ts';
import { now, type StreamEvent, type Trip } from '../../model/wire.ts';
import { headersFrom, headerValues } from '../../protocol/headers.ts';
import { isLoopbackUrl } from '../../protocol/loopback.ts';
import type { Outcome } from '../../transport/ending.ts';
import { MAX_HEADER_BYTES } from '../../transport/http/request.ts';
import { ReplyReader } from '../../transport/reply.ts';
import type { Upstream, UpstreamReply } from './upstream.ts';

const HOP_BY_HOP = ['connection', 'keep-alive', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade'];

async function listenOn(server: Server, host: string, port: number): Promise<number> {
  await once(server.listen(port, host), 'listening').catch((error) => {
    const cause = error.code === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
    throw new UsageError(`cannot listen on ${host}:${port}: ${cause}`);
  });
  return (server.address() as AddressInfo).port;
}

/** Whether a tap on this port that forwarded to `url` would send its requests to itself. */
export function leadsTo(url: URL, port: number): boolean {
  return isLoopbackUrl(url.href) && Number(url.port || (url.protocol === 'https:' ? 443 : 80)) === port;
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
  readonly trip: Trip;
  readonly done: Promise<void>;
  open = true;
  readonly #body: Buffer;
  readonly #response: ServerResponse;
  readonly #tap: TapOptions;
  #settle = (): void => {};
  #outgoing?: { destroy(): void };
  #reader?: ReplyReader;

  constructor(request: IncomingMessage, body: Buffer, response: ServerResponse, tap: TapOptions) {
    const { method = '', url: path } = request;
    const sent = { method, path, headers: headersFrom(request.rawHeaders), body: body.toString() };
    this.trip = { request: sent, end: 'interrupted', sentAt: now(), endedAt: now() };
    this.#body = body;
    this.#response = response;
    this.#tap = tap;
    this.done = new Promise((resolve) => {
      this.#settle = resolve;
    });
    response.on('close', () => response.writableEnded || this.end({ end: 'cancelled' }));
  }

  forward(route: Route): void {
    const { method, headers: received } = this.trip.request;
    const headers = endToEnd(route.headers ?? received, 'host', 'content-length', 'expect');
    try {
      this.#outgoing = this.#tap.upstream.send(
        { method, path: route.path, headers, body: this.#body },
        (reply) => this.#relay(reply, route).catch(this.#fail),
        this.#fail,
      );
    } catch {
      // Any server would refuse a header that HTTP forbids in this way.
      this.answer(400);
    }
  }

  /** Replies without the upstream, and without a body. */
  answer(status: number): void {
    this.trip.response = { status, headers: [], body: '' };
    this.#response.writeHead(status, { 'Content-Length': 0 });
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
    if (outcome.end !== 'complete') this.#outgoing?.destroy();
    if (!this.#response.headersSent) this.#response.writeHead(502, { 'Content-Length': 0 }).end();
    else if (outcome.end === 'reset') this.#response.socket?.end();
    else this.#response.end();
    this.#settle();
  }

  readonly #fail = (error: NodeJS.ErrnoException): void => {
    const connected = this.#reader || error.code === 'ECONNRESET' || error.code === 'EPIPE';
    this.end({ end: connected ? 'reset' : 'unreachable', endDetail: error.message || error.code });
  };

  async #relay(reply: UpstreamReply, { onEvent, pace }: Route): Promise<void> {
    const [status, headers] = [reply.statusCode as number, headersFrom(reply.rawHeaders)];
    let unread: Outcome | undefined;
    const onFailure = (outcome: Outcome): void => {
      unread = outcome;
    };
    const reader = new ReplyReader(status, headers, { limits: this.#tap.limits, onEvent, onFailure });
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
    this.#response.end();
    await reader.end();
    this.end(unread ?? { end: 'complete' });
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
  upstream: Upstream;
  limits: Limits;
  /** Gets each request once it is whole, and must forward or answer it. */
  receive(passage: Passage): void;
}

export interface Tap {
  port: number;
  /** Ends what is still passing as `held-open`. */
  close(): void;
}

/** A server that forwards to an upstream, and records each request with its reply. */
export async function openTap(options: TapOptions): Promise<Tap> {
  const { host, port, upstream, limits, receive } = options;
  const passing = new Set<Passage>();
  const settings = { maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false, keepAliveTimeout: 0 };
  // What a strict parser refuses could not be recorded. Bodies are framed anew, so nothing ambiguous passes on.
  const server = createServer({ ...settings, insecureHTTPParser: true }, (incoming, response) => {
    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limits.responseBytes) chunks.push(chunk);
    });
    incoming.on('end', () => {
      if (size > limits.responseBytes) return void response.writeHead(413).end();
      const passage = new Passage(incoming, Buffer.concat(chunks), response, options);
      passing.add(passage);
      void passage.done.then(() => passing.delete(passage));
      receive(passage);
    });
  });
  return {
    port: await listenOn(server, host, port),
    close() {
      for (const passage of passing) passage.end({ end: 'held-open' });
      server.close().closeAllConnections();
      upstream.close?.();
    },
  };
}
