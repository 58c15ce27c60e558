import { once } from 'node:events';
import { connect } from 'node:net';
import { addAbortSignal, type Duplex } from 'node:stream';
import type { TlsOptions } from '../types.ts';
import { causeOf, ProxyFailure } from './failures.ts';
import { addressOf, proxyFor, tunnel } from './forward-proxy.ts';

/** The names that TLS gives to the versions of HTTP. */
export type HttpVersion = 'http/1.1' | 'h2';

/** A server, and the way to it. */
export interface Endpoint {
  url: URL;
  /** Sent as it is, in place of the URL's path and query. */
  path?: string;
  /** The origin of the forward proxy on the way, which holds no credentials. */
  proxy?: string;
  /** Unknown until the server has answered. */
  version?: HttpVersion;
  /** Resolves to a socket that can carry a request. `signal` destroys it. */
  dial(version: HttpVersion, signal: AbortSignal): Promise<Duplex>;
}

const HTTP2_PREFACE = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';
const EMPTY_SETTINGS = '\0\0\0\x04\0\0\0\0\0';

/** Connects to `url` itself, or goes on over a tunnel that leads there. */
async function dialerFor(url: URL, tls?: TlsOptions) {
  const secure = url.protocol === 'https:' ? (await import('./tls.ts')).tlsTo(addressOf(url), tls) : undefined;
  return async (version: HttpVersion, signal: AbortSignal, through?: Duplex): Promise<Duplex> => {
    // Node throws an error that has no listener. Whoever uses the socket adds their own.
    const watch = (socket: Duplex): Duplex => addAbortSignal(signal, socket).on('error', () => {});
    const plain = through ?? watch(connect({ ...addressOf(url), noDelay: true }));
    if (!through) await once(plain, 'connect');
    if (!secure) return plain;
    const socket = watch(secure(plain, version));
    await once(socket, 'secureConnect');
    return socket;
  };
}

/** The way to a URL: through the proxy that the environment names, unless `direct`. */
export async function endpointOf(url: URL, tls?: TlsOptions, direct = false): Promise<Endpoint> {
  const proxy = direct ? undefined : proxyFor(url);
  const dialTarget = await dialerFor(url, tls);
  if (!proxy) return { url, dial: dialTarget };
  const dialProxy = await dialerFor(proxy);
  const dial: Endpoint['dial'] = async (version, signal) => {
    let socket: Duplex | undefined;
    try {
      socket = await dialProxy('http/1.1', signal);
      await tunnel(socket, proxy, url);
    } catch (error) {
      socket?.destroy();
      const cause = causeOf(error as Error).replace('with --ca', 'in NODE_EXTRA_CA_CERTS');
      throw new ProxyFailure(`the proxy ${proxy.origin} gave no tunnel: ${cause}`);
    }
    return dialTarget(version, signal, socket);
  };
  return { url, proxy: proxy.origin, dial };
}

/** Whether the server answers the opening of HTTP/2 with a SETTINGS frame, as an HTTP/2 server must. */
export async function speaksHttp2({ dial }: Endpoint, signal: AbortSignal): Promise<boolean> {
  try {
    const socket = await dial('h2', signal);
    socket.write(HTTP2_PREFACE + EMPTY_SETTINGS);
    for await (const chunk of socket) return chunk.toString('latin1', 3, 9) === EMPTY_SETTINGS.slice(3);
  } catch {}
  return false;
}

/** What the evidence says about the way to a server. */
export function notesOn({ url, proxy, version }: Endpoint): string[] {
  const http2 = `${url.host} speaks only HTTP/2, so requests that it cannot carry, such as a header with a control character, were left out.`;
  return [
    ...(proxy ? [`Requests to ${url.host} went through the proxy ${proxy}.`] : []),
    ...(version === 'h2' ? [http2] : []),
  ];
}
