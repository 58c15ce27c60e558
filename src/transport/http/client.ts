import { Readable } from 'node:stream';
import type { Header } from '../../model/wire.ts';
import { headersFrom } from '../../protocol/headers.ts';
import type { Outcome } from '../ending.ts';
import { type Endpoint, speaksHttp2 } from './endpoint.ts';
import { type Failure, failureOf, notHttp, ProxyFailure, SWITCHED, unreachable } from './failures.ts';
import { type HttpRequest, isIrregular } from './request.ts';
import { HttpSocket } from './socket.ts';

/** How long we look into why a request failed. */
const PROBE_MS = 2_000;

/** A reply as it arrives, as a stream of the bytes of its body. The stream never fails: `outcome` says how it ended. */
export class HttpReply extends Readable {
  /** Resolves to undefined if the reply ends without a status. */
  readonly head: Promise<{ status: number; headers: Header[] } | undefined>;
  outcome?: Outcome;
  socket?: HttpSocket;
  /** Aborts the dialling of a socket. */
  readonly dialling = new AbortController();
  setHead: (head: Awaited<HttpReply['head']>) => void = () => {};

  constructor() {
    super({ read() {} });
    this.head = new Promise((resolve) => {
      this.setHead = resolve;
    });
  }

  /** Ends the reply, unless it has ended. Any outcome but `complete` closes its socket. */
  end(outcome: Outcome): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.setHead(undefined);
    this.push(null);
    if (outcome.end === 'complete') return;
    if (this.socket) this.socket.destroy();
    else this.dialling.abort();
  }
}

/** Sends requests to one endpoint over sockets of its own: one, or more while requests overlap. */
export class HttpClient {
  readonly #idle: HttpSocket[] = [];

  constructor(readonly endpoint: Endpoint) {}

  /**
   * Sends any bytes as given; a caller that passes on another's request checks `isMalformed` first.
   * A server may close a used socket just as a request is on its way. One that `mayRepeat` is then sent again.
   */
  send(request: HttpRequest, mayRepeat = (): boolean => false): HttpReply {
    const { url, path = url.pathname + url.search } = this.endpoint;
    const reply = new HttpReply();
    void this.#carry({ ...request, path: request.path ?? path }, reply, mayRepeat).then((outcome) =>
      reply.end(outcome),
    );
    return reply;
  }

  /** Closes the idle sockets. */
  close(): void {
    for (const socket of this.#idle.splice(0)) socket.destroy();
  }

  async #carry(
    request: Required<HttpRequest>,
    reply: HttpReply,
    mayRepeat: () => boolean,
    earlier?: Outcome,
  ): Promise<Outcome> {
    const { endpoint } = this;
    const { version = 'http/1.1', url } = endpoint;
    if (reply.outcome) return reply.outcome;
    if (version === 'h2' && isIrregular(request)) return unreachable(new Error('HTTP/2 cannot carry this request'));
    let socket = version === 'http/1.1' && HttpSocket.goesByHand(request) ? undefined : this.#idle.pop();
    while (socket && !(socket.stream.readable && socket.stream.writable)) socket = this.#idle.pop();
    reply.socket = socket;
    try {
      socket ??= new HttpSocket(await endpoint.dial(version, reply.dialling.signal), url, version);
    } catch (error) {
      // Only HTTP/1.1 is offered at first, since a server that is offered both would choose HTTP/2.
      if (version === 'h2' || !(error as Failure).code?.endsWith('NO_APPLICATION_PROTOCOL'))
        return (!(error instanceof ProxyFailure) && earlier) || unreachable(error as Failure);
      endpoint.version = 'h2';
      return this.#carry(request, reply, mayRepeat);
    }
    reply.socket = socket;
    const outcome = reply.outcome ?? (await this.#exchange(request, reply, socket));
    if (outcome.end === 'complete' && !reply.outcome) this.#idle.push(socket);
    else socket.destroy();
    if (reply.outcome || outcome.end === 'complete' || outcome.end === 'limit') return outcome;

    if (!socket.heard && socket.requests > 1 && mayRepeat()) return this.#carry(request, reply, mayRepeat, outcome);
    // A server that has never answered in HTTP/1.1 may know only HTTP/2.
    const mayBeHttp2 = version === 'http/1.1' && endpoint.version !== version && !socket.heardHttp1;
    if (mayBeHttp2 && (await speaksHttp2(endpoint, AbortSignal.timeout(PROBE_MS)))) {
      endpoint.version = 'h2';
      return this.#carry(request, reply, mayRepeat);
    }
    return (
      (outcome.end === 'reset' && endpoint.proxy && (await this.#proxyFault(AbortSignal.timeout(PROBE_MS)))) || outcome
    );
  }

  #exchange(request: Required<HttpRequest>, reply: HttpReply, socket: HttpSocket): Promise<Outcome> {
    let status: number | undefined;
    return new Promise((resolve) =>
      socket.send(request, {
        onHead: (code, rawHeaders, resume) => {
          status = code;
          this.endpoint.version ??= socket.version;
          reply._read = () => reply.outcome || resume();
          if (code < 200) reply.end(code === 101 ? SWITCHED : notHttp(`its status is ${code}`));
          reply.setHead({ status, headers: headersFrom(rawHeaders) });
        },
        onData: (chunk) => !reply.outcome && reply.push(chunk),
        onEnd: (error) => resolve(error ? failureOf(error, socket, status) : { end: 'complete' }),
      }),
    );
  }

  /** A tunnel also breaks when its proxy goes down, which is no fault of the target. */
  #proxyFault(signal: AbortSignal): Promise<Outcome | undefined> {
    return this.endpoint.dial(this.endpoint.version ?? 'http/1.1', signal).then(
      (socket) => void socket.destroy(),
      (error) => (error instanceof ProxyFailure ? unreachable(error) : undefined),
    );
  }
}
