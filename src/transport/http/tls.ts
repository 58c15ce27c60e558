import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, UsageError } from '../../model/errors.ts';
import type { TlsOptions } from '../types.ts';

/** Returns the function that starts TLS on a socket to `host`, offering one version of HTTP. */
export function tlsTo({ host }: { host: string }, tls: TlsOptions = {}): (socket: Duplex, version: string) => Duplex {
  const options = { host, secureContext: contextOf(tls), servername: isIP(host) ? undefined : host };
  return (socket, version) => connect({ ...options, socket, ALPNProtocols: [version] });
}

function contextOf({ ca, cert, key }: TlsOptions): SecureContext {
  if ((cert === undefined) !== (key === undefined)) {
    throw new UsageError('A TLS client certificate and its key must be given together.');
  }
  try {
    // Node would skip a CA that it cannot read, without a word.
    if (ca !== undefined) new X509Certificate(ca);
  } catch {
    throw new UsageError('The CA given with --ca is not a PEM certificate.');
  }
  try {
    // As in curl, a given CA is trusted even if it is an intermediate one.
    return createSecureContext({ ca, cert, key, allowPartialTrustChain: ca !== undefined });
  } catch (error) {
    throw new UsageError(`The TLS client certificate and key are not a matching PEM pair: ${messageOf(error)}`);
  }
}
