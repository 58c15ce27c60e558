import { once } from 'node:events';
import { createServer, type RequestListener, type ServerOptions, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf, UsageError } from '../model/errors.ts';
import { now, type Trip } from '../model/wire.ts';
import { headersFrom } from '../protocol/headers.ts';

export interface ListenOptions extends ServerOptions {
  /** Loopback unless given. */
  host?: string;
  /** A free one unless given. */
  port?: number;
}

export interface Listening {
  /** Such as http://127.0.0.1:3000. */
  origin: string;
  port: number;
  /** Also cuts the connections that are open. */
  close(): Promise<void>;
}

/** Throws `UsageError` if the address cannot be had. */
export async function listen(options: ListenOptions, listener: RequestListener): Promise<Listening> {
  const { host = '127.0.0.1', port: wanted = 0, ...settings } = options;
  const server = createServer(settings, listener);
  await once(server.listen(wanted, host), 'listening').catch((error) => {
    const cause = error.code === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
    throw new UsageError(`cannot listen on ${host}:${wanted}: ${cause}`);
  });
  const { port } = server.address() as AddressInfo;
  return {
    origin: `http://${host.includes(':') ? `[${host}]` : host}:${port}`,
    port,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

/** A request that has come to a recording listener. */
export interface Arrival {
  /** Holds the request. Whoever replies fills in the rest. */
  trip: Trip;
  /** Undefined if the body passed `maxBytes`. */
  body?: Buffer;
  response: ServerResponse;
  /** Numbers the sockets from 0, in the order of their first requests. */
  connection: number;
}

/** Hands each request to `receive` once its body is whole, or has passed `maxBytes`. */
export function listenAndRecord(
  { maxBytes, ...options }: ListenOptions & { maxBytes: number },
  receive: (arrival: Arrival) => unknown,
): Promise<Listening> {
  const connections = new WeakMap<Socket, number>();
  let opened = 0;
  // If we closed an idle socket just as the peer used it, that would look like the peer's fault.
  return listen({ keepAliveTimeout: 0, ...options }, (incoming, response) => {
    const { method = '', url: path, rawHeaders, socket } = incoming;
    const connection = connections.get(socket) ?? opened++;
    connections.set(socket, connection);
    const chunks: Buffer[] = [];
    let size = 0;
    const arrive = async (): Promise<void> => {
      incoming.removeAllListeners('data').off('end', arrive);
      const body = size > maxBytes ? undefined : Buffer.concat(chunks);
      const request = { method, path, headers: headersFrom(rawHeaders), body: body?.toString() ?? '' };
      const trip: Trip = { request, end: 'interrupted', sentAt: now(), endedAt: now() };
      try {
        await receive({ trip, body, response, connection });
      } catch {
        response.destroy();
      }
    };
    incoming.on('end', arrive).on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) void arrive();
    });
  });
}
