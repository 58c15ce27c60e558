import { UsageError } from '../../model/errors.ts';
import type { Limits } from '../../model/limits.ts';
import { type Child, startChild } from '../child.ts';
import { LogTail } from '../log-tail.ts';
import type { Target, Transport } from '../types.ts';
import { StdioConnection } from './connection.ts';
import { Processes } from './processes.ts';

export function openStdio(target: Extract<Target, { kind: 'stdio' }>, limits: Limits): Transport {
  const { command, listed } = target;
  if (!command[0]) throw new UsageError('No command was given for the stdio server.');
  const log = new LogTail();
  const connections: StdioConnection[] = [];
  const processes = new Processes(command, { ...target, log });
  let closed = false;
  let idle: Child | undefined;
  return {
    kind: 'stdio',
    connect() {
      const connection = new StdioConnection(() => processes.take(), limits);
      if (closed) void connection.interrupt();
      else connections.push(connection);
      return connection;
    },
    startAhead: (count) => processes.startAhead(closed ? 0 : count),
    async exitsUnasked(ms) {
      if (closed) return false;
      // It has a log of its own, so that the first process's last words are not shown twice.
      idle = startChild(command, target);
      return (await idle.exitsWithin(ms).finally(idle.stop)) && !closed;
    },
    notes: () =>
      listed ? [`${listed.file} was taken to be a host's config, whose server ${listed.server} serves stdio.`] : [],
    log: () => log.text,
    async close() {
      closed = true;
      await Promise.all([...connections.map((connection) => connection.interrupt()), processes.stop(), idle?.stop()]);
    },
  };
}
