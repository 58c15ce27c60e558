import { isObject, type JsonObject } from '../model/json.ts';
import { headerValue } from '../protocol/headers.ts';
import { NEWEST_LEGACY } from '../protocol/revisions.ts';
import type { View } from '../protocol/view.ts';
import { CLIENT_INFO } from './compose.ts';
import type { Identity, Outgoing } from './outgoing.ts';
import type { Channel, RunState } from './run-state.ts';

/** The part of a `Sender` that a handshake needs. */
interface SessionSender {
  run: RunState;
  channel: Channel;
  send(outgoing: Outgoing): Promise<View>;
}

export interface Opening extends Pick<Outgoing, 'identity' | 'expect' | 'purpose' | 'label'> {
  revision?: string;
  capabilities?: JsonObject;
}

/** How long a run that has been halted waits for a session to end. */
const LAST_WORD_MS = 1_000;

export function isInitializeResult(result: JsonObject | undefined): boolean {
  return typeof result?.protocolVersion === 'string' && (isObject(result.capabilities) || isObject(result.serverInfo));
}

/** Sends `initialize`. If it succeeds, the sender speaks in the new session from then on. */
export async function initialize(sender: SessionSender, opening: Opening = {}): Promise<View> {
  const { revision = NEWEST_LEGACY, capabilities = {}, ...notes } = opening;
  sender.channel.session = undefined;
  const params = { protocolVersion: revision, capabilities, clientInfo: CLIENT_INFO };
  const view = await sender.send({ ...notes, era: 'legacy', request: { method: 'initialize', params } });
  return adopt(sender, view, opening.identity);
}

/** Makes the sender speak in the session that this `initialize` opened, if it opened one. */
export function adopt(sender: SessionSender, view: View, identity: Identity | undefined): View {
  const number = ++sender.run.tally.sessions;
  view.exchange.session = number;
  if (!isInitializeResult(view.result)) return view;
  const agreed = view.result?.protocolVersion as string;
  view.exchange.revision = agreed;
  sender.channel.session = {
    number,
    revision: agreed,
    id: headerValue(view.exchange.response?.headers, 'mcp-session-id'),
    identity,
  };
  return view;
}

export async function confirm(sender: SessionSender, { identity, purpose }: Opening = {}): Promise<void> {
  if (sender.channel.session) sender.channel.session.confirmed = true;
  await sender.send({ era: 'legacy', request: { method: 'notifications/initialized' }, identity, purpose });
}

/** The whole handshake. */
export async function openSession(sender: SessionSender, opening: Opening = {}): Promise<View> {
  const view = await initialize(sender, opening);
  if (sender.channel.session) await confirm(sender, opening);
  return view;
}

/** Notes each session that a reply opens or ends, whichever case sent the request. */
export function trackSessions({ openSessions }: RunState, view: View, identity: Identity | undefined): void {
  const { request, response, session: number = 0, case: caseName, purpose } = view.exchange;
  const id = headerValue(response?.headers, 'mcp-session-id');
  if (view.method === 'initialize' && view.result && id !== undefined) {
    const revision = String(view.result.protocolVersion ?? NEWEST_LEGACY);
    openSessions.set(id, { session: { number, id, revision, identity }, caseName });
  } else if (request.method === 'DELETE' && (purpose === 'housekeeping' || String(view.status)[0] === '2'))
    openSessions.delete(headerValue(request.headers, 'mcp-session-id') ?? '');
}

/** Leaves no session of ours behind on the server, even after the run has been halted. */
export async function endSession(sender: SessionSender): Promise<void> {
  const { session } = sender.channel;
  const { halted, options } = sender.run;
  if (session?.id === undefined) return;
  await sender.send({
    era: 'legacy',
    httpMethod: 'DELETE',
    label: 'clean-up',
    purpose: 'housekeeping',
    identity: session.identity,
    ...(halted !== undefined && { once: true, timeoutMs: Math.min(options.timeoutMs, LAST_WORD_MS) }),
  });
}
