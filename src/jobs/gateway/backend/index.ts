import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf, UsageError } from '../../../model/errors.ts';
import type { Limits } from '../../../model/limits.ts';
import type { Exchange } from '../../../model/recording.ts';
import { now } from '../../../model/wire.ts';
import { headersFrom } from '../../../protocol/headers.ts';
import { BACKEND_NAMES, type BackendName } from '../catalogue.ts';
import type { GatewayConfig } from '../config.ts';
import { TRAFFIC_CASE } from '../names.ts';
import { BackendHttp } from './http.ts';
import { RecordedReply } from './reply.ts';
import { Script } from './script.ts';

const MAX_REQUESTS = 20_000;
const MAX_REQUEST_BYTES = 4 * 2 ** 20;

export interface Backend {
  name: BackendName;
  url: string;
  script: Script;
}

/** The scripted backends, and all that the gateway has sent them. */
export class Backends {
  readonly all: Backend[] = [];
  /** Why the recording is not complete. */
  overflow?: string;
  readonly #exchanges: Exchange[] = [];
  readonly #servers: [Server, BackendHttp][] = [];
  readonly #connections = new WeakMap<Socket, number>();
  #accepted = 0;
  #bytes = 0;

  /** Without `limits`, they serve for any length of time and record nothing. */
  static async open(config: GatewayConfig, limits?: Limits): Promise<Backends> {
    const { backendPorts = [], backendHost = '127.0.0.1', legacyBackend = false } = config;
    const backends = new Backends(limits);
    for (const [index, port] of backendPorts.entries()) {
      const last = index === backendPorts.length - 1;
      const script = new Script(BACKEND_NAMES[index] as BackendName);
      const http = new BackendHttp(script, { legacyOnly: last && legacyBackend, streams: last });
      await backends.#listen(http, backendHost, port).catch(async (error) => {
        await backends.close();
        const cause = error.code === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
        throw new UsageError(`cannot host the backend ${script.name} on ${backendHost}:${port}: ${cause}`);
      });
    }
    return backends;
  }

  private constructor(readonly limits?: Limits) {}

  get reached(): boolean {
    return this.#exchanges.length > 0;
  }

  /** The exchanges so far, numbered from `firstId`. Those still open were interrupted. */
  recorded(firstId: number): Exchange[] {
    return structuredClone(this.#exchanges).map((exchange, index) => ({ ...exchange, id: firstId + index }));
  }

  async close(): Promise<void> {
    for (const [server, http] of this.#servers.splice(0)) {
      http.close();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    }
  }

  async #listen(http: BackendHttp, host: string, port: number): Promise<void> {
    const server = createServer((request, response) => {
      this.#receive(http, request, response).catch(() => response.destroy());
    });
    // A connection that we closed as idle just when the gateway used it would look like the gateway's fault.
    server.keepAliveTimeout = 0;
    server.on('connection', (socket) => this.#connections.set(socket, this.#accepted++));
    await once(server.listen(port, host), 'listening');
    this.#servers.push([server, http]);
    const url = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/mcp`;
    this.all.push({ name: http.script.name, url, script: http.script });
  }

  async #receive(http: BackendHttp, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url: path, rawHeaders, socket } = request;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of request) {
      size += chunk.length;
      if (size <= MAX_REQUEST_BYTES) chunks.push(chunk);
    }
    const headers = headersFrom(rawHeaders);
    const exchange: Exchange = {
      id: 0,
      case: TRAFFIC_CASE,
      link: http.script.name,
      transport: 'http',
      era: 'legacy',
      connection: this.#connections.get(socket) ?? 0,
      request: { method, path, headers, body: Buffer.concat(chunks).toString() },
      end: 'interrupted',
      sentAt: now(),
      endedAt: now(),
    };
    this.#record(exchange);
    const reply = new RecordedReply(response, exchange);
    if (size > MAX_REQUEST_BYTES) reply.end(413);
    else await http.serve(exchange, reply);
  }

  #record(exchange: Exchange): void {
    if (!this.limits) return;
    const { runBytes } = this.limits;
    this.#bytes += exchange.request.body.length;
    if (this.#exchanges.length < MAX_REQUESTS && this.#bytes <= runBytes) this.#exchanges.push(exchange);
    else this.overflow = `the gateway sent its backends more than ${MAX_REQUESTS} requests or ${runBytes} bytes`;
  }
}
