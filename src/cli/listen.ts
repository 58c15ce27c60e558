import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UsageError } from '../model/errors.ts';
import { interruption, untilInterrupted } from './exit.ts';
import { printLines } from './output.ts';

/** Prints the endpoint's URL once it accepts connections, and serves until the command is interrupted. */
export async function serveUntilInterrupted(listener: RequestListener, host: string, port: number): Promise<void> {
  interruption();
  const server = createServer(listener).listen(port, host);
  await once(server, 'listening').catch((error) => {
    const inUse = error.code === 'EADDRINUSE';
    throw new UsageError(
      `cannot listen on ${host}:${port}: ${inUse ? 'the port is in use; --port 0 picks a free one' : messageOf(error)}`,
    );
  });
  printLines(`http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/mcp`);
  await untilInterrupted();
}
