import { createServer, Server } from 'node:http';
import { type Duplex, duplexPair } from 'node:stream';
import { answerFailure, type FetchHandler, isResponse, type Listener, toListener } from './fetch-listener.ts';

export const KINDS = 'a fetch handler, an object with a fetch method, a Node request listener or an http.Server';

type Report = (error: unknown) => void;

/** The HTTP server for what a module exports, or undefined if that is none of the supported kinds. */
export function serverFor(exported: unknown, report: Report): Server | undefined {
  if (exported instanceof Server) return exported;
  const app = exported as { fetch?: FetchHandler } | null | undefined;
  if (typeof app?.fetch === 'function') return createServer(toListener(app.fetch.bind(app), report));
  if (typeof exported !== 'function') return undefined;
  const takesResponse = exported.length > 1 || /^[^)]*\(\s*\.\.\./.test(String(exported));
  if (!takesResponse) return createServer(toListener(exported as FetchHandler, report));
  return createServer(listenerOrFetch(exported as Listener & FetchHandler, report));
}

/**
 * `(req, res)` and `(request, env)` look alike. Called as a listener, a fetch handler leaves the response untouched
 * and returns a Response or throws; it is then called again in its own way.
 */
function listenerOrFetch(handler: Listener & FetchHandler, report: Report): Listener {
  let kind: 'listener' | 'fetch' | undefined;
  const asFetch = async (request: Request): Promise<Response> => {
    const response = await (handler as (request: Request, env: object) => unknown)(request, {});
    if (isResponse(response)) kind = 'fetch';
    return response as Response;
  };
  return async (incoming, outgoing) => {
    if (kind === 'fetch') return toListener(asFetch, report)(incoming, outgoing);
    try {
      if (isResponse(await handler(incoming, outgoing))) return toListener(asFetch, report)(incoming, outgoing);
      kind = 'listener';
    } catch (error) {
      if (kind !== 'listener' && !outgoing.headersSent && !incoming.readableDidRead) {
        const reportBoth: Report = (second) => [error, second].forEach(report);
        return toListener(asFetch, reportBoth)(incoming, outgoing);
      }
      report(error);
      answerFailure(outgoing);
    }
  };
}

/** Connects to a server without a port, through a pair of streams. */
export function dialServer(server: Server): Duplex {
  const [ours, theirs] = duplexPair();
  const unchanged = (): unknown => theirs;
  // What frameworks expect of a socket.
  Object.assign(theirs, {
    remoteAddress: '127.0.0.1',
    remoteFamily: 'IPv4',
    localAddress: '127.0.0.1',
    address: () => ({ address: '127.0.0.1', family: 'IPv4', port: 80 }),
    setTimeout: unchanged,
    setNoDelay: unchanged,
    setKeepAlive: unchanged,
    ref: unchanged,
    unref: unchanged,
  });
  // Node 24 would destroy our side too, and lose what the server wrote last.
  theirs._destroy = (error, done) => done(error);
  ours.once('close', () => theirs.destroy());
  theirs.once('close', () => ours.push(null));
  // The pair never waits for I/O, so without these pauses an endless reply would starve every timer.
  const read = ours._read.bind(ours);
  ours._read = (size) => void setImmediate(() => ours.destroyed || read(size));
  server.emit('connection', theirs);
  return ours.on('error', () => {});
}
