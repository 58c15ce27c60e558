import { type Header, headerValue } from '../../protocol/headers.ts';
import type { WireRequest } from '../types.ts';
import type { Dial } from './lane.ts';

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
  const headers = request.headers.map(([name, value]): Header => [asBytes(name), asBytes(value)]);
  return { ...request, headers: authorization ? withDefault(headers, 'Authorization', authorization) : headers };
}

function asBytes(text: string): string {
  return /[\u0100-\uffff]/.test(text) ? Buffer.from(text).toString('latin1') : text;
}

function withDefault(headers: Header[], name: string, value: string): Header[] {
  return headerValue(headers, name) === undefined ? [...headers, [name, value]] : headers;
}

export function withHost(headers: Header[], { host }: Endpoint): Header[] {
  return headerValue(headers, 'host') === undefined ? [['host', host], ...headers] : headers;
}

/** undici would not refuse these headers, but write its own in their place. */
export function isRewritten({ headers }: WireRequest): boolean {
  return headers.some(([name]) => /^(connection|content-length)$/i.test(name));
}

export function rawBytes(request: WireRequest, endpoint: Endpoint): Buffer {
  const body = Buffer.from(request.body);
  let headers = withHost(request.headers, endpoint);
  if (headerValue(headers, 'transfer-encoding') === undefined) {
    headers = withDefault(headers, 'content-length', String(body.length));
  }
  const start = `${request.method} ${request.path ?? endpoint.path} HTTP/1.1\r\n`;
  const fields = headers.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  return Buffer.concat([Buffer.from(start), Buffer.from(`${fields}\r\n`, 'latin1'), body]);
}
