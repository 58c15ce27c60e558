import type { Answer, LiveCase, LiveStep, RecordedCase } from '../model/case.ts';
import { childPath, isNumber, isObject, type Json, type JsonObject, jsonText } from '../model/json.ts';
import { ErrorCode } from '../protocol/constants.ts';
import { holdsPlaceholder } from '../protocol/placeholders.ts';
import { isThrottled, type View, viewOf } from '../protocol/view.ts';
import { exchangesOf } from './recorded.ts';
import { ANY, normalised } from './wildcards.ts';

/** Members of the protocol that a server mints anew each time, and that a client hands back. */
const HANDLES = ['nextCursor', 'requestState', 'taskId'];
const HINTS = ['ttlMs', 'ttl', 'pollIntervalMs', 'pollInterval'];
const TRACE_ID = /^(request|trace|span|correlation)[_-]?id$/i;

/** Keeps recorded text from being read as a variable. */
const literal = (text: string): string => text.replace(/\{\{\s*[\w.[\]-]+\s*\}\}/g, '\\$&');

/** What a new result must hold in place of a recorded value. `isOutput` marks a tool's structured output. */
function patternOf(value: Json | undefined, key: string, isOutput: boolean): Json | undefined {
  if (TRACE_ID.test(key) || (!isOutput && [...HANDLES, ...HINTS].includes(key))) return ANY;
  if (typeof value === 'string') return literal(normalised(value)).replace(/\[redacted-\d+\]/g, ANY);
  if (isNumber(value)) return normalised(`${key}:${value}`).endsWith('}}') ? ANY : value;
  if (Array.isArray(value)) return value.map((item) => patternOf(item, '', isOutput) as Json);
  if (!isObject(value)) return value;
  const names = Object.keys(value);
  const stable = names.filter(
    (name) => normalised(name) === name && !holdsPlaceholder(name) && (isOutput || name !== '_meta'),
  );
  const members = stable.map((name) => [
    literal(name),
    patternOf(value[name], name, isOutput || name === 'structuredContent'),
  ]);
  return Object.fromEntries(isOutput && stable.length === names.length ? [...members, [ANY, false]] : members);
}

/** The values that the server minted so far, and where. */
class Minted {
  readonly #places = new Map<string, { step: LiveStep; path: string; variable: string }>();
  /** What the client said first is no value of the server's, even if the server repeats it. */
  readonly #clientsOwn = new Set<string>();
  #count = 0;

  learn(value: Json | undefined, step: LiveStep, path: string, key: string | number = ''): void {
    if (typeof value === 'object' && value !== null) {
      for (const [name, inner] of Object.entries(value)) {
        const child = Array.isArray(value) ? Number(name) : name;
        this.learn(inner, step, childPath(path, child), child);
      }
    } else if (
      typeof value === 'string' &&
      !this.#clientsOwn.has(value) &&
      (HANDLES.includes(String(key)) || /^(\S*\{\{\*uuid\}\}\S*|\[redacted-\d+\])$/.test(normalised(value)))
    ) {
      this.#places.set(value, { step, path, variable: `minted${this.#count++}` });
    }
  }

  /** A request's value, with a variable wherever it hands a minted value back. */
  handBack(value: Json | undefined, key = ''): Json | undefined {
    if (Array.isArray(value)) return value.map((item) => this.handBack(item, key) as Json);
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([name, inner]) => [literal(name), this.handBack(inner, name)]),
      );
    if (typeof value !== 'string') return value;
    // A cursor such as "2" may also be an ordinary argument.
    const isHandle =
      /^(cursor|requestState|taskIds?)$/.test(key) || normalised(value) !== value || holdsPlaceholder(value);
    const place = isHandle ? this.#places.get(value) : undefined;
    if (!place) {
      if (isHandle) this.#clientsOwn.add(value);
      return literal(value);
    }
    place.step.capture = { ...place.step.capture, [place.variable]: place.path };
    return `{{${place.variable}}}`;
  }
}

/** A refusal of the recorded credentials, session or headers would not happen again, since those are made anew. */
function isReplayable(view: View): boolean {
  const { sent, method, status = 200, code, result, reply, messages } = view;
  if (sent !== 'request' || method === 'initialize' || isThrottled(view)) return false;
  if (method === 'subscriptions/listen' && !reply) return messages.length > 0;
  // How often a task is found at work depends on timing.
  if (result) return method !== 'tasks/get' || result.status !== 'working';
  const isAboutContent = [ErrorCode.methodNotFound, ErrorCode.missingCapability, ErrorCode.unsupportedVersion].includes(
    code as never,
  );
  return typeof code === 'number' && (status < 400 || status >= 500 || isAboutContent);
}

function answerOf({ method, result, code, reply, messages }: View): Answer {
  if (!reply) return { events: [{ method: messages[0]?.method }] };
  if (!result) return { error: code as number };
  if (method === 'subscriptions/listen') return { reply: 'stream' };
  return { reply: result.isError === true ? 'result' : 'success', body: { result: patternOf(result, '', false) } };
}

/** Why the replayed request is not quite the recorded one, if it is not. */
function whyInexact({ messages }: View, params: Json | undefined): string | undefined {
  if (holdsPlaceholder(jsonText(params))) return 'a placeholder was sent for a redacted value';
  const asked = messages.some((message) => 'method' in message && 'id' in message && message.method !== 'ping');
  return asked ? "the server's questions got made-up answers" : undefined;
}

/** A recorded conversation as a live case: each request is sent again and must get the answer it got then. */
export function asRegressionCase(recorded: RecordedCase): LiveCase {
  const views = exchangesOf(recorded, 0).map((exchange) => viewOf(exchange));
  const minted = new Minted();
  const steps = views.filter(isReplayable).map((view) => {
    const {
      method = '',
      params: { _meta, ...given },
    } = view;
    const params = minted.handBack(given);
    const because = whyInexact(view, params);
    const step: LiveStep = {
      label: literal([method, given.name ?? given.uri].filter((part) => typeof part === 'string').join(' ')),
      request: { method, params },
      meta: minted.handBack(view.meta) as JsonObject,
      expect: because ? [answerOf(view), { reply: 'any', severity: 'warning', because }] : answerOf(view),
      ...(method === 'tasks/get' && { settles: true }),
    };
    minted.learn(view.result, step, 'result');
    return step;
  });
  const { name, era } = recorded;
  if (era === 'modern') return { name, era, requires: [], steps };
  const handshake = views.find(({ method }) => method === 'initialize');
  const capabilities = handshake?.params.capabilities;
  const opening = {
    revision: views.at(-1)?.exchange.revision,
    capabilities: isObject(capabilities) ? capabilities : {},
  };
  return { name, era: 'both', requires: [], steps, opening };
}
