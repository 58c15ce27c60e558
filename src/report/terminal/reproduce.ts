import { isAbridged } from '../../corpus/abridge.ts';
import type { Evidence } from '../../model/evidence.ts';
import type { Exchange } from '../../model/recording.ts';
import { headerValue } from '../../protocol/headers.ts';
import { holdsPlaceholder } from '../../protocol/placeholders.ts';
import { requestsLeadingTo } from '../prelude.ts';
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

const SESSION = /^mcp-session-id$/i;
const secondsOf = ({ sentAt, endedAt }: Exchange): number => Math.ceil((endedAt - sentAt) / 1000) + 1;

/** With `inSession`, the session is the one that the shell has just opened. */
function curlLine(exchange: Exchange, target: string, inSession: boolean): string {
  const { request, response, end } = exchange;
  const url = /^https?:\/\//.test(target) ? target : undefined;
  const origin = url && /^https?:\/\/[^/?#]*/.exec(url)?.[0];
  const unknown = request.path ? `"$ORIGIN"${shellWord(request.path)}` : '"$URL"';
  const address = url ? shellWord(request.path ? origin + request.path : url) : unknown;
  const ownHost = origin?.replace(/^.*[/@]/, '') ?? 'localhost';
  const headers = request.headers
    .filter(
      ([name, value]) => !/^(content-length|connection)$/i.test(name) && !(/^host$/i.test(name) && value === ownHost),
    )
    .map(([name, value]) => {
      if (inSession && SESSION.test(name)) return '"$SESSION"';
      return shellWord(value === '' ? `${name};` : `${name}: ${value}`, 'latin1');
    });
  const absent = CURL_DEFAULTS.filter((name) => headerValue(request.headers, name) === undefined);
  return [
    `curl -sSi${response?.events ? 'N' : ''}${/[[{]/.test(address) ? 'g' : ''} -X ${shellWord(request.method)} ${address}`,
    ...(['cancelled', 'held-open', 'timeout'].includes(end) ? [`-m ${secondsOf(exchange)}`] : []),
    ...[...headers, ...absent.map((name) => `${name}:`)].map((header) => `-H ${header}`),
    ...(request.body ? [`--data-raw ${shellWord(request.body)}`] : []),
  ].join(' ');
}

const overlaps = (one: Exchange, next: Exchange | undefined): boolean =>
  next !== undefined && next.sentAt < one.endedAt;

function overHttp(chain: Exchange[], target: string): string[] {
  const [first] = chain as [Exchange];
  const session = chain.length > 1 ? headerValue(first.response?.headers, 'mcp-session-id') : undefined;
  const steps = chain.map((exchange, index) => {
    const inSession = session !== undefined && headerValue(exchange.request.headers, 'mcp-session-id') === session;
    const line = curlLine(exchange, target, inSession);
    if (session && index === 0) return `SESSION=$(${line} | grep -i '^mcp-session-id:' | tr -d '\\r');`;
    if (index === chain.length - 1) return line;
    return overlaps(exchange, chain[index + 1]) ? `${line} &` : `${line}; echo;`;
  });
  return steps.some((step) => step.endsWith('&')) ? [...steps.slice(0, -1), `${steps.at(-1)}; wait`] : steps;
}

function overStdio(chain: Exchange[], { command, name }: Evidence['target']): string[] {
  const server = command?.map((word) => shellWord(word)).join(' ') ?? name;
  return chain.map((exchange, index) => {
    const send = `${index === 0 ? '(' : ''}printf '%s\\n' ${shellWord(exchange.request.body)};`;
    // A server may exit at the end of its input without answering.
    if (index === chain.length - 1) return `${send} sleep ${secondsOf(exchange) + 1}) | ${server}`;
    return overlaps(exchange, chain[index + 1]) ? send : `${send} sleep ${secondsOf(exchange)};`;
  });
}

/**
 * Shell commands that send an exchange's request again, after those that led to it. They can be joined by spaces or
 * by line ends. Secrets in them are placeholders.
 */
export function reproduction(evidence: Evidence, exchange: Exchange): string[] | undefined {
  const chain = requestsLeadingTo(exchange, evidence);
  if (!chain || chain.some(({ request }) => request.body.length > LONGEST_BODY || isAbridged(request.body)))
    return undefined;
  // The link to an authorization server is named by its origin.
  if (exchange.link) return URL.canParse(exchange.link) ? overHttp(chain, exchange.link) : undefined;
  return exchange.transport === 'stdio' ? overStdio(chain, evidence.target) : overHttp(chain, evidence.target.name);
}

/** What the reader must fill in before a command will work. */
export function blanksIn(command: string): string | undefined {
  const address = /^(?:SESSION=\$\()?curl \S+ -X \S+ "(\$\w+)"/.exec(command)?.[1];
  const steps = [
    address && `serve the target over HTTP and set ${address}`,
    holdsPlaceholder(command) && 'put values in place of [redacted-…]',
  ].filter(Boolean);
  return steps.length > 0 ? `(first ${steps.join(', and ')})` : undefined;
}
