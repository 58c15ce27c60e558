import type { Outcome } from '../ending.ts';
import { MAX_HEADER_BYTES, type Wire } from './wire.ts';

const CONNECT_CAUSES: [code: RegExp, cause: string][] = [
  [/^ECONNREFUSED$/, 'the connection was refused: nothing listens there'],
  [/^(ENOTFOUND|EAI_AGAIN)$/, 'the host name could not be resolved'],
  [/^(EHOSTUNREACH|ENETUNREACH)$/, 'there is no route to the host'],
  [/^ETIMEDOUT$/, 'the connection timed out'],
  [/SELF_SIGNED|^UNABLE_TO_|^CERT_UNTRUSTED$/, 'its TLS certificate is not trusted; a private CA is given with --ca'],
  [/^CERT_HAS_EXPIRED$/, 'its TLS certificate has expired'],
  [/ALTNAME_INVALID$/, 'its TLS certificate is for another host name'],
  [/ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA)/, 'it requires a TLS client certificate that it trusts'],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'it does not speak TLS on this port; try http://'],
];

function unreachable(error: NodeJS.ErrnoException & { reason?: string }): Outcome {
  const cause = CONNECT_CAUSES.find(([code]) => code.test(error.code ?? ''))?.[1] ?? error.reason ?? error.message;
  return { end: 'unreachable', endDetail: error.code ? `${cause} (${error.code})` : cause };
}

export function broken(wire: Wire): Outcome {
  const how = wire.failure ? 'reset' : 'closed';
  return {
    end: 'reset',
    endDetail: `the connection was ${how} before ${wire.heard ? 'the reply ended' : 'any reply'}`,
  };
}

/** Names an error that undici reported for a request. */
export function failureOf(error: NodeJS.ErrnoException, wire: Wire | undefined): Outcome {
  if (!wire) return unreachable(error);
  // Under TLS 1.3 a client certificate is refused only after our side of the handshake is done.
  const failure: NodeJS.ErrnoException | undefined = wire.failure;
  if (failure?.code?.startsWith('ERR_SSL_') && !wire.heard) return unreachable(failure);
  if (error.code === 'UND_ERR_HEADERS_OVERFLOW') {
    return { end: 'limit', endDetail: `the reply's headers passed the limit of ${MAX_HEADER_BYTES} bytes` };
  }
  if (wire.readableEnded || !wire.heard) return broken(wire);
  const cause = /\((.*)\)$/.exec(error.message)?.[1] ?? error.message;
  return { end: 'malformed', endDetail: `the reply is not valid HTTP/1.1: ${cause}` };
}
