import { inspect } from 'node:util';
import { UsageError } from '../../model/errors.ts';
import { HttpConnections } from '../http/connections.ts';
import { LogTail } from '../log-tail.ts';
import type { OpenOptions } from '../options.ts';
import type { Target, Transport } from '../types.ts';
import { type Served, serveModule } from './module.ts';
import { dialServer, KINDS, serverFor } from './server.ts';

/** A handler that a test gives to the library runs in the test's own process. */
function serveHandler(handler: unknown, log: LogTail): Served {
  const server = serverFor(handler, (error) => log.write(`${inspect(error)}\n`));
  if (!server) throw new UsageError(`The handler must be ${KINDS}.`);
  return { dial: () => dialServer(server) };
}

export async function openInProcess(
  { module, factory, handler, path = '/mcp', env, stopMs }: Extract<Target, { kind: 'in-process' }>,
  options: OpenOptions,
): Promise<Transport> {
  if (!path.startsWith('/')) throw new UsageError(`The endpoint path "${path}" must start with a slash.`);
  const log = new LogTail();
  const load =
    module === undefined
      ? undefined
      : () => serveModule(factory ? 'factory' : 'handler', module, { log, env, stopMs }, options);
  let served = load ? await load() : serveHandler(handler, log);
  const url = new URL('http://localhost');
  const dial = async () => served.dial();
  const connections = new HttpConnections({ url, path, version: 'http/1.1', dial }, options.limits);
  return {
    kind: 'in-process',
    connect: () => connections.connect(),
    log: () => log.text,
    restart:
      load &&
      (async () => {
        await served.stop?.();
        served = await load();
      }),
    async close() {
      connections.close();
      // The target learns of the disconnects a moment later, and may log or throw then.
      await new Promise(setImmediate);
      await served.stop?.();
    },
  };
}
