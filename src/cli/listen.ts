import type { RequestListener } from 'node:http';
import { UsageError } from '../model/errors.ts';
import { listen } from '../transport/listener.ts';
import { interruption, untilInterrupted } from './exit.ts';
import { printLines } from './output.ts';

/** Prints the endpoint's URL once it accepts connections, and serves until the command is interrupted. */
export async function serveUntilInterrupted(listener: RequestListener, host: string, port: number): Promise<void> {
  interruption();
  const { origin } = await listen({ host, port }, listener).catch((error: Error) => {
    throw new UsageError(error.message.replace(/in use$/, '$&; --port 0 picks a free one'));
  });
  printLines(`${origin}/mcp`);
  await untilInterrupted();
}
