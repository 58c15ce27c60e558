import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as tlsRequest } from 'node:https';
import type { Json } from '../../../model/json.ts';
import { DEFAULT_LIMITS } from '../../../model/limits.ts';
import { readSse } from '../../../transport/sse.ts';
import { BackendFailure } from '../errors.ts';
import type { Backend, BackendReply, BackendRequest } from '../parts.ts';

/** Sends one request to the admitted endpoint. No redirect is followed. */
export async function send({ backend, headers, body, signal }: BackendRequest): Promise<BackendReply> {
  const url = new URL(backend.admission?.endpoint ?? '');
  const request = url.protocol === 'https:' ? tlsRequest : plainRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: body ? 'POST' : 'DELETE', headers, signal }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
  return { status: response.statusCode ?? 0, headers: response.headers, messages: messagesOf(response, backend) };
}

/** Yields each message as it arrives. Leaving early closes the connection. */
async function* messagesOf(response: IncomingMessage, backend: Backend): AsyncGenerator<Json> {
  const type = response.headers['content-type'] ?? '';
  const isStream = /^text\/event-stream/i.test(type);
  const events: string[] = [];
  // A legacy stream may open with an event that has no data.
  const feed = readSse(({ data, event = 'message' }) => data.trim() && event === 'message' && events.push(data));
  let unread = '';
  for await (const text of response.setEncoding('utf8')) {
    unread += text;
    if (unread.length > DEFAULT_LIMITS.responseBytes) throw new BackendFailure(backend, 'sent too large a message');
    if (isStream) feed(text);
    if (events.length > 0) unread = '';
    for (const data of events.splice(0)) yield JSON.parse(data);
  }
  if (/^application\/json/i.test(type) && unread) yield JSON.parse(unread);
}

export function scrub(message: Json, { credential }: Backend): Json {
  return credential ? JSON.parse(JSON.stringify(message).replaceAll(credential.token, '[withheld]')) : message;
}
