import { headersOf } from '../cases/recorded.ts';
import type { Era, Stimulus } from '../model/case.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject, jsonText, splitPath } from '../model/json.ts';
import { TOOL_NAME, TOOL_VERSION } from '../model/package.ts';
import type { Header, WireRequest } from '../model/wire.ts';
import { MetaKey, MODERN_REVISION, NAME_SOURCE } from '../protocol/constants.ts';
import { encodeHeaderValue } from '../protocol/headers.ts';
import { has } from '../protocol/revisions.ts';
import { scanHeaderAnnotations } from '../schema/header-annotations.ts';

export const CLIENT_INFO = { name: TOOL_NAME, version: TOOL_VERSION };

/** What a request is derived from, besides its stimulus. */
export interface Context {
  era: Era;
  http: boolean;
  id: number;
  capabilities: JsonObject;
  session?: { id?: string; revision: string };
  /** The user's own headers. */
  headers: Header[];
  inputSchemaOf(tool: Json | undefined): Json | undefined;
}

/** A copy with the member at a path replaced; undefined leaves it out. */
export function withMember(
  root: Json | undefined,
  [key, ...rest]: (string | number)[],
  value: Json | undefined,
): Json | undefined {
  if (key === undefined) return value;
  const inner = dig(root, key);
  if (inner === undefined && value === undefined) return root;
  const changed = withMember(inner, rest, value);
  if (Array.isArray(root) && typeof key === 'number')
    return root.toSpliced(key, 1, ...(changed === undefined ? [] : [changed]));
  const members = { ...(isObject(root) && root), [key]: changed };
  return Object.fromEntries(Object.entries(members).filter(([, member]) => member !== undefined));
}

function messageOf(
  { request = {}, meta, set, omit = [] }: Stimulus,
  { era, id, capabilities }: Context,
): Json | undefined {
  const isRequest = typeof request.method === 'string' && !request.method.startsWith('notifications/');
  let message: Json | undefined = { jsonrpc: '2.0', ...(isRequest && { id }), ...request };
  const derived = era === 'modern' &&
    request.method !== undefined && {
      [MetaKey.version]: MODERN_REVISION,
      [MetaKey.capabilities]: capabilities,
      [MetaKey.clientInfo]: CLIENT_INFO,
    };
  const stated = dig(request, 'params', '_meta');
  const members = Object.entries({ ...derived, ...(isObject(stated) && stated), ...meta }).filter(
    ([, value]) => value !== null,
  );
  if (members.length > 0) message = withMember(message, ['params', '_meta'], Object.fromEntries(members));
  for (const [path, value] of entriesOf(set)) message = withMember(message, splitPath(path), value);
  for (const path of omit) message = withMember(message, splitPath(path), undefined);
  return message;
}

function mirroredHeaders(message: Json | undefined, context: Context): Header[] {
  const [method, params] = [dig(message, 'method'), dig(message, 'params')];
  const version = dig(params, '_meta', MetaKey.version);
  const headers: Header[] = [['MCP-Protocol-Version', typeof version === 'string' ? version : MODERN_REVISION]];
  if (typeof method !== 'string') return headers;
  headers.push(['Mcp-Method', Buffer.from(method).toString('latin1')]);
  const name = dig(params, NAME_SOURCE.get(method) ?? '');
  if (typeof name === 'string') headers.push(['Mcp-Name', encodeHeaderValue(name)]);
  const schema = method === 'tools/call' ? context.inputSchemaOf(name) : undefined;
  for (const { header, path } of schema ? scanHeaderAnnotations(schema).mirrored : []) {
    const value = dig(params, 'arguments', ...path);
    if (value !== undefined && typeof value !== 'object')
      headers.push([`Mcp-Param-${header}`, encodeHeaderValue(String(value))]);
  }
  return headers;
}

function sessionHeaders({ session }: Context): Header[] {
  if (!session) return [];
  const version: Header[] = has(session.revision, 'versionHeader') ? [['MCP-Protocol-Version', session.revision]] : [];
  return session.id === undefined ? version : [...version, ['Mcp-Session-Id', session.id]];
}

function overridden(headers: Header[], names: string[], replacements: Header[]): Header[] {
  const replaced = new Set(names.map((name) => name.toLowerCase()));
  return [...headers.filter(([name]) => !replaced.has(name.toLowerCase())), ...replacements];
}

/** Derives the envelope, `_meta` and headers of a well-formed request, then applies what the stimulus changes. */
export function compose(stimulus: Stimulus, context: Context): WireRequest {
  const { httpMethod: method = 'POST', headers: changes = {} } = stimulus;
  const message = messageOf(stimulus, context);
  const body = stimulus.body ?? (stimulus.request ? jsonText(message) : '');
  if (!context.http) return { method, headers: [], body };
  const derived: Header[] = [
    ...(method === 'POST' ? [['Content-Type', 'application/json'] as Header] : []),
    ['Accept', method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream'],
    // Without this header a server may use any coding, including one that we cannot read.
    ['Accept-Encoding', 'gzip, deflate, br'],
    // Common firewalls refuse a request without one.
    ['User-Agent', `${TOOL_NAME}/${TOOL_VERSION}`],
    ...(context.era === 'modern' ? mirroredHeaders(message, context) : sessionHeaders(context)),
  ];
  const usual = overridden(
    derived,
    context.headers.map(([name]) => name),
    context.headers,
  );
  return { method, headers: overridden(usual, Object.keys(changes), headersOf(changes)), body };
}
