import type { Json } from '../../../model/json.ts';
import { jsonText, readJson } from '../../../model/json.ts';
import { DEFAULT_LIMITS } from '../../../model/limits.ts';
import { HttpClient, type HttpReply } from '../../../transport/http/client.ts';
import { endpointOf } from '../../../transport/http/endpoint.ts';
import { asSent, isMalformed } from '../../../transport/http/request.ts';
import { readSse } from '../../../transport/sse.ts';
import { BackendFailure } from '../errors.ts';
import type { Backend, BackendReply, BackendRequest } from '../parts.ts';

/** One for each endpoint, so that its sockets are used again. */
const clients = new Map<string, HttpClient>();

/** Sends one request to the admitted endpoint. No redirect is followed. */
export async function send({ backend, headers, body, signal }: BackendRequest): Promise<BackendReply> {
  const url = new URL(backend.admission?.endpoint ?? '');
  const client = clients.get(url.href) ?? new HttpClient(await endpointOf(url));
  clients.set(url.href, client);
  const request = {
    method: body ? 'POST' : 'DELETE',
    headers: Object.entries(headers),
    body: body ? jsonText(body) : '',
  };
  if (isMalformed(request)) throw new Error('A header holds a character that HTTP forbids');
  signal.throwIfAborted();
  const reply = client.send(asSent(request, url));
  const cancel = (): void => reply.end({ end: 'cancelled' });
  signal.addEventListener('abort', cancel);
  reply.on('close', () => signal.removeEventListener('abort', cancel)).on('close', cancel);
  const head = await reply.head;
  if (!head) throw new Error(reply.destroy().outcome?.endDetail);
  const named = Object.fromEntries(head.headers.map(([name, value]) => [name.toLowerCase(), value]));
  return { status: head.status, headers: named, messages: messagesOf(reply, named['content-type'] ?? '', backend) };
}

/** Yields each message as it arrives. Leaving early closes the connection. */
async function* messagesOf(response: HttpReply, type: string, backend: Backend): AsyncGenerator<Json> {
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
    for (const data of events.splice(0)) yield readJson(data);
  }
  if (response.outcome?.end !== 'complete') throw new Error(response.outcome?.endDetail);
  if (/^application\/json/i.test(type) && unread) yield readJson(unread);
}

export function scrub(message: Json, { credential }: Backend): Json {
  return credential ? readJson(jsonText(message).replaceAll(credential.token, '[withheld]')) : message;
}
