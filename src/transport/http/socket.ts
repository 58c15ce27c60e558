import { createRequire } from 'node:module';
import type { Duplex } from 'node:stream';
import type { Client as UndiciClient } from 'undici';
import { headerValue } from '../../protocol/headers.ts';
import type { HttpVersion } from './endpoint.ts';
import { type HttpRequest, isIrregular, MAX_HEADER_BYTES, spelledForHttp2, writeByHand } from './request.ts';

// undici's index takes four times as long to load, and sets the dispatcher of an in-process target's fetch.
const Client: typeof UndiciClient = createRequire(import.meta.url)('undici/lib/dispatcher/client.js');

const OPTIONS: UndiciClient.Options = {
  maxHeaderSize: MAX_HEADER_BYTES,
  // Below the idle timeout of common servers, so that they seldom close a socket as we reuse it.
  keepAliveTimeout: 1_500,
  // Each caller keeps its own time.
  headersTimeout: 0,
  bodyTimeout: 0,
  pingInterval: 0,
};

/** The interim replies at the start of a text, of which the last may be unfinished. */
const INTERIM = /HTTP\/1\.\d 1\d\d[\s\S]*?(?:\r\n\r\n|$)/gy;

export interface ReplyHandler {
  onHead(status: number, rawHeaders: string[], resume: () => void): void;
  /** Returns false to pause the reply until `resume` is called. */
  onData(chunk: Buffer): boolean;
  onEnd(error?: Error | null): void;
}

/** An open socket, which carries one request at a time. */
export class HttpSocket {
  requests = 0;
  /** Some of the reply to the last request has come. */
  heard = false;
  /** The first error on the socket. */
  broken?: Error;
  #client?: UndiciClient;
  /** What has come of the last reply, until its final status and headers are whole. */
  #head?: string;

  constructor(
    readonly stream: Duplex,
    readonly url: URL,
    readonly version: HttpVersion,
  ) {
    stream.on('error', (error) => {
      this.broken ??= error;
    });
    // undici reads the version from here, with or without TLS.
    Object.assign(stream, { alpnProtocol: version });
    if (version === 'http/1.1') stream.pause().on('data', (chunk: Buffer) => this.#watch(chunk));
  }

  /** Whether we write the request ourselves, on a new socket. undici refuses irregular ones, and respells a Host header. */
  static goesByHand(request: HttpRequest): boolean {
    return isIrregular(request) || headerValue(request.headers, 'host') !== undefined;
  }

  /** Whether the last reply began as one of HTTP/1 does, however it went on. */
  get heardHttp1(): boolean {
    return this.#head?.startsWith('HTTP/') ?? true;
  }

  send(request: Required<HttpRequest>, handler: ReplyHandler): void {
    this.requests += 1;
    this.heard = false;
    this.#head = '';
    const onHead: ReplyHandler['onHead'] = (status, rawHeaders, resume) => {
      this.heard = true;
      this.#head = undefined;
      handler.onHead(status, rawHeaders, resume);
    };
    if (this.version === 'http/1.1' && HttpSocket.goesByHand(request))
      this.#sendByHand(request, { ...handler, onHead });
    else this.#dispatch(request, { ...handler, onHead });
  }

  destroy(): void {
    void this.#client?.destroy();
    this.stream.destroy();
  }

  #dispatch({ method, path, headers, body }: Required<HttpRequest>, handler: ReplyHandler): void {
    const { stream, url } = this;
    const http2 = this.version === 'h2';
    this.#client ??= new Client(url.origin, {
      ...OPTIONS,
      connect: (_, done) =>
        queueMicrotask(() => (stream.destroyed ? done(new Error('closed'), null) : done(null, stream as never))),
    });
    const fields = (http2 ? spelledForHttp2(headers) : headers).flat();
    // With a fixed servername, undici keeps the socket whatever the Host header says.
    const options = { method, path, headers: fields, body, reset: false, servername: url.hostname };
    this.#client.dispatch(options, {
      onConnect() {},
      onHeaders(status, raw, resume) {
        // Over HTTP/2, undici has encoded each byte as UTF-8.
        const texts = raw.map((bytes) => bytes.toString(http2 ? 'utf8' : 'latin1').replace(/(?<![ \t])[ \t]+$/, ''));
        if (status < 100 || status === 101 || status >= 200) handler.onHead(status, texts, resume);
        return true;
      },
      onData: handler.onData,
      // undici takes a reset for the end of a body that has no length.
      onComplete: () => handler.onEnd(stream.errored),
      onError: handler.onEnd,
    });
  }

  #sendByHand(request: HttpRequest, { onHead, onData, onEnd }: ReplyHandler): void {
    const reading = writeByHand(request, this.url.host, this.stream);
    reading.on('error', onEnd).on('upgrade', () => onHead(101, [], () => {}));
    reading.on('response', (reply) => {
      // What follows a whole reply is no part of it. The bytes that came with a fault are handed over first.
      const fail = (error: Error): unknown => {
        reply.removeAllListeners('end');
        return setImmediate(onEnd, error);
      };
      reading.off('error', onEnd).on('error', (error) => reply.complete || fail(error));
      reply.on('error', fail).on('data', (chunk: Buffer) => onData(chunk) || reply.pause());
      // The server may now disagree about where the next request would begin.
      reply.on('end', () => this.stream.destroy() && onEnd());
      onHead(reply.statusCode ?? 0, reply.rawHeaders, () => reply.resume());
    });
  }

  /** Rewrites the status 100 to 102 before undici reads it: undici fails on an unsolicited 100, but skips a 102. */
  #watch(chunk: Buffer): void {
    this.heard = true;
    if (this.#head === undefined) return;
    const before = this.#head.length;
    const text = this.#head + chunk.toString('latin1');
    for (const { 0: reply, index } of text.matchAll(INTERIM)) {
      const lastDigit = index + 'HTTP/1.1 10'.length - before;
      if (reply.startsWith('100', 'HTTP/1.1 '.length) && lastDigit >= 0) chunk.write('2', lastDigit);
    }
    this.#head = text.length > MAX_HEADER_BYTES ? undefined : text;
  }
}
