import { UsageError } from '../../model/errors.ts';
import type { LogTail } from '../log-tail.ts';
import type { OpenOptions } from '../options.ts';
import type { Target, Transport } from '../types.ts';
import { HttpConnections } from './connections.ts';
import { endpointOf, notesOn } from './endpoint.ts';
import { addressOf } from './forward-proxy.ts';
import { whyNotHttp2 } from './request.ts';

export async function openHttp(target: Extract<Target, { kind: 'http' }>, options: OpenOptions): Promise<Transport> {
  const url = URL.parse(target.url);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    const shown = target.url.replace(/[^/]*@/, '').replace(/\?.*/, '');
    throw new UsageError(`"${shown}" is not an http:// or https:// URL, such as http://localhost:3000/mcp.`);
  }
  // A server that we start runs on this machine, whatever its name.
  const endpoint = await endpointOf(url, target.tls, Boolean(target.start));
  const start = async (command: string, log?: LogTail) =>
    (await import('./start.ts')).startServer(command, addressOf(url), options, { ...target, log });
  let server = target.start ? await start(target.start) : undefined;
  const restart = async (): Promise<void> => {
    await server?.stop();
    server = await start(target.start as string, server?.log);
  };
  const connections = new HttpConnections(endpoint, options.limits);
  return {
    kind: 'http',
    connect: () => connections.connect(),
    whyUnsendable: (request) => (endpoint.version === 'h2' ? whyNotHttp2(request) : undefined),
    notes: () => notesOn(endpoint),
    log: () => server?.log.text ?? '',
    restart: server && restart,
    async close() {
      connections.close();
      await server?.stop();
    },
  };
}
