import {
  type Answer,
  type HeaderMap,
  IDENTITIES,
  type LiveCase,
  type LiveStep,
  type RecordedCase,
  type RecordedStep,
} from '../model/case.ts';
import { groupBy } from '../model/collections.ts';
import { isObject, type JsonObject, jsonText, mapScalars } from '../model/json.ts';
import { ErrorCode } from '../protocol/constants.ts';
import { awaitsAnswer, isThrottled, type View } from '../protocol/view.ts';
import { callersOf, FIRST_IDENTITY, readOnlyHints, wasRefused } from './callers.ts';
import { checksOf } from './captures.ts';
import { handlesIn } from './follow.ts';
import { viewsOf } from './recorded.ts';
import { outcomeOf } from './select.ts';

// A recorded conversation as a live case: each request is sent again, and must get the answer that it got then.

const PLACEHOLDERS = /\[(redacted-\d+)\]/g;
const PROTOCOL_HEADERS = ['accept', 'content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name', 'mcp-session-id'];
const ABOUT_CONTENT: unknown[] = [ErrorCode.methodNotFound, ErrorCode.missingCapability, ErrorCode.unsupportedVersion];

export const isAboutCaller = ({ status }: View): boolean => status === 401 || status === 403;

/** The handshake, the standing stream and the end of a session are made anew, and so are waits for a quota or a task. */
function isPlumbing(view: View, later: View[]): boolean {
  const { sent, method, result, params } = view;
  if (['notification', 'response', 'no-message'].includes(sent)) return !isAboutCaller(view);
  if (method === 'initialize') return result !== undefined;
  if (method === 'tasks/get' && result?.status === 'working') return true;
  const asked = ({ _meta, ...rest }: JsonObject) => jsonText(rest);
  return isThrottled(view) && later.some((next) => next.method === method && asked(next.params) === asked(params));
}

/** What a recorded step demands of its replay. */
export function answerOf(view: View, { capture, mayDiffer, anyOrder, checks }: RecordedStep): Answer {
  const { method, status, reply, messages } = view;
  if (isAboutCaller(view) || (!reply && (status ?? 0) >= 400)) return { status, reply: 'refusal', exact: true, checks };
  if (method === 'initialize' && view.result) {
    // Each release has a new version.
    const marks = ['result.serverInfo.version', ...(mayDiffer ?? [])];
    return { reply: 'result', body: outcomeOf(view), exact: true, mayDiffer: marks, anyOrder, checks };
  }
  if (!reply) return { events: [{ method: messages[0]?.method }], checks };
  if (method === 'subscriptions/listen' && view.result) return { reply: 'stream', checks };
  const kind = view.error ? { error: 'any' as const } : { reply: 'result' as const };
  return { ...kind, body: outcomeOf(view), exact: true, capture, mayDiffer, anyOrder, checks };
}

function whyUnanswered(view: View): string | undefined {
  if (isThrottled(view))
    return 'it was recorded while the server limited requests; remove the step, or record it again';
  const listens = view.method === 'subscriptions/listen' && view.messages.length > 0;
  return view.reply || listens || wasRefused(view)
    ? undefined
    : 'it has no recorded answer; remove the step, or record it again';
}

function whyNobody(caller: string): string | undefined {
  if (caller === FIRST_IDENTITY || IDENTITIES.some((name) => name === caller)) return undefined;
  return `we cannot tell who sent it (${caller}); give the step "identity: ${FIRST_IDENTITY}" or "identity: secondIdentity"`;
}

/** A request that was refused for its form is sent with the headers that it had, and not with correct ones. */
function stimulusOf(
  view: View,
  params: JsonObject,
): Pick<LiveStep, 'request' | 'meta' | 'headers' | 'body' | 'httpMethod'> {
  const { sent, method, status = 200, code, exchange } = view;
  const { _meta, ...given } = params;
  const malformed = status >= 400 && status < 500 && !isAboutCaller(view) && !ABOUT_CONTENT.includes(code);
  const stated = exchange.request.headers.filter(([name]) =>
    /^(mcp-(?!param-)|accept$|content-type$|origin$)/i.test(name),
  );
  const headers: HeaderMap = Object.fromEntries([
    ...PROTOCOL_HEADERS.map((name) => [name, null]),
    ...stated.map(([name, value]) => [name.toLowerCase(), value]),
  ]);
  // Only 404 is about the session, which no longer exists now either. Other refusals need a live one.
  if (status !== 404 && headers['mcp-session-id']) delete headers['mcp-session-id'];
  if (sent !== 'request') return { httpMethod: exchange.request.method, body: exchange.request.body, headers };
  return {
    request: { method, params: given },
    meta: isObject(_meta) ? _meta : {},
    headers: malformed ? headers : undefined,
  };
}

