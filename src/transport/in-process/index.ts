import type { Server } from 'node:http';
import { inspect } from 'node:util';
import { UsageError } from '../../model/errors.ts';
import { HttpConnections } from '../http/connections.ts';
import { LogTail } from '../log-tail.ts';
import type { OpenOptions } from '../options.ts';
import type { Target, Transport } from '../types.ts';
import { contain } from './contain.ts';
import { findEntry } from './entry.ts';
import { loadExports } from './load.ts';
import { dialServer, serverFor } from './server.ts';

const KINDS = 'a fetch handler, an object with a fetch method, a Node request listener or an http.Server';

export async function openInProcess(
  { module, handler, path = '/mcp' }: Extract<Target, { kind: 'in-process' }>,
  options: OpenOptions,
): Promise<Transport> {
  if (!path.startsWith('/')) throw new UsageError(`The endpoint path "${path}" must start with a slash.`);
  const entry = module === undefined ? undefined : findEntry(module);
  const log = new LogTail();
  // A test runner that hands us a handler keeps its own console and error handling.
  const release = entry ? contain(log) : undefined;
  let server: Server | undefined;
  try {
    for (const exported of entry ? await loadExports(entry, log, options) : [handler]) {
      server ??= serverFor(exported, (error) => log.write(`${inspect(error)}\n`));
    }
    if (!server) throw new UsageError(`${entry ? `The default export of ${entry}` : 'The handler'} must be ${KINDS}.`);
  } catch (error) {
    release?.();
    throw error;
  }
  const url = new URL('http://localhost');
  const dial = async () => dialServer(server);
  const connections = new HttpConnections({ url, path, version: 'http/1.1', dial }, options.limits);
  return {
    kind: 'in-process',
    connect: () => connections.connect(),
    log: () => log.text,
    async close() {
      connections.close();
      if (entry && server.listening) server.close();
      // The target learns of the disconnects a moment later, and may log or throw then.
      await new Promise(setImmediate);
      release?.();
    },
  };
}
