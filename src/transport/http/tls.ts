import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { connect, createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, UsageError } from '../../model/errors.ts';
import type { TlsOptions } from '../types.ts';
import type { Dial } from './lane.ts';

export function dialTls(address: { host: string; port: number }, tls: TlsOptions = {}): Dial {
  const options = {
    ...address,
    secureContext: contextOf(tls),
    servername: isIP(address.host) ? undefined : address.host,
    ALPNProtocols: ['http/1.1'],
  };
  return (ready) => {
    const socket = connect(options, ready).setNoDelay();
    // With a write pending, every failed handshake would be told as EPROTO.
    socket.cork();
    return socket.once('secureConnect', () => socket.uncork());
  };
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
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new UsageError(`The TLS client certificate and key are not a matching PEM pair: ${messageOf(error)}`);
  }
}
