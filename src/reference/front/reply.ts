import type { ServerResponse } from 'node:http';
import type { Json } from '../../model/json.ts';
import { jsonText } from '../../model/json.ts';
import { Refusal } from './errors.ts';
import type { Answer } from './messages.ts';

export interface ReplyOptions {
  /** Awaited before each event of a stream but the first. */
  pace?: () => Promise<void> | void;
  /** Makes the stream open with an event that has this id and no data, as the newest legacy revision recommends. */
  primingId?: string;
}

export function sendJson(response: ServerResponse, status: number, body: Json, headers = {}): void {
  const text = jsonText(body);
  const length = Buffer.byteLength(text);
  response.writeHead(status, { ...headers, 'Content-Type': 'application/json', 'Content-Length': length }).end(text);
}

/** The reply to one HTTP request: plain JSON, unless something is sent ahead of the response. */
export class Reply {
  readonly #response: ServerResponse;
  readonly #options: ReplyOptions;
  /** Settles once every event so far is written, which keeps them in order when a sender does not wait. */
  #written: Promise<void> | undefined;

  constructor(response: ServerResponse, options: ReplyOptions = {}) {
    this.#response = response;
    this.#options = options;
  }

  openStream(): void {
    if (this.#response.headersSent) return;
    this.#response.writeHead(200, {
      'Content-Type': 'text/event-stream',
      'Cache-Control': 'no-cache',
      'X-Accel-Buffering': 'no',
    });
    if (this.#options.primingId) this.#response.write(`id: ${this.#options.primingId}\ndata:\n\n`);
  }

  send(message: Json): Promise<void> {
    this.openStream();
    // A pace hook that fails must not stall the stream or bring the process down.
    const turn = this.#written?.then(this.#options.pace).catch(() => {}) ?? Promise.resolve();
    this.#written = turn.then(() => {
      if (this.#response.writableEnded || this.#response.destroyed) return;
      this.#response.write(`event: message\ndata: ${jsonText(message)}\n\n`);
    });
    return this.#written;
  }

  async finish({ response, error }: { response: Json; error?: Answer['error'] }): Promise<void> {
    if (this.#response.destroyed) return;
    if (!this.#response.headersSent) {
      return sendJson(this.#response, error?.status ?? 200, response, error instanceof Refusal ? error.headers : {});
    }
    await this.send(response);
    this.#response.end();
  }
}
