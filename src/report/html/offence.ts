import type { Exchange, Finding, Job } from '../../evidence/types.ts';
import { dig, parseJson, splitPath } from '../../protocol/json.ts';
import type { StreamEvent, Trip, WireRequest, WireResponse } from '../../transport/types.ts';
import type { Path } from './json-lines.ts';

type Message = WireRequest | WireResponse | StreamEvent;

/** The parts of an exchange that a finding points at. */
export interface Offence {
  message?: Message;
  path?: Path;
  status?: boolean;
  /** The finding's words in lower case, among which header names are looked up. */
  words?: ReadonlySet<string>;
}

export const textOf = (message: Message): string => ('data' in message ? message.data : message.body);

const repliesOf = ({ response }: Trip): Message[] => response?.events ?? (response ? [response] : []);

/** How well a message fits: by the steps of the path that it has, and best if it holds the reported value. */
function fit(message: Message, path: Path, actual: string | undefined): number {
  const root = parseJson(textOf(message));
  if (typeof root !== 'object' || root === null) return -1;
  const steps = path.findIndex((_, index) => dig(root, ...path.slice(0, index + 1)) === undefined);
  if (steps >= 0) return (steps === 0 && path.length > 1 ? -1 : steps) + (actual === 'nothing' ? path.length + 1 : 0);
  const value = dig(root, ...path);
  return path.length + (typeof value !== 'object' && JSON.stringify(value) === actual ? 1 : 0);
}

function holderOf(path: Path, { actual }: Finding, exchange: Exchange, job: Job): Message | undefined {
  const forwarded = (exchange.origin ?? []).map(({ request }) => request);
  // A client is judged by what it sent; everything else by what it answered or passed on.
  const suspects = job === 'client' ? [exchange.request] : [...repliesOf(exchange), ...forwarded];
  const plausible = suspects.filter(
    (message) => path.length === 1 || dig(parseJson(textOf(message)), path[0] as string) !== undefined,
  );
  const fits = plausible.map((message) => fit(message, path, actual));
  const best = fits.reduce((one, other) => Math.max(one, other), 0);
  return plausible[fits.indexOf(best)];
}

export function offenceOf(finding: Finding, exchange: Exchange, job: Job): Offence {
  const { message, subject, expected, actual, rule } = finding;
  const words = new Set(
    [message, subject, finding.path, expected]
      .join(' ')
      .toLowerCase()
      .match(/[\w-]+/g),
  );
  const path = splitPath(finding.path ?? '');
  const isHeader = [exchange.request, exchange.response].some((side) =>
    side?.headers.some(([name]) => name.toLowerCase() === String(path.at(-1)).toLowerCase()),
  );
  return {
    message: path.length > 0 && !(isHeader && path.length === 1) ? holderOf(path, finding, exchange, job) : undefined,
    path,
    status:
      path.length === 0 && (exchange.expect?.rule === rule || words.has('status') || /^HTTP \d/.test(actual ?? '')),
    words,
  };
}
