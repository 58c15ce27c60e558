import type { ServerResponse } from 'node:http';
import type { Json } from '../../../model/json.ts';
import { jsonText } from '../../../model/json.ts';
import type { Header } from '../../../model/wire.ts';
import { now, type Trip } from '../../../model/wire.ts';

/** Writes the reply to one request of the gateway, and keeps it in `trip`. */
export class RecordedReply {
  readonly headers: Header[] = [];
  /** Aborted when the gateway hangs up before the reply has ended. */
  readonly abandoned: AbortSignal;
  /** The stream opens with an event that has this id and no data, as the newest legacy revision recommends. */
  primingId?: string;
  /** Sends something else in place of a successful response. */
  instead?: (usual: Json) => Promise<void>;

  constructor(
    readonly response: ServerResponse,
    readonly trip: Trip,
  ) {
    const hangUp = new AbortController();
    this.abandoned = hangUp.signal;
    response.on('close', () => {
      if (response.writableEnded) return;
      Object.assign(trip, { end: 'cancelled', endedAt: now() });
      hangUp.abort();
    });
  }

  openStream(): void {
    if (this.trip.response || this.abandoned.aborted) return;
    this.#head(200, ['Content-Type', 'text/event-stream'], ['Cache-Control', 'no-cache']).events = [];
    this.response.flushHeaders();
    if (this.primingId) this.#event('', this.primingId);
  }

  send(message: Json): void {
    this.openStream();
    this.#event(jsonText(message));
  }

  /** On a stream, the message is the last event and the status has been sent already. */
  end(status: number, message?: Json): void {
    if (this.abandoned.aborted || this.response.writableEnded) return;
    let body = '';
    if (message === undefined) this.trip.response ?? this.#head(status);
    else if (this.trip.response) this.send(message);
    else {
      body = jsonText(message);
      this.#head(status, ['Content-Type', 'application/json']).body = body;
    }
    Object.assign(this.trip, { end: 'complete', endedAt: now() });
    this.response.end(body);
  }

  #head(status: number, ...own: Header[]): NonNullable<Trip['response']> {
    const headers = [...own, ...this.headers];
    this.response.writeHead(status, headers.flat());
    this.trip.response = { status, headers, body: '' };
    return this.trip.response;
  }

  #event(data: string, id?: string): void {
    if (this.abandoned.aborted || this.response.writableEnded) return;
    this.trip.response?.events?.push({ at: now(), data, id });
    this.response.write(`${id ? `id: ${id}` : 'event: message'}\ndata: ${data}\n\n`);
  }
}
