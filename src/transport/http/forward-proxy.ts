import { once } from 'node:events';
import { request } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { UsageError } from '../../model/errors.ts';
import { isLoopbackUrl } from '../../protocol/loopback.ts';

export function addressOf({ hostname, port, protocol }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}

export function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}

/** Whether an entry of NO_PROXY names the URL's host: as `*`, a range, an address or a domain, with or without a port. */
function covers(entry: string, url: URL): boolean {
  const { host, port } = addressOf(url);
  const [network = '', bits = ''] = entry.split('/');
  const family = isIP(network) === 6 ? 'ipv6' : 'ipv4';
  if (isIP(network) && /^\d+$/.test(bits) && Number(bits) <= (family === 'ipv6' ? 128 : 32)) {
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const domain = entry.toLowerCase().replace(/^\*?\./, '');
  const spellings = [host, url.hostname, `${url.hostname}:${port}`];
  return entry === '*' || spellings.some((name) => `.${name}`.endsWith(`.${domain}`));
}

/** The forward proxy that the environment names for a URL, if any. */
export function proxyFor(url: URL, env = process.env): URL | undefined {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = read(variable);
  const exempt = read('NO_PROXY').match(/[^,\s]+/g) ?? [];
  if (!value || isLoopbackUrl(url.href) || exempt.some((entry) => covers(entry, url))) return undefined;
  const proxy = URL.parse(value.includes('://') ? value : `http://${value}`);
  // An @ after the host means that a password was not escaped, and that part of it was read as the host.
  if (proxy && /^https?:$/.test(proxy.protocol) && !(proxy.pathname + proxy.search + proxy.hash).includes('@'))
    return proxy;
  throw new UsageError(
    `${variable} must be an http:// or https:// URL, such as http://proxy:3128, with any password percent-encoded.`,
  );
}

/** Asks the proxy at the other end of `socket` for a tunnel to `url`. Through a tunnel, it cannot alter what we test. */
export async function tunnel(socket: Duplex, proxy: URL, url: URL): Promise<void> {
  const host = `${url.hostname}:${addressOf(url).port}`;
  const authorization = basicAuthorization(proxy);
  const headers = { host, connection: 'keep-alive', ...(authorization && { 'proxy-authorization': authorization }) };
  const asking = request({ createConnection: () => socket, method: 'CONNECT', path: host, headers }).end();
  const [{ statusCode }, , early] = await once(asking, 'connect');
  if (statusCode === 407) throw new Error('it wants a user name and password that it accepts (HTTP 407)');
  if (statusCode < 200 || statusCode > 299) throw new Error(`it answered CONNECT with HTTP ${statusCode}`);
  socket.unshift(early);
}
