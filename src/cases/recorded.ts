import type { HeaderMap, RecordedCase, RecordedStep, RecordedTrip } from '../model/case.ts';
import { groupBy } from '../model/collections.ts';
import type { JsonObject } from '../model/json.ts';
import { dig, entriesOf, isObject, type Json, jsonText, nestsDeeperThan, parseJson } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import type { Exchange } from '../model/recording.ts';
import type { Header, StreamEvent, Trip } from '../model/wire.ts';
import { headerValue, mediaType } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';
import { readTrip, viewOf } from '../protocol/view.ts';
import { FIRST_IDENTITY } from './callers.ts';
import { substituted } from './variables.ts';

/** A header value in a file is text; on the wire it is that text's UTF-8 bytes. */
export function headersOf(map: HeaderMap = {}): Header[] {
  return Object.entries(map).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): Header => [name, Buffer.from(String(value)).toString('latin1')]),
  );
}

function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : (jsonText(value ?? undefined) ?? '');
}

/** Whether an entry of `responseEvents` is an SSE event around a message. */
export const isEnvelope = (entry: Json): entry is JsonObject =>
  isObject(entry) && 'data' in entry && !('jsonrpc' in entry);

function eventOf(entry: Json, at: number): StreamEvent {
  return isEnvelope(entry) ? ({ at, ...entry, data: textOf(entry.data) } as StreamEvent) : { at, data: textOf(entry) };
}

function tripOf(step: RecordedTrip, stdio: boolean, position: number): Trip {
  const { sentAt = position, endedAt = sentAt, responseStatus: status, responseBody, end = 'complete' } = step;
  const lines = step.responseEvents ?? (responseBody === undefined || responseBody === null ? [] : [responseBody]);
  const headers = headersOf(step.responseHeaders);
  const streamed =
    stdio || step.responseEvents !== undefined || (mediaType(headers) === 'text/event-stream' && lines.length === 0);
  const response = {
    status,
    headers,
    body: streamed ? '' : textOf(responseBody),
    events: streamed ? lines.map((line) => eventOf(line, endedAt)) : undefined,
  };
  return {
    request: {
      method: step.httpMethod ?? 'POST',
      path: step.path,
      headers: headersOf(step.headers),
      body: textOf(step.request),
    },
    response: stdio || status !== undefined ? response : undefined,
    end,
    sentAt,
    endedAt,
  };
}

/** The exchanges that a recorded transcript states, numbered from `firstId`. */
export function exchangesOf(
  { name, era, revision, transport = 'http', steps, recordedValues = {} }: RecordedCase,
  firstId: number,
): Exchange[] {
  let latest: { session: number; agreed?: Json } = { session: 0 };
  const sessions = new Map<string | undefined, typeof latest>();
  return steps.map((step, index) => {
    const trip = tripOf(substituted(step, recordedValues), transport === 'stdio', index);
    const { method, result } = readTrip(trip);
    const opens = method === 'initialize';
    const sessionId = headerValue(opens ? trip.response?.headers : trip.request.headers, 'mcp-session-id');
    if (opens) latest = { session: latest.session + 1, agreed: result?.protocolVersion };
    if (opens && sessionId) sessions.set(sessionId, latest);
    const { session, agreed } = sessions.get(sessionId) ?? latest;
    const stated = revision ?? agreed ?? headerValue(trip.request.headers, 'mcp-protocol-version');
    return {
      ...trip,
      id: firstId + index,
      case: name,
      label: step.label,
      identity: step.identity === FIRST_IDENTITY ? undefined : step.identity,
      transport,
      era,
      connection: 0,
      ...(era === 'legacy' && { session, revision: typeof stated === 'string' ? stated : undefined }),
      origin: step.origin && [step.origin].flat().map((seen) => tripOf(seen, false, index)),
    };
  });
}

export const viewsOf = (recorded: RecordedCase): View[] => exchangesOf(recorded, 0).map((exchange) => viewOf(exchange));

/** The step with these members of its request, or of each message that came back, changed. */
export function mapMessages(
  step: RecordedStep,
  members: string[],
  change: (value: Json) => Json,
  side: 'request' | 'response',
): RecordedStep {
  const changed = <T extends Json | undefined>(message: T): T => {
    if (!isObject(message)) return message;
    if (isEnvelope(message))
      return { ...(message as JsonObject), data: changed((message as JsonObject).data) } as Json as T;
    return Object.fromEntries(
      entriesOf(message).map(([key, value]) => [key, members.includes(key) ? change(value) : value]),
    ) as T;
  };
  if (side === 'request') return { ...step, request: changed(step.request) };
  return { ...step, responseBody: changed(step.responseBody), responseEvents: step.responseEvents?.map(changed) };
}

/** Headers that say nothing about MCP, and would only make two recordings differ. */
const INCIDENTAL =
  /^(host|connection|keep-alive|te|transfer-encoding|content-(length|encoding)|user-agent|accept-(language|encoding)|sec-.*|trace(parent|state)|baggage|x-request-id)$/i;
const TELLING = /^(content-type|mcp-.*|www-authenticate|retry-after|allow|location|cache-control|x-accel-buffering)$/i;

function headerMapOf(headers: Header[]): HeaderMap {
  const entries = [...groupBy(headers, ([name]) => name)].map(([name, lines]) => {
    const values = lines.map(([, value]) => Buffer.from(value, 'latin1').toString());
    return [name, values.length > 1 ? values : values[0]];
  });
  return Object.fromEntries(entries);
}

/** A message as data, and anything else as text. */
function messageOf(text: string): Json {
  const message = parseJson(text);
  // A number too large for JSON, and nesting that a file may not have, survive only as text.
  const isPlain = dig(message, 'jsonrpc') === '2.0' && !/[:,[]\s*-?[\d.]+e\+?\d{3}/i.test(text);
  return isPlain && !nestsDeeperThan(message, DEFAULT_LIMITS.nesting - 10) ? (message as Json) : text;
}

/** What came back for a trip, in the recorded format. */
export function responseOf({ response, end }: Trip): RecordedTrip {
  const entryOf = ({ at: _, event, data, ...rest }: StreamEvent): Json => {
    const envelope = { ...rest, event: event === 'message' ? undefined : event };
    return Object.values(envelope).some((value) => value !== undefined)
      ? { ...envelope, data: messageOf(data) }
      : messageOf(data);
  };
  return {
    responseStatus: response?.status,
    responseHeaders: response?.status
      ? headerMapOf(response.headers.filter(([name]) => TELLING.test(name)))
      : undefined,
    responseBody: response?.body ? messageOf(response.body) : undefined,
    responseEvents: response?.events?.map(entryOf),
    end: end === 'complete' ? undefined : end,
  };
}

/** A trip in the recorded format, without the times and headers that differ from one recording to the next. */
export function stepOf(trip: Trip): RecordedTrip {
  const { method, headers, body } = trip.request;
  return {
    httpMethod: method === 'POST' ? undefined : method,
    headers: headers.length > 0 ? headerMapOf(headers.filter(([name]) => !INCIDENTAL.test(name))) : undefined,
    request: method === 'POST' || body ? messageOf(body) : undefined,
    ...responseOf(trip),
  };
}
