import type { ServerResponse } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import type { Era } from '../model/case.ts';
import { type Json, jsonText } from '../model/json.ts';
import { type Header, now, type StreamEvent, type Trip } from '../model/wire.ts';
import { mediaType } from '../protocol/headers.ts';
import { readSse } from '../transport/sse.ts';
import { abridge } from './abridge.ts';
import { type Framing, textResult } from './entry.ts';
import type { Payload } from './index.ts';

/** Long enough for a write to leave in a packet of its own. */
const PAUSE_MS = 3;

/** The text of the response that carries a payload, or that acknowledges one which came as arguments. */
export function responseText({ part, json }: Pick<Payload, 'part' | 'json'>, id: Json | undefined, era: Era): string {
  const hints = part === 'tools' ? '"ttlMs":0,"cacheScope":"private",' : '';
  const opening = era === 'modern' ? `{"resultType":"complete",${hints}` : '{';
  const members =
    part === 'tools' ? `"tools":${json()}}` : (part === 'result' ? json() : textResult('"Received."')).slice(1);
  return `{"jsonrpc":"2.0","id":${jsonText(id ?? null)},"result":${opening}${members}}`;
}

/** Sends a response in a framing, and records it in `trip`, abridged. */
export async function writeReply(
  outgoing: ServerResponse,
  trip: Trip,
  framing: Framing,
  message: string,
): Promise<void> {
  const { status = 200, contentType, reset } = framing;
  const headers: Header[] = contentType ? [['Content-Type', contentType]] : [];
  const text = framing.spell(abridge(message));
  const events: StreamEvent[] = [];
  if (mediaType(headers) === 'text/event-stream') readSse((event) => events.push(event))(text);
  // A stream that holds no event is kept as the text that it was.
  trip.response = events.length > 0 ? { status, headers, body: '', events } : { status, headers, body: text };

  const bytes = Buffer.from(framing.spell(message));
  const cuts = framing.cuts?.(bytes) ?? [];
  const isWhole = cuts.length === 0 && !reset && events.length === 0;
  outgoing.writeHead(status, [...headers.flat(), ...(isWhole ? ['Content-Length', String(bytes.length)] : [])]);
  let from = 0;
  for (const cut of cuts) {
    outgoing.write(bytes.subarray(from, cut));
    from = cut;
    await pause(PAUSE_MS);
  }
  Object.assign(trip, { end: reset ? 'reset' : 'complete', endedAt: now() });
  if (reset) outgoing.write(bytes.subarray(from), () => outgoing.destroy());
  else outgoing.end(bytes.subarray(from));
}
