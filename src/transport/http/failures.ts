import type { Outcome } from '../ending.ts';
import type { Lane } from './lane.ts';
import { MAX_HEADER_BYTES } from './request.ts';

type Failure = NodeJS.ErrnoException & { reason?: string };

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

function unreachable(error: Failure): Outcome {
  const cause = CONNECT_CAUSES.find(([code]) => code.test(error.code ?? ''))?.[1] ?? error.reason ?? error.message;
  return { end: 'unreachable', endDetail: error.code ? `${cause} (${error.code})` : cause };
}

export function notHttp(cause: string): Outcome {
  return { end: 'malformed', endDetail: `the reply is not valid HTTP/1.1: ${cause}` };
}

/** Names an error that Node reported for a request. */
export function failureOf(error: Failure, { connected, heard, failure }: Lane): Outcome {
  if (!connected) return unreachable(error);
  // Under TLS 1.3 a client certificate is refused only after our side of the handshake is done.
  if (failure?.code?.startsWith('ERR_SSL_') && !heard) return unreachable(failure);
  if (error.code === 'HPE_HEADER_OVERFLOW') {
    return { end: 'limit', endDetail: `the reply's headers passed the limit of ${MAX_HEADER_BYTES} bytes` };
  }
  if (error.code?.startsWith('HPE_')) return notHttp(error.reason ?? error.message);
  const how = failure ? 'reset' : 'closed';
  return { end: 'reset', endDetail: `the connection was ${how} before ${heard ? 'the reply ended' : 'any reply'}` };
}
