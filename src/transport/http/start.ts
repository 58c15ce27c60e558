import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { TargetError } from '../../model/errors.ts';
import { now } from '../../model/wire.ts';
import { type Child, type ChildOptions, type Exit, startChild } from '../child.ts';
import type { Address } from '../group.ts';
import type { OpenOptions } from '../options.ts';

const POLL_MS = 15;
const PROBE_MS = 1_000;

/** Runs a shell command and resolves once `address` accepts connections. */
export async function startServer(
  command: string,
  address: Address,
  options: OpenOptions,
  launch: ChildOptions,
): Promise<Child> {
  const place = `port ${address.port} of ${address.host}`;
  if (await accepts(address)) {
    throw new TargetError(`Something already listens on ${place}. Stop it, or leave out --start to test it.`);
  }
  const child = startChild(command, launch);
  let exit: Exit | undefined;
  void child.exited.then((result) => {
    exit = result;
  });
  const deadline = now() + options.startTimeoutMs;
  const obstacle = (): string | undefined => {
    if (options.signal?.aborted) return 'was interrupted';
    // A command that exits with 0 may have left the server running in the background.
    if (exit && exit.code !== 0) return exit.description;
    if (now() < deadline) return undefined;
    return `${exit ? `${exit.description} and ` : ''}did not open ${place} within ${options.startTimeoutMs} ms`;
  };
  while (!(await accepts(address))) {
    const cause = obstacle();
    if (cause) {
      await child.stop();
      throw new TargetError(child.log.explain(`The start command ${cause}.`));
    }
    await sleep(POLL_MS);
  }
  return child;
}

function accepts(address: Address): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ ...address, timeout: PROBE_MS });
    const settle = (accepted: boolean) => (): void => {
      socket.destroy();
      resolve(accepted);
    };
    socket.on('connect', settle(true)).on('error', settle(false)).on('timeout', settle(false));
  });
}
