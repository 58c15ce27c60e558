import type { Finding } from '../../model/evidence.ts';
import { dig, isObject, jsonText, parseJson, splitPath } from '../../model/json.ts';
import type { Exchange } from '../../model/recording.ts';
import type { StreamEvent, Trip, WireRequest, WireResponse } from '../../model/wire.ts';
import { errorText } from '../../protocol/outcome.ts';
import { viewOf } from '../../protocol/view.ts';
import type { Path } from './json-lines.ts';

export type Message = WireRequest | WireResponse | StreamEvent;

/** The parts of an exchange that a finding points at. */
export interface Offence {
  messages?: Message[];
  path?: Path;
  status?: boolean;
  /** The finding's words in lower case, among which header names are looked up. */
  words?: ReadonlySet<string>;
}

const MOST_HOLDERS = 4;
/** A finding may quote only the start of an error. */
const QUOTED_LENGTH = 60;

const textOf = (message: Message): string => ('data' in message ? message.data : message.body);

const repliesOf = ({ response }: Trip): Message[] => response?.events ?? (response ? [response] : []);

/** How well a message fits: by the steps of the path that it has, and best if it holds what was reported. */
function fit(message: Message, path: Path, actual: string | undefined): number {
  const root = parseJson(textOf(message));
  const steps = path.findIndex((_, index) => dig(root, ...path.slice(0, index + 1)) === undefined);
  if (!isObject(root) || (steps === 0 && path.length > 1)) return -1;
  if (steps >= 0) return steps + (actual === 'nothing' ? path.length + 1 : 0);
  const value = dig(root, ...path);
  return path.length + (typeof value !== 'object' && jsonText(value) === actual ? 1 : 0);
}

/** A finding names no event, so all that fit it equally well are returned. */
function holdersOf(path: Path, { actual }: Finding, exchange: Exchange, inRequest: boolean): Message[] {
  const forwarded = (exchange.origin ?? []).map(({ request }) => request);
  const suspects = inRequest ? [exchange.request] : [...repliesOf(exchange), ...forwarded];
  const fits = suspects.map((message) => fit(message, path, actual));
  const best = fits.reduce((one, other) => Math.max(one, other), 0);
  return suspects.filter((_, index) => fits[index] === best).slice(0, MOST_HOLDERS);
}

/** Where the reply holds the error whose text a finding quotes. */
function quotedError(exchange: Exchange, actual: string): Path {
  const view = viewOf(exchange);
  if (!actual || errorText(view)?.slice(0, QUOTED_LENGTH) !== actual.slice(0, QUOTED_LENGTH)) return [];
  const holder = view.method === 'tasks/get' && view.result ? ['result'] : [];
  return [...holder, ...(dig(view.reply, ...holder, 'error') ? ['error', 'message'] : ['result', 'content'])];
}

export function offenceOf(finding: Finding, exchange: Exchange, inRequest: boolean): Offence {
  const { message, subject, expected, actual = '', rule } = finding;
  const text = [message, subject, finding.path, expected].join(' ').toLowerCase();
  const path = finding.path ? splitPath(finding.path) : quotedError(exchange, actual);
  if (path.length > 0) {
    const named = [subject, path.at(-1)].map((name) => String(name).toLowerCase());
    return { messages: holdersOf(path, finding, exchange, inRequest), path, words: new Set(named) };
  }
  const words = new Set(text.match(/[\w-]+/g));
  const isUnexpected = exchange.expect?.rule === rule && exchange.expect.anyOf.some(({ reply }) => reply !== 'any');
  return { words, status: isUnexpected || words.has('status') || /^HTTP \d/.test(actual) };
}
