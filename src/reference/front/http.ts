import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';

// What the front uses of Node's request and response, so that it can also be called without a socket.

export interface HttpRequest extends Readable, Pick<IncomingMessage, 'method' | 'url' | 'headers' | 'headersDistinct'> {
  socket: { localAddress?: string };
}

export type ResponseHeaders = Record<string, string | number>;

export interface HttpResponse {
  readonly headersSent: boolean;
  readonly writableEnded: boolean;
  readonly destroyed: boolean;
  setHeader(name: string, value: string): void;
  writeHead(status: number, headers?: ResponseHeaders): HttpResponse;
  flushHeaders(): void;
  write(text: string): void;
  end(text?: string): void;
  on(event: 'close', listener: () => void): void;
}

export type HttpListener = (request: HttpRequest, response: HttpResponse) => Promise<void>;
