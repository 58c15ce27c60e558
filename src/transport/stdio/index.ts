import { UsageError } from '../../model/errors.ts';
import type { Limits } from '../../model/limits.ts';
import { LogTail } from '../log-tail.ts';
import type { Transport } from '../types.ts';
import { StdioConnection } from './connection.ts';

export function openStdio(command: string[], limits: Limits): Transport {
  if (!command[0]) throw new UsageError('No command was given for the stdio server.');
  const log = new LogTail();
  const connections: StdioConnection[] = [];
  let closed = false;
  return {
    kind: 'stdio',
    connect() {
      const connection = new StdioConnection(command, limits, log);
      if (closed) void connection.interrupt();
      else connections.push(connection);
      return connection;
    },
    log: () => log.text,
    async close() {
      closed = true;
      await Promise.all(connections.map((connection) => connection.interrupt()));
    },
  };
}