/** What the recorded client answered to the requests that a legacy server made while it served this one. */
function responsesTo({ messages }: View, views: View[], position: number): JsonObject[] {
  const asked = messages.filter((message) => awaitsAnswer(message) && message.method !== 'ping');
  return asked.flatMap(({ id }) => {
    const { result, error } =
      views.slice(position).find((later) => later.sent === 'response' && later.id === id)?.request ?? {};
    if (result === undefined) return error === undefined ? [] : { error };
    return { result };
  });
}

/** The steps to send, each with its position among the recorded ones. */
export function replayedSteps(recorded: RecordedCase): [position: number, step: LiveStep][] {
  // Variables stay as they are written, and get their values as the case is played.
  const views = viewsOf({ ...recorded, recordedValues: undefined });
  const isReadOnly = readOnlyHints(views);
  const unnamed = views.filter((_, index) => !recorded.steps[index]?.identity);
  const guesses = callersOf(unnamed, [], (view) => isReadOnly(view) ?? false);
  const asksMore = views.some(({ sent, method }) => sent === 'request' && method !== 'initialize');
  const supplied = Object.keys(recorded.supply ?? {});
  const handles = handlesIn(views).filter(({ value }) => !supplied.includes(String(value).slice(1, -1)));
  const [given, used] = [groupBy(handles, ({ from }) => from), groupBy(handles, ({ by }) => by)];
  const checks = checksOf(recorded);
  const variableOf = (use: (typeof handles)[number]) => `given-${use.from}-${use.by}-${used.get(use.by)?.indexOf(use)}`;

  return views.flatMap((view, position): [number, LiveStep][] => {
    const step = recorded.steps[position] as RecordedStep;
    const caller = step.identity ?? (guesses.shift() as string);
    // A transcript that holds nothing but a handshake is about that.
    const isSubject = view.method === 'initialize' && view === views[0] && !asksMore;
    if (!isSubject && isPlumbing(view, isThrottled(view) ? views.slice(position + 1) : [])) return [];
    const params = mapScalars(view.params, (value, path) => {
      const use = used.get(position)?.find(({ at }) => String(at) === String(path));
      if (use || typeof value !== 'string') return use ? `{{${variableOf(use)}}}` : value;
      return value.replace(PLACEHOLDERS, (whole, name) => (supplied.includes(name) ? `{{${name}}}` : whole));
    });
    const [, hidden] = new RegExp(PLACEHOLDERS.source).exec(jsonText(params)) ?? [];
    const handed = (given.get(position) ?? []).map((use) => [variableOf(use), use.selector]);
    const capture = { ...step.capture, ...Object.fromEntries(handed) };
    const { name, uri } = view.params;
    const responses = responsesTo(view, views, position);
    const live: LiveStep = {
      label:
        step.label ??
        [view.method ?? view.exchange.request.method, name ?? uri].filter((part) => typeof part === 'string').join(' '),
      ...stimulusOf(view, params),
      identity: IDENTITIES.find((known) => known === caller),
      expect: answerOf(view, {
        ...step,
        checks: checks[position],
        capture: Object.keys(capture).length > 0 ? capture : undefined,
      }),
      settles: view.method === 'tasks/get' || undefined,
      unsendable: whyNobody(caller) ?? whyUnanswered(view),
      harmless: (wasRefused(view) || isReadOnly(view)) && Object.keys(capture).length === 0,
      doubt:
        hidden &&
        `[${hidden}] was sent in place of a redacted value; add supply: { ${hidden}: "\${VARIABLE}" } to the file`,
      responses: responses.length > 0 ? responses : undefined,
    };
    return [[position, live]];
  });
}

export function asRegressionCase(recorded: RecordedCase, steps: LiveStep[]): LiveCase {
  const { name, era, supply } = recorded;
  if (era === 'modern') return { name, era, requires: [], recorded: true, supply, steps };
  const views = viewsOf(recorded);
  const capabilities = views.find(({ method }) => method === 'initialize')?.params.capabilities;
  const opening = {
    revision: views.findLast(({ exchange }) => exchange.revision)?.exchange.revision,
    capabilities: isObject(capabilities) ? capabilities : {},
  };
  return { name, era: 'both', requires: [], recorded: true, supply, steps, opening };
}
