import type { HeaderMap, RecordedCase, RecordedTrip } from '../model/case.ts';
import { isObject, type Json, jsonText } from '../model/json.ts';
import type { Exchange } from '../model/recording.ts';
import type { Header, StreamEvent, Trip } from '../model/wire.ts';
import { headerValue, mediaType } from '../protocol/headers.ts';
import { readTrip } from '../protocol/view.ts';

/** A header value in a file is text; on the wire it is that text's UTF-8 bytes. */
export function headersOf(map: HeaderMap = {}): Header[] {
  return Object.entries(map).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): Header => [name, Buffer.from(String(value)).toString('latin1')]),
  );
}

function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : (jsonText(value ?? undefined) ?? '');
}

function eventOf(entry: Json, at: number): StreamEvent {
  const isEnvelope = isObject(entry) && 'data' in entry && !('jsonrpc' in entry);
  return isEnvelope ? ({ at, ...entry, data: textOf(entry.data) } as StreamEvent) : { at, data: textOf(entry) };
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
  { name, era, revision, transport = 'http', steps }: RecordedCase,
  firstId: number,
): Exchange[] {
  let [session, agreed]: [number, Json | undefined] = [0, undefined];
  return steps.map((step, index) => {
    const trip = tripOf(step, transport === 'stdio', index);
    const { method, result } = readTrip(trip);
    if (method === 'initialize') [session, agreed] = [session + 1, result?.protocolVersion];
    const stated = revision ?? agreed ?? headerValue(trip.request.headers, 'mcp-protocol-version');
    return {
      ...trip,
      id: firstId + index,
      case: name,
      label: step.label,
      identity: step.identity,
      transport,
      era,
      connection: 0,
      ...(era === 'legacy' && { session, revision: typeof stated === 'string' ? stated : undefined }),
      origin: step.origin && [step.origin].flat().map((seen) => tripOf(seen, false, index)),
    };
  });
}
