import http, { type OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Header } from '../../model/wire.ts';
import { MAX_HEADER_BYTES } from '../../transport/http/request.ts';
import type { TlsOptions } from '../../transport/types.ts';

/** Below the idle timeout of common servers, so that they seldom close a socket as we reuse it. */
const IDLE_SOCKET_MS = 1_000;

/** A request without its Host and its framing. */
export interface Forwarded {
  method: string;
  path: string;
  headers: Header[];
  body: Buffer;
}

export type UpstreamReply = Readable & { statusCode?: number; rawHeaders: string[] };

/** The server behind a tap. */
export interface Upstream {
  /** Throws for a header that HTTP forbids. Destroying what it returns is a disconnect. */
  send(
    request: Forwarded,
    onReply: (reply: UpstreamReply) => void,
    onError: (error: Error) => void,
  ): { destroy(): void };
  close?(): void;
}

export async function remoteUpstream(url: URL, tls?: TlsOptions): Promise<Upstream> {
  const { request, Agent } = url.protocol === 'https:' ? await import('node:https') : http;
  const agent = new Agent({ ...tls, keepAlive: true, timeout: IDLE_SOCKET_MS });
  return {
    send({ method, path, headers, body }, onReply, onError) {
      const length = body.length > 0 || method === 'POST' ? ['Content-Length', String(body.length)] : [];
      const fields = ['Host', url.host, ...headers.flat(), ...length] as unknown as OutgoingHttpHeaders;
      const options = { method, path, headers: fields, agent, maxHeaderSize: MAX_HEADER_BYTES };
      return request(url, options, onReply).on('error', onError).end(body);
    },
    close: () => agent.destroy(),
  };
}
