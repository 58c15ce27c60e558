import { dig, isInteger, isNumber, isObject, type Json, type JsonObject, parseJson } from '../model/json.ts';
import type { Exchange } from '../model/recording.ts';
import type { StreamEvent, Trip, WireRequest } from '../model/wire.ts';
import { MetaKey, MODERN_REVISION } from './constants.ts';
import { headerValue } from './headers.ts';
import { NEWEST_LEGACY } from './revisions.ts';

/** One body, SSE event or stdout line that came back. */
export interface Frame {
  text: string;
  /** Undefined when the text is not JSON. */
  value: Json | undefined;
  at: number;
}

export type Sent = 'request' | 'notification' | 'response' | 'batch' | 'invalid' | 'not-json' | 'no-message';

/** A trip with its JSON read. It holds no judgement. */
export interface Reading {
  sent: Sent;
  /** What was sent, when it was a JSON object. */
  request: JsonObject;
  method?: string;
  id?: Json;
  params: JsonObject;
  meta: JsonObject;
  status?: number;
  frames: Frame[];
  /** Every JSON object that came back, in order, with batches unpacked. */
  messages: JsonObject[];
  /** The response with the request's id, or else the first response. */
  reply?: JsonObject;
  result?: JsonObject;
  error?: JsonObject;
  code?: Json;
}

export interface View extends Reading {
  exchange: Exchange;
  revision: string;
  modern: boolean;
  http: boolean;
  /** The reply is an SSE stream. */
  sse: boolean;
}

export function isResponse(message: Json | undefined): boolean {
  if (!isObject(message)) return false;
  return 'result' in message || 'error' in message || ('id' in message && !('method' in message));
}

export function awaitsAnswer(message: JsonObject): boolean {
  return !isResponse(message) && 'id' in message && !String(message.method).startsWith('notifications/');
}

function frame(text: string, at: number): Frame {
  return { text, value: parseJson(text), at };
}

export function readRequest(request: WireRequest): Json | undefined {
  return parseJson(request.body);
}

export function readEvent(event: StreamEvent): Frame {
  return frame(event.data, event.at);
}

function framesOf({ response, endedAt }: Trip): Frame[] {
  if (!response) return [];
  if (!response.events) return response.body.trim() ? [frame(response.body, endedAt)] : [];
  // SSE events under another name are not addressed to an MCP client, unless they hold a JSON-RPC message anyway.
  return response.events
    .filter(({ data, event }) => data.trim() && (!event || event === 'message' || data.includes('"jsonrpc"')))
    .map(readEvent);
}

export function messagesIn(frames: Frame[]): JsonObject[] {
  const values = frames.map(({ value }) => value);
  return (values.some(Array.isArray) ? (values as unknown[]).flat() : values).filter(isObject);
}

function classify(trip: Trip, body: Json | undefined): Sent {
  if (trip.request.method !== 'POST') return 'no-message';
  if (body === undefined) return 'not-json';
  if (Array.isArray(body)) return 'batch';
  if (!isObject(body) || body.jsonrpc !== '2.0') return 'invalid';
  if (typeof body.method !== 'string') return 'result' in body || 'error' in body ? 'response' : 'invalid';
  if (body.params !== undefined && !isObject(body.params)) return 'invalid';
  if (!('id' in body)) return 'notification';
  return typeof body.id === 'string' || isInteger(body.id) ? 'request' : 'invalid';
}

const objectOrEmpty = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** `continuations` are the trips that resumed its stream. */
export function readTrip(trip: Trip, continuations: Trip[] = []): Reading {
  const body = readRequest(trip.request);
  const request = objectOrEmpty(body);
  const params = objectOrEmpty(request.params);
  const frames = framesOf(trip);
  const messages = messagesIn(frames.concat(...continuations.map(framesOf)));
  const responses = messages.filter(isResponse);
  const reply = responses.find(({ id }) => id === request.id) ?? responses[0];
  const error = isObject(reply?.error) ? reply.error : undefined;
  return {
    sent: classify(trip, body),
    request,
    method: typeof request.method === 'string' ? request.method : undefined,
    id: request.id,
    params,
    meta: objectOrEmpty(params._meta),
    status: trip.response?.status,
    frames,
    messages,
    reply,
    result: isObject(reply?.result) ? reply.result : undefined,
    error,
    code: error?.code,
  };
}

/** `recorded` holds the exchanges of the same recording, by id. */
export function viewOf(exchange: Exchange, recorded: readonly Exchange[] = []): View {
  const modern = exchange.era === 'modern';
  const http = exchange.transport !== 'stdio';
  const continuations = exchange.resumed?.flatMap((id) => recorded[id] ?? []);
  // A spread would copy the reading, at several times the cost.
  return Object.assign(readTrip(exchange, continuations), {
    exchange,
    revision: modern ? MODERN_REVISION : (exchange.revision ?? NEWEST_LEGACY),
    modern,
    http,
    sse: http && exchange.response?.events !== undefined,
  });
}

export function notificationsOf(reading: Reading, method?: string): JsonObject[] {
  return reading.messages.filter(
    (message) => !isResponse(message) && !('id' in message) && (method === undefined || message.method === method),
  );
}

/** Whether the request itself declared a client capability. */
export function declares(reading: Reading, ...path: string[]): boolean {
  return isObject(dig(reading.meta, MetaKey.capabilities, ...path));
}

/** The result, if it is a finished one: not a task and not a request for input. */
export function completeResult({ result }: Reading): JsonObject | undefined {
  return typeof result?.resultType !== 'string' || result.resultType === 'complete' ? result : undefined;
}

/** HTTP's own ways to say that a request came too soon. */
export const saysTooSoon = ({ status, exchange }: View): boolean =>
  status === 429 || (status === 503 && headerValue(exchange.response?.headers, 'retry-after') !== undefined);

/** Whether the request may be served if we wait. This is a guess: a control decides whether a refusal is blamed. */
export function isThrottled(view: View): boolean {
  if (saysTooSoon(view)) return true;
  return /\brate[ -]?limit(ed|\b.*(exceeded|reached))|too many requests/i.test(
    String(view.error?.message).slice(0, 200),
  );
}

/** An error in reply to an era's opening shows that the era is not served, unless it is about something else. */
export function refusesEra(view: View): boolean {
  const { status = 200, error } = view;
  return !isThrottled(view) && ([400, 404, 405].includes(status) || (error !== undefined && status < 400));
}

export const isToolError = (view: View): boolean => completeResult(view)?.isError === true;

/** What came back, in a few words and without the target's own text. */
export function describeReply(view: View): string {
  const { status, error, code, reply, frames, exchange } = view;
  let content = frames.length > 0 ? 'no JSON-RPC response' : 'no body';
  if (error) content = isNumber(code) ? `error ${code}` : 'an error without a numeric code';
  // OAuth's errors look a little like a response.
  else if (reply && ('result' in reply || 'jsonrpc' in reply))
    content = isToolError(view) ? 'a result with isError' : 'a result';
  else if (exchange.end === 'reset') content = view.http ? 'a closed connection' : 'the process exited';
  else if (!view.http) content = 'no response';
  return status === undefined ? content : `HTTP ${status} with ${content}`;
}

export function isOpening({ method, modern, result }: View): boolean {
  return result !== undefined && method === (modern ? 'server/discover' : 'initialize');
}

/** What a port gives that opened before the server behind it, as that of a container or a load balancer does. */
export function looksUnready({ end, response }: Trip): boolean {
  return response ? [502, 503, 504].includes(response.status ?? 0) : end === 'reset';
}
