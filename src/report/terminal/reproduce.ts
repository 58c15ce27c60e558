import type { Evidence } from '../../model/evidence.ts';
import type { Exchange } from '../../model/recording.ts';
import { headerValue } from '../../protocol/headers.ts';
import { holdsPlaceholder } from '../../protocol/placeholders.ts';
import { inert } from './text.ts';

/** Longer requests are left to the evidence. */
const LONGEST_BODY = 4000;
/** curl adds these unless it is told to leave them out. */
const CURL_DEFAULTS = ['Accept', 'Content-Type'];

/** One word for a POSIX shell. What cannot be printed is written as bytes, which needs bash or zsh. */
export function shellWord(text: string, encoding: 'utf8' | 'latin1' = 'utf8'): string {
  if (/^[\w@%+=,./-]+$/.test(text)) return text;
  const printable = inert(text) === text && (encoding === 'utf8' || /^[ -~]*$/.test(text));
  if (printable) return `'${text.replaceAll("'", "'\\''")}'`;
  const bytes = Buffer.from(text, encoding).toString('latin1');
  return `$'${bytes.replace(/[^ -~]|['\\#]|:(?=:)/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)}'`;
}

function curlLine({ request, response }: Exchange, target: string): string {
  const url = /^https?:\/\//.test(target) ? target : undefined;
  const origin = url && /^https?:\/\/[^/?#]*/.exec(url)?.[0];
  const unknown = request.path ? `"$ORIGIN"${shellWord(request.path)}` : '"$URL"';
  const address = url ? shellWord(request.path ? origin + request.path : url) : unknown;
  const ownHost = origin?.replace(/^.*[/@]/, '') ?? 'localhost';
  const headers = request.headers
    .filter(
      ([name, value]) => !/^(content-length|connection)$/i.test(name) && !(/^host$/i.test(name) && value === ownHost),
    )
    .map(([name, value]) => (value === '' ? `${name};` : `${name}: ${value}`));
  const absent = CURL_DEFAULTS.filter((name) => headerValue(request.headers, name) === undefined);
  return [
    `curl -i${response?.events ? 'N' : ''}${/[[{]/.test(address) ? 'g' : ''} -X ${shellWord(request.method)} ${address}`,
    ...[...headers, ...absent.map((name) => `${name}:`)].map((header) => `-H ${shellWord(header, 'latin1')}`),
    ...(request.body ? [`--data-raw ${shellWord(request.body)}`] : []),
  ].join(' ');
}

/** A shell command that sends an exchange's request again. Secrets in it are placeholders. */
export function reproduction({ target, exchanges }: Evidence, exchange: Exchange): string | undefined {
  if (exchange.request.body.length > LONGEST_BODY) return undefined;
  // The link to an authorization server is named by its origin.
  if (exchange.link) return URL.canParse(exchange.link) ? curlLine(exchange, exchange.link) : undefined;
  if (exchange.transport !== 'stdio') return curlLine(exchange, target.name);
  const handshake = exchanges.filter(
    ({ id, connection, request }) =>
      exchange.era === 'legacy' &&
      id < exchange.id &&
      connection === exchange.connection &&
      /"method":"(initialize|notifications\/initialized)"/.test(request.body),
  );
  const lines = [...handshake, exchange].map(({ request }) => shellWord(request.body));
  // A server may exit at the end of its input without answering.
  return `(printf '%s\\n' ${lines.join(' ')}; sleep 2) | ${target.command?.map((word) => shellWord(word)).join(' ') ?? target.name}`;
}

/** What the reader must fill in before a command will work. */
export function blanksIn(command: string): string | undefined {
  const address = /^curl \S+ -X \S+ "(\$\w+)"/.exec(command)?.[1];
  const steps = [
    address && `serve the target over HTTP and set ${address}`,
    holdsPlaceholder(command) && 'put values in place of [redacted-…]',
  ].filter(Boolean);
  return steps.length > 0 ? `(first ${steps.join(', and ')})` : undefined;
}
