import { validateHeaderName, validateHeaderValue } from 'node:http';
import { PassThrough, Readable } from 'node:stream';
import type { HttpListener, HttpRequest, HttpResponse, ResponseHeaders } from '../../reference/front/http.ts';
import type { Forwarded, Upstream, UpstreamReply } from './upstream.ts';

function requestOf({ method, path, headers: sent, body }: Forwarded): HttpRequest {
  const headers: Record<string, string> = Object.create(null);
  const headersDistinct: Record<string, string[]> = Object.create(null);
  for (const [name, value] of sent) {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    const key = name.toLowerCase();
    headers[key] ??= value;
    headersDistinct[key] ??= [];
    headersDistinct[key].push(value);
  }
  const stream = new Readable();
  stream.push(body);
  stream.push(null);
  return Object.assign(stream, { method, url: path, headers, headersDistinct, socket: {} });
}

/** What the listener writes, the tap reads. */
class LocalReply extends PassThrough implements HttpResponse {
  statusCode?: number;
  readonly rawHeaders: string[] = [];

  constructor(readonly onHead: (reply: UpstreamReply) => void) {
    super();
  }

  get headersSent(): boolean {
    return this.statusCode !== undefined;
  }

  setHeader(name: string, value: string | number): void {
    this.rawHeaders.push(name, String(value));
  }

  writeHead(status: number, headers: ResponseHeaders = {}): this {
    for (const [name, value] of Object.entries(headers)) this.setHeader(name, value);
    this.statusCode = status;
    if (!this.destroyed) this.onHead(this);
    return this;
  }

  flushHeaders(): void {}
}

/** Calls the reference server directly, since a second trip over HTTP would cost as much as the one under test. */
export function localUpstream(listener: HttpListener): Upstream {
  return {
    send(request, onReply) {
      const reply = new LocalReply(onReply);
      void listener(requestOf(request), reply);
      return reply;
    },
  };
}
