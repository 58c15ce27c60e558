import type { ServerResponse } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import type { Exchange } from '../../../model/recording.ts';
import { now, type StreamEvent, type WireResponse } from '../../../model/wire.ts';
import { headerValue, mediaType } from '../../../protocol/headers.ts';
import { type Arrival, listenAndRecord } from '../../../transport/listener.ts';
import { readSse } from '../../../transport/sse.ts';
import type { Cue } from './script.ts';

/** Requests that a client may send beyond twice those that it needs. */
const SPARE_REQUESTS = 100;
const REQUEST_BYTES = 2 ** 20;
/** Long enough for a piece to leave in a packet of its own. */
const CHUNK_PAUSE_MS = 2;

export type Played = Omit<Exchange, 'id' | 'case'>;

export interface ScriptedServer {
  url: string;
  /** When the latest request was answered. */
  heardAt(): number | undefined;
  /** Resolves when the client passes a limit. Completes "the probe …". */
  overrun: Promise<string>;
  close(): Promise<void>;
}

function sseBlock({ data, event, id, retry }: StreamEvent): string {
  const fields = Object.entries({ event, id, retry }).filter(([, value]) => value !== undefined);
  const lines = [...fields, ...data.split('\n').map((line) => ['data', line])];
  return `${lines.map(([name, value]) => `${name}: ${value}\n`).join('')}\n`;
}

/** The reply as it is recorded. `body` holds the raw text, of a stream too. */
function onTheWire({ status, headers, body, events }: WireResponse): WireResponse {
  const type = events ? 'text/event-stream' : 'application/json';
  const typed = headerValue(headers, 'content-type') !== undefined || (!events && body === '');
  const sent: WireResponse = {
    status,
    headers: typed ? headers : [...headers, ['Content-Type', type]],
    body: events?.map(sseBlock).join('') ?? body,
  };
  if (mediaType(sent.headers) !== 'text/event-stream') return sent;
  const read: StreamEvent[] = [];
  readSse((event) => read.push(event))(sent.body);
  return { ...sent, events: read };
}

async function send(played: Played, { chunkBytes }: Cue, outgoing: ServerResponse): Promise<void> {
  const { response, end } = played;
  if (!response) return void outgoing.destroy();
  const bytes = Buffer.from(response.body);
  outgoing.writeHead(response.status ?? 200, response.headers.flat());
  let offset = 0;
  for (; chunkBytes && offset + chunkBytes < bytes.length && !outgoing.destroyed; offset += chunkBytes) {
    outgoing.write(bytes.subarray(offset, offset + chunkBytes));
    // Stamped before the client can have the response, so that no wait of the client's seems shorter than it was.
    played.endedAt = now();
    await pause(CHUNK_PAUSE_MS);
  }
  if (end === 'reset') outgoing.write(bytes.subarray(offset), () => outgoing.destroy());
  else if (end === 'held-open') outgoing.write(bytes.subarray(offset));
  else outgoing.end(bytes.subarray(offset));
}

/** Records a request, and answers it as the cue says. */
export async function perform(cue: Cue, arrival: Arrival, exchanges: Played[]): Promise<void> {
  const { request, sentAt } = arrival.trip;
  const { era, revision, label, link, response, end } = cue;
  const played: Played = {
    ...{ era, revision, label, link, request, sentAt, endedAt: sentAt },
    transport: 'http',
    connection: arrival.connection,
    response: response && onTheWire(response),
    end: !response || end === 'reset' ? 'reset' : end === 'held-open' ? end : 'complete',
  };
  exchanges.push(played);
  await send(played, cue, arrival.response);
}

export interface Serving {
  endpoint: string;
  /** How many requests a client needs, and how large they may be. It is allowed some more. */
  requests: number;
  bytes: number;
  answer(arrival: Arrival, origin: string): Promise<void>;
}

/** Listens on a loopback port of its own. */
export async function openServer({ endpoint, requests, bytes, answer }: Serving): Promise<ScriptedServer> {
  const allowed = SPARE_REQUESTS + 2 * requests;
  const largest = REQUEST_BYTES + 2 * bytes;
  let [received, heardAt]: [number, number?] = [0];
  let exceed: (reason: string) => void = () => {};
  const overrun = new Promise<string>((resolve) => {
    exceed = resolve;
  });

  const { origin, close } = await listenAndRecord({ maxBytes: largest }, async (arrival) => {
    if (!arrival.body) return exceed(`sent a request of more than ${largest} bytes`);
    if (++received > allowed) return exceed(`sent more than ${allowed} requests`);
    await answer(arrival, origin);
    heardAt = now();
  });
  return { url: origin + endpoint, overrun, heardAt: () => heardAt, close };
}
