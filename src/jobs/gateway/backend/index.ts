import { UsageError } from '../../../model/errors.ts';
import type { Limits } from '../../../model/limits.ts';
import type { Exchange } from '../../../model/recording.ts';
import { type Arrival, type Listening, listenAndRecord } from '../../../transport/listener.ts';
import { BACKEND_NAMES, type BackendName } from '../catalogue.ts';
import type { GatewayConfig } from '../config.ts';
import { TRAFFIC_CASE } from '../names.ts';
import { BackendHttp } from './http.ts';
import { RecordedReply } from './reply.ts';
import { Script } from './script.ts';

const MAX_REQUESTS = 20_000;
const MAX_REQUEST_BYTES = 16 * 2 ** 20;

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
  readonly #servers: [Listening, BackendHttp][] = [];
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
        throw new UsageError(`the backend ${script.name} ${error.message}`);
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
      await server.close();
    }
  }

  async #listen(http: BackendHttp, host: string, port: number): Promise<void> {
    const options = { host, port, maxBytes: MAX_REQUEST_BYTES };
    const server = await listenAndRecord(options, (arrival) => this.#receive(http, arrival));
    this.#servers.push([server, http]);
    this.all.push({ name: http.script.name, url: `${server.origin}/mcp`, script: http.script });
  }

  async #receive(http: BackendHttp, { trip, body, response, connection }: Arrival): Promise<void> {
    const link = http.script.name;
    const exchange: Exchange = {
      id: 0,
      case: TRAFFIC_CASE,
      link,
      transport: 'http',
      era: 'legacy',
      connection,
      ...trip,
    };
    const reply = new RecordedReply(response, exchange);
    const serving = body ? http.serve(exchange, reply) : reply.end(413);
    // By now a payload has been abridged.
    this.#record(exchange);
    await serving;
  }

  #record(exchange: Exchange): void {
    if (!this.limits) return;
    const { runBytes } = this.limits;
    this.#bytes += exchange.request.body.length;
    if (this.#exchanges.length < MAX_REQUESTS && this.#bytes <= runBytes) this.#exchanges.push(exchange);
    else this.overflow = `the gateway sent its backends more than ${MAX_REQUESTS} requests or ${runBytes} bytes`;
  }
}
