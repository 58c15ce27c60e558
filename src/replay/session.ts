import { LEGACY_REVISIONS } from '../protocol/constants.ts';
import { headerValue } from '../protocol/headers.ts';
import { isObject, type JsonObject } from '../protocol/json.ts';
import type { View } from '../protocol/view.ts';
import { CLIENT_INFO } from './compose.ts';
import type { Draft, Lane } from './lane.ts';

export interface Opening extends Pick<Draft, 'identity' | 'expect' | 'unjudged' | 'label'> {
  revision?: string;
  capabilities?: JsonObject;
}

export function isInitializeResult(result: JsonObject | undefined): boolean {
  return typeof result?.protocolVersion === 'string' && (isObject(result.capabilities) || isObject(result.serverInfo));
}

/** Sends `initialize`. If it succeeds, the lane speaks in the new session from then on. */
export async function initialize(lane: Lane, opening: Opening = {}): Promise<View> {
  const { revision = LEGACY_REVISIONS[0], capabilities = {}, ...notes } = opening;
  lane.link.session = undefined;
  const params = { protocolVersion: revision, capabilities, clientInfo: CLIENT_INFO };
  const view = await lane.send({ ...notes, era: 'legacy', request: { method: 'initialize', params } });
  const number = ++lane.stage.tally.sessions;
  view.exchange.session = number;
  if (!isInitializeResult(view.result)) return view;
  const agreed = view.result?.protocolVersion as string;
  view.exchange.revision = agreed;
  lane.link.session = { number, revision: agreed, id: headerValue(view.exchange.response?.headers, 'mcp-session-id') };
  return view;
}

export async function confirm(lane: Lane, { identity, unjudged }: Opening = {}): Promise<void> {
  await lane.send({ era: 'legacy', request: { method: 'notifications/initialized' }, identity, unjudged });
}

/** The whole handshake. */
export async function openSession(lane: Lane, opening: Opening = {}): Promise<View> {
  const view = await initialize(lane, opening);
  if (lane.link.session) await confirm(lane, opening);
  return view;
}

/** Leaves no session of ours behind on the server. */
export async function endSession(lane: Lane, { identity }: Opening = {}): Promise<void> {
  if (lane.link.session?.id === undefined || lane.stage.halted) return;
  await lane.send({ era: 'legacy', httpMethod: 'DELETE', label: 'clean-up', unjudged: true, identity });
}
