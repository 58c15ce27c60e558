import { ClientRequest } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Header, WireRequest } from '../../model/wire.ts';
import { headerValue, headerValues } from '../../protocol/headers.ts';
import { basicAuthorization } from './forward-proxy.ts';

export const MAX_HEADER_BYTES = 2 ** 20;

/** undici would refuse or act on these, where we only send them. */
const FRAMING = /^(?:connection|content-length|expect|keep-alive|trailer|transfer-encoding|upgrade)$/i;
const NOT_IN_HTTP2 = /^(?:te|proxy-connection|http2-settings)$/i;

/** Without a path, it goes to that of the endpoint. */
export type HttpRequest = Omit<WireRequest, 'body'> & { body: string | Buffer };

/** The request as it will travel and be recorded. Text that does not fit one byte per character goes as UTF-8. */
export function asSent(request: WireRequest, url: URL): WireRequest {
  const headers = request.headers.map((header): Header => [asBytes(header[0]), asBytes(header[1])]);
  const authorization = basicAuthorization(url);
  return { ...request, headers: authorization ? withDefault(headers, 'Authorization', authorization) : headers };
}

function asBytes(text: string): string {
  return /[\u0100-\uffff]/.test(text) ? Buffer.from(text).toString('latin1') : text;
}

function withDefault(headers: Header[], name: string, value: string): Header[] {
  return headerValue(headers, name) === undefined ? [...headers, [name, value]] : headers;
}

/** Whether the request holds a character that HTTP forbids there. */
export function isMalformed({ path = '', headers }: HttpRequest): boolean {
  const isBad = ([name, value]: Header): boolean =>
    !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~\x80-\xff]/.test(value);
  return /[^!-\xff]/.test(path) || headers.some(isBad);
}

/** Whether undici would refuse the request in either version of HTTP, or write something else. */
export function isIrregular(request: HttpRequest): boolean {
  const { method, path = '/', headers } = request;
  const isPlain = /^(?!CONNECT$)[A-Z]+$/.test(method) && /^\/[!-~]*$/.test(path);
  return !isPlain || isMalformed(request) || headers.some(([name]) => FRAMING.test(name));
}

/** Why the request would not reach an HTTP/2 server as it is, but for the letter case of its header names. */
export function whyNotHttp2(request: HttpRequest): string | undefined {
  const { method, headers, body } = request;
  const obstacleIn = (header: Header): string | undefined => {
    const [name, value] = header;
    if (FRAMING.test(name) || NOT_IN_HTTP2.test(name)) return `the connection header ${name}`;
    if (isMalformed({ ...request, path: '', headers: [header] })) return `a forbidden character in the header ${name}`;
    if (/^[ \t]|[ \t]$/.test(value)) return `space around the value of ${name}`;
    return headerValues(headers, name).length > (/^mcp-/i.test(name) ? 4 : 1)
      ? `repeats of the header ${name}`
      : undefined;
  };
  const obstacle =
    headers.map(obstacleIn).find(Boolean) ??
    (isIrregular(request)
      ? 'its method or path'
      : body.length > 0 && /^(GET|HEAD)$/.test(method) && `a body with ${method}`);
  return obstacle ? `the server speaks only HTTP/2, which cannot carry ${obstacle}` : undefined;
}

/**
 * Over HTTP/2, undici joins the values of names that are spelt alike, and Node then puts every name in lower case.
 * So the repeats of an MCP header travel apart if they are spelt mcp-, Mcp-, MCp- and MCP-.
 */
export function spelledForHttp2(headers: Header[]): Header[] {
  return headers.map(([name, value], index) => {
    const capitals = /^mcp-/i.test(name) ? headerValues(headers.slice(0, index), name).length : 0;
    return [name.slice(0, capitals).toUpperCase() + name.slice(capitals).toLowerCase(), value];
  });
}

/** Writes the bytes of a request itself. The request that it returns is never ended, so it only reads the reply. */
export function writeByHand({ method, path, headers, body }: HttpRequest, host: string, socket: Duplex): ClientRequest {
  let all: Header[] = headerValue(headers, 'host') === undefined ? [['host', host], ...headers] : headers;
  if (headerValue(all, 'transfer-encoding') === undefined) {
    all = withDefault(all, 'content-length', String(Buffer.byteLength(body)));
  }
  const fields = all.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  const parts = [
    Buffer.from(`${method} ${path} HTTP/1.1\r\n`),
    Buffer.from(`${fields}\r\n`, 'latin1'),
    Buffer.from(body),
  ];
  const reading = new ClientRequest({
    createConnection: () => socket,
    method: method === 'HEAD' ? 'HEAD' : 'POST',
    maxHeaderSize: MAX_HEADER_BYTES,
    insecureHTTPParser: false,
  });
  reading.maxHeadersCount = 0;
  return reading.once('socket', () => socket.resume().write(Buffer.concat(parts)));
}
