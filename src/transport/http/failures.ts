import type { Outcome } from '../ending.ts';
import { MAX_HEADER_BYTES } from './request.ts';

export type Failure = NodeJS.ErrnoException & { reason?: string };

/** The forward proxy failed us before the target was reached. */
export class ProxyFailure extends Error {}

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

export function causeOf(error: Failure): string {
  const cause = CONNECT_CAUSES.find(([code]) => code.test(error.code ?? ''))?.[1] ?? error.reason ?? error.message;
  return error.code ? `${cause} (${error.code})` : cause;
}

export function unreachable(error: Failure): Outcome {
  return { end: 'unreachable', endDetail: causeOf(error) };
}

export function notHttp(cause: string): Outcome {
  return { end: 'malformed', endDetail: `the reply is not valid HTTP/1.1: ${cause}` };
}

export const SWITCHED = notHttp('it switches protocols unasked');

/** Names an error that undici or Node reported on an open socket. `status` is that of the reply, if it got so far. */
export function failureOf(
  error: Failure,
  { broken, heard }: { broken?: Failure; heard: boolean },
  status?: number,
): Outcome {
  const { code = '', message, reason = /\((.*)\)$/.exec(message)?.[1] ?? message } = error;
  // Under TLS 1.3 a client certificate is refused only after our side of the handshake is done.
  if (broken?.code?.startsWith('ERR_SSL_') && !heard) return unreachable(broken);
  // HTTP/2 lets a server finish its replies after this frame, but undici drops them.
  if (message.endsWith('"GOAWAY" frame received with code 0'))
    return { end: 'unreachable', endDetail: 'the server retired the HTTP/2 connection' };
  if (/HEADERS?_OVERFLOW$/.test(code))
    return { end: 'limit', endDetail: `the reply's headers passed the limit of ${MAX_HEADER_BYTES} bytes` };
  if (message === 'bad upgrade') return SWITCHED;
  // undici reports every fault in this way once it has read a Content-Length, even where no body may follow.
  if (code === 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH') {
    if (status === undefined) return notHttp('its headers are malformed, or give more than one length');
    if (status === 204 || status === 304) return { end: 'complete' };
  }
  const isParseError = code.startsWith('HPE_') || error.name === 'HTTPParserError';
  if (isParseError && reason !== 'Invalid EOF state') return notHttp(reason);
  const how = broken?.syscall ? 'reset' : 'closed';
  return { end: 'reset', endDetail: `the connection was ${how} before ${heard ? 'the reply ended' : 'any reply'}` };
}
