import type { Json, JsonObject } from '../../../model/json.ts';
import { jsonText } from '../../../model/json.ts';
import type { WireResponse } from '../../../model/wire.ts';
import {
  ErrorCode,
  isListMethod,
  LEGACY_REVISIONS,
  LISTS,
  MetaKey,
  MODERN_REVISION,
  TASKS_EXTENSION,
} from '../../../protocol/constants.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { type Reading, readTrip } from '../../../protocol/view.ts';
import type { Scenario } from '../scenario.ts';

const SERVER_INFO = { name: 'mcp-conform-scripted', version: '1.0.0' };
const UNCACHED = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };

export const bare = (status: number): WireResponse => ({ status, headers: [], body: '' });

function message(status: number, { id = null }: Reading, members: JsonObject): WireResponse {
  return { ...bare(status), body: jsonText({ jsonrpc: '2.0', id, ...members }) };
}

function failure(status: number, asked: Reading, code: number, text: string, data?: Json): WireResponse {
  return message(status, asked, { error: { code, message: text, data } });
}

function mentioned({ calls, steps }: Scenario): { method?: string; params?: JsonObject }[] {
  return [...calls, ...steps.map((step) => readTrip(step))];
}

export function capabilitiesOf(scenario: Scenario): JsonObject {
  const areas = new Set(mentioned(scenario).map(({ method }) => method?.split('/')[0]));
  const ifUsed = (area: string, value: JsonObject = {}) => (areas.has(area) ? value : undefined);
  return {
    tools: {},
    resources: ifUsed('resources'),
    prompts: ifUsed('prompts'),
    completions: ifUsed('completion'),
    extensions: ifUsed('tasks', { [TASKS_EXTENSION]: {} }),
  };
}

function toolsOf(scenario: Scenario): JsonObject[] {
  const names = mentioned(scenario).flatMap(({ method, params }) => (method === 'tools/call' && params?.name) || []);
  return [...new Set(names)].map((name) => ({ name, inputSchema: { type: 'object' } }));
}

function resultFor({ method, params }: Reading, scenario: Scenario): JsonObject | undefined {
  const modern = scenario.era === 'modern';
  if (method === 'server/discover') {
    const _meta = { [MetaKey.serverInfo]: SERVER_INFO };
    return { ...UNCACHED, supportedVersions: [MODERN_REVISION], capabilities: capabilitiesOf(scenario), _meta };
  }
  if (method === 'initialize') {
    const wanted = LEGACY_REVISIONS.find((revision) => revision === params.protocolVersion);
    const protocolVersion = scenario.revision ?? wanted ?? NEWEST_LEGACY;
    return { protocolVersion, capabilities: capabilitiesOf(scenario), serverInfo: SERVER_INFO };
  }
  if (isListMethod(method) && params.cursor === undefined)
    return { ...(modern && UNCACHED), [LISTS[method].member]: method === 'tools/list' ? toolsOf(scenario) : [] };
  return !modern && (method === 'ping' || method === 'logging/setLevel') ? {} : undefined;
}

/** What a server says to a client of the other era. */
export function stockRefusal(asked: Reading, { era }: Scenario): WireResponse {
  if (era === 'legacy') return failure(400, asked, ErrorCode.methodNotFound, 'Method not found');
  return failure(400, asked, ErrorCode.unsupportedVersion, 'Unsupported protocol version', {
    supported: [MODERN_REVISION],
    requested: String(asked.params.protocolVersion),
  });
}

/** The reply to a message for which the scenario has no step. */
export function stockReply(asked: Reading, scenario: Scenario): WireResponse {
  if (asked.sent === 'no-message') return bare(405);
  if (asked.sent === 'notification' || asked.sent === 'response') return bare(202);
  if (asked.method === undefined) return failure(400, asked, ErrorCode.invalidRequest, 'Invalid request');
  const result = resultFor(asked, scenario);
  if (result) return message(200, asked, { result });
  return mentioned(scenario).some(({ method }) => method === asked.method)
    ? failure(200, asked, ErrorCode.invalidParams, 'The scenario has no reply for these parameters')
    : failure(scenario.era === 'modern' ? 404 : 200, asked, ErrorCode.methodNotFound, 'Method not found');
}

/** A result that leaves a client nothing to validate, and so no reason to list the tools. */
export function toolError(asked: Reading): WireResponse {
  return message(200, asked, { result: { resultType: 'complete', isError: true, content: [] } });
}
