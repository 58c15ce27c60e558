import { ClientRequest, type OutgoingHttpHeaders } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Header, WireRequest } from '../../model/wire.ts';
import { headerValue, headerValues } from '../../protocol/headers.ts';
import type { Dial } from './lane.ts';

export const MAX_HEADER_BYTES = 2 ** 20;

/** Node would act on these, where we only send them. */
const FRAMING = /^(?:connection|content-length|expect|keep-alive|trailer|transfer-encoding|upgrade)$/i;
const BODILESS = /^(?:GET|HEAD|DELETE|OPTIONS)$/;

export interface Endpoint {
  /** The value of the Host header. */
  host: string;
  path: string;
  /** Sent unless the request has its own. */
  authorization?: string;
  dial: Dial;
}

/** The request as it will travel and be recorded. Text that does not fit one byte per character goes as UTF-8. */
export function asSent(request: WireRequest, { authorization }: Endpoint): WireRequest {
  const headers = request.headers.map((header): Header => [asBytes(header[0]), asBytes(header[1])]);
  return { ...request, headers: authorization ? withDefault(headers, 'Authorization', authorization) : headers };
}

function asBytes(text: string): string {
  return /[\u0100-\uffff]/.test(text) ? Buffer.from(text).toString('latin1') : text;
}

function withDefault(headers: Header[], name: string, value: string): Header[] {
  return headerValue(headers, name) === undefined ? [...headers, [name, value]] : headers;
}

function withHost(headers: Header[], { host }: Endpoint): Header[] {
  return headerValue(headers, 'host') === undefined ? [['host', host], ...headers] : headers;
}

/** Whether Node would refuse to write the request, or write something else. */
export function isIrregular({ method, path, headers }: WireRequest, endpoint: Endpoint): boolean {
  return (
    !/^(?!CONNECT$)[A-Z]+$/.test(method) ||
    !/^\/[!-~]*$/.test(path ?? endpoint.path) ||
    headerValues(headers, 'host').length > 1 ||
    headers.some(
      (header) =>
        !/^[\w!#$%&'*+.^`|~-]+$/.test(header[0]) || FRAMING.test(header[0]) || /[^\t -~\x80-\xff]/.test(header[1]),
    )
  );
}

function clientRequest(socket: Duplex, method: string, path?: string, headers?: string[]): ClientRequest {
  const outgoing = new ClientRequest({
    createConnection: () => socket,
    method,
    path,
    headers: headers as OutgoingHttpHeaders | undefined,
    maxHeaderSize: MAX_HEADER_BYTES,
    insecureHTTPParser: false,
  });
  outgoing.maxHeadersCount = 0;
  outgoing.shouldKeepAlive = true;
  return outgoing;
}

export function sendRegular(request: WireRequest, endpoint: Endpoint, socket: Duplex): ClientRequest {
  const { method, path = endpoint.path } = request;
  const body = Buffer.from(request.body);
  const fields: string[] = [];
  for (const header of withHost(request.headers, endpoint)) fields.push(header[0], header[1]);
  fields.push('connection', 'keep-alive');
  if (body.length > 0 || !BODILESS.test(method)) fields.push('content-length', String(body.length));
  return clientRequest(socket, method, path, fields).end(body);
}

/** Writes the bytes itself. The request that it returns is never ended, so it writes nothing and only reads the reply. */
export function sendIrregular(request: WireRequest, endpoint: Endpoint, socket: Duplex): ClientRequest {
  const body = Buffer.from(request.body);
  let headers = withHost(request.headers, endpoint);
  if (headerValue(headers, 'transfer-encoding') === undefined) {
    headers = withDefault(headers, 'content-length', String(body.length));
  }
  const start = `${request.method} ${request.path ?? endpoint.path} HTTP/1.1\r\n`;
  const fields = headers.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  const bytes = Buffer.concat([Buffer.from(start), Buffer.from(`${fields}\r\n`, 'latin1'), body]);
  return clientRequest(socket, request.method === 'HEAD' ? 'HEAD' : 'POST').once('socket', () => socket.write(bytes));
}
