import type { Era, HeaderMap, RecordedTrip } from '../../../model/case.ts';
import { dig, type Json, parseJson } from '../../../model/json.ts';
import type { Header, Trip } from '../../../model/wire.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { has } from '../../../protocol/revisions.ts';
import { readTrip } from '../../../protocol/view.ts';
import { endToEnd } from '../tap.ts';

export interface Conversation {
  era: Era;
  trips: Trip[];
}

function isModern(trip: Trip): boolean {
  const version = headerValue(trip.request.headers, 'mcp-protocol-version') ?? '';
  return has(version, 'stateless') || readTrip(trip).meta[MetaKey.version] !== undefined;
}

/** One conversation for each legacy session, and one for all modern traffic. */
export function conversationsIn(trips: Trip[]): Conversation[] {
  const modern: Conversation = { era: 'modern', trips: trips.filter(isModern) };
  const conversations: Conversation[] = [];
  const bySession = new Map<string | undefined, Conversation>();
  for (const trip of trips.filter((candidate) => !isModern(candidate))) {
    const opens = readTrip(trip).method === 'initialize';
    const session = headerValue(opens ? trip.response?.headers : trip.request.headers, 'mcp-session-id');
    let conversation = opens ? undefined : bySession.get(session);
    if (!conversation) {
      conversation = { era: 'legacy', trips: [] };
      conversations.push(conversation);
      bySession.set(session, conversation);
    }
    conversation.trips.push(trip);
  }
  // A legacy server's refusal of the client's probe is not modern traffic.
  const isOnlyProbes = modern.trips
    .map((trip) => readTrip(trip))
    .every(({ method, result }) => method === 'server/discover' && !result);
  const holdsMessages = (conversation: Conversation): boolean =>
    conversation.trips.some(({ request }) => request.method === 'POST');
  return [...(isOnlyProbes && conversations.length > 0 ? [] : [modern]), ...conversations].filter(holdsMessages);
}

function headerMapOf(headers: Header[]): HeaderMap {
  const map = new Map<string, string[]>();
  // The body is stored decoded, and the date would only make two recordings differ.
  for (const [name, value] of endToEnd(headers, 'content-length', 'content-encoding', 'date'))
    map.set(name, [...(map.get(name) ?? []), Buffer.from(value, 'latin1').toString()]);
  return Object.fromEntries(
    [...map].map(([name, values]) => [name, values.length > 1 ? values : (values[0] as string)]),
  );
}

/** A message as data, unless reading it would lose something, such as the digits of a long number. */
function messageOf(text: string): Json {
  const message = parseJson(text);
  return message && dig(message, 'jsonrpc') === '2.0' && !/[:,[]\s*-?(\d{16}|[\d.]+e)/i.test(text) ? message : text;
}

/** A trip in the recorded format, with times counted from `start`. */
export function stepOf({ request, response, end, sentAt, endedAt }: Trip, start: number): RecordedTrip {
  const since = (time: number): number => Math.round((time - start) * 10) / 10;
  return {
    httpMethod: request.method === 'POST' ? undefined : request.method,
    headers: headerMapOf(request.headers),
    request: request.method === 'POST' || request.body ? messageOf(request.body) : undefined,
    responseStatus: response?.status,
    responseHeaders: response && headerMapOf(response.headers),
    responseBody: response?.body ? messageOf(response.body) : undefined,
    responseEvents: response?.events?.map((event) => ({ ...event, at: since(event.at), data: messageOf(event.data) })),
    end: end === 'complete' ? undefined : end,
    sentAt: since(sentAt),
    endedAt: since(endedAt),
  };
}
