import { connect } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { UsageError } from '../../model/errors.ts';
import type { OpenOptions } from '../options.ts';
import type { Target, Transport } from '../types.ts';
import { HttpConnections } from './connections.ts';
import type { Dial } from './lane.ts';

export async function openHttp(target: Extract<Target, { kind: 'http' }>, options: OpenOptions): Promise<Transport> {
  const url = URL.parse(target.url);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    const shown = target.url.replace(/[^/]*@/, '').replace(/\?.*/, '');
    throw new UsageError(`"${shown}" is not an http:// or https:// URL, such as http://localhost:3000/mcp.`);
  }
  const secure = url.protocol === 'https:';
  const address = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || (secure ? 443 : 80)) };
  const dial: Dial = secure
    ? (await import('./tls.ts')).dialTls(address, target.tls)
    : (ready) => connect({ ...address, noDelay: true }, ready);
  const server = target.start ? await (await import('./start.ts')).startServer(target.start, address, options) : null;
  const connections = new HttpConnections(
    { host: url.host, path: url.pathname + url.search, authorization: basicAuthorization(url), dial },
    options.limits,
  );
  return {
    kind: 'http',
    connect: () => connections.connect(),
    log: () => server?.log.text ?? '',
    async close() {
      connections.close();
      await server?.stop();
    },
  };
}

function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}
