import { realpathSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { TargetError, UsageError } from '../../model/errors.ts';
import { packagePath } from '../../model/package.ts';
import { type ChildOptions, startChild } from '../child.ts';
import type { OpenOptions } from '../options.ts';
import type { Loaded, Task } from './host.ts';
import { KINDS } from './server.ts';
import { type Packet, Tunnel } from './tunnel.ts';

export interface Served {
  dial(): Duplex;
  stop?(): Promise<void>;
}

const LOADER_FLAG = /^(-r|-C|--(require|import|conditions|(experimental-)?loader|env-file))$/;

/** The flags of our own Node that bear on how a module loads, such as `--import tsx`. */
function loaderFlags(): string[] {
  return process.execArgv.filter(
    (flag, index, all) =>
      flag.startsWith('--experimental-') ||
      [flag.split('=')[0], all[index - 1]].some((one) => LOADER_FLAG.test(`${one}`)),
  );
}

export const nodeCommand = (...args: string[]): string[] => [process.execPath, ...loaderFlags(), ...args];

export const hostCommand = (task: Task, file: string): string[] =>
  nodeCommand(packagePath('dist/host.js'), task, realpathSync(file));

export class NoHandler extends UsageError {}

/** Starts a process that loads the module, and reaches its server without a port. */
export async function serveModule(
  task: Task,
  entry: string,
  launch: ChildOptions,
  options: OpenOptions,
): Promise<Served> {
  const { signal, startTimeoutMs } = options;
  const tunnels = new Map<number, Tunnel>();
  let settle: (loaded: Loaded) => void = () => {};
  const loading = new Promise<Loaded>((resolve) => {
    settle = resolve;
  });
  const child = startChild(hostCommand(task, entry), {
    ...launch,
    onMessage(sent) {
      const message = sent as Loaded | Packet;
      if ('id' in message) tunnels.get(message.id)?.receive(message);
      else settle(message);
    },
  });
  let ending: string | undefined;
  void child.exited.then(({ description }) => {
    ending = `its process ${description}`;
    settle({ error: ending });
    for (const tunnel of tunnels.values()) tunnel.push(null);
  });

  const timer = setTimeout(settle, startTimeoutMs, {
    error: `it was still loading after ${startTimeoutMs} ms; --start-timeout gives it longer`,
  });
  const interrupt = (): void => settle({ error: 'the run was interrupted' });
  signal?.addEventListener('abort', interrupt);
  const loaded = await loading;
  clearTimeout(timer);
  signal?.removeEventListener('abort', interrupt);
  if ('error' in loaded || !loaded.serves) {
    await child.stop();
    if ('serves' in loaded) throw new NoHandler(`The default export of ${entry} is not ${KINDS}.`);
    throw new TargetError(child.log.explain(`${entry} could not be loaded: ${loaded.error.replace(/\.$/, '')}.`));
  }

  let count = 0;
  return {
    dial() {
      if (ending) throw new Error(`the module is gone: ${ending}`);
      const tunnel = new Tunnel(++count, child.send);
      tunnels.set(tunnel.id, tunnel);
      return tunnel.on('error', () => {}).once('close', () => tunnels.delete(tunnel.id));
    },
    stop: child.stop,
  };
}
