import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { headersFrom } from '../../protocol/headers.ts';

export type FetchHandler = (request: Request) => Response | Promise<Response>;
export type Listener = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Serves a fetch handler as a Node request listener. What the handler throws becomes a 500 and goes to `onError`. */
export function toListener(handler: FetchHandler, onError: (error: unknown) => void = () => {}): Listener {
  return async (incoming, outgoing) => {
    const disconnect = new AbortController();
    outgoing.once('close', () => outgoing.writableFinished || disconnect.abort());
    const request = await toRequest(incoming, disconnect.signal).catch(() => undefined);
    if (!request) {
      outgoing.writeHead(400).end();
      return;
    }
    // A Request stops following its signal once it is collected, so it is held until the reply is over.
    outgoing.once('close', () => request);
    try {
      const response = await handler(request);
      if (!isResponse(response)) throw new TypeError('The fetch handler did not return a Response.');
      await send(response, outgoing, disconnect.signal);
    } catch (error) {
      if (disconnect.signal.aborted) return;
      onError(error);
      answerFailure(outgoing);
    }
  };
}

/** Not `instanceof`: frameworks bring their own Response classes. */
export function isResponse(value: unknown): value is Response {
  const candidate = value as Partial<Response> | null | undefined;
  return typeof candidate?.status === 'number' && typeof candidate.headers?.get === 'function';
}

export function answerFailure(outgoing: ServerResponse): void {
  if (outgoing.writableEnded) return;
  // Ending the socket, unlike destroying it, still delivers what was written.
  if (outgoing.headersSent) outgoing.socket?.end();
  else outgoing.writeHead(500, { 'content-type': 'text/plain' }).end('Internal Server Error');
}

async function toRequest(incoming: IncomingMessage, signal: AbortSignal): Promise<Request> {
  const { method, rawHeaders } = incoming;
  const headers = new Headers();
  for (const [name, value] of headersFrom(rawHeaders)) headers.append(name, value);
  const bytes = await buffer(incoming);
  const body = bytes.length === 0 || method === 'GET' || method === 'HEAD' ? null : bytes;
  return new Request(`http://${incoming.headers.host || 'localhost'}${incoming.url}`, {
    method,
    headers,
    body,
    signal,
  });
}

async function send(response: Response, outgoing: ServerResponse, disconnected: AbortSignal): Promise<void> {
  outgoing.writeHead(response.status, [...response.headers].flat());
  if (response.body) {
    const reader = response.body.getReader();
    const cancel = (): void => void reader.cancel().catch(() => {});
    if (disconnected.aborted) cancel();
    disconnected.addEventListener('abort', cancel);
    outgoing.flushHeaders();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      if (!outgoing.write(read.value)) await once(outgoing, 'drain', { signal: disconnected });
    }
  }
  outgoing.end();
}
