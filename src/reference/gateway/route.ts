import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { invalidParams } from '../front/errors.ts';
import type { Kind } from './config.ts';
import { Denial } from './errors.ts';
import type { Access, Backend, Call, Route } from './parts.ts';

const NOT_FOUND = { tools: 'Unknown tool', prompts: 'Unknown prompt', resources: 'Resource not found' };

/** `weather.forecast` for a tool or prompt. For a resource, `weather+file:///notes`, which is still a URI. */
export function publicName(kind: Kind, backend: Backend, name: string): string {
  return `${backend.name}${kind === 'resources' ? '+' : '.'}${name}`;
}

export function route(kind: Kind, name: string, backends: Backend[]): Route | undefined {
  const backend = backends.find((candidate) => name.startsWith(publicName(kind, candidate, '')));
  return backend && { kind, publicName: name, backend, name: name.slice(backend.name.length + 1) };
}

/** What is hidden from a caller looks the same as what does not exist. */
export function notFound({ kind, publicName: uri }: Access, reason: string): Denial {
  return new Denial(NOT_FOUND[kind], reason, kind === 'resources' ? { uri } : undefined);
}

/** The route behind a name that the caller may see. */
export function visibleRoute(call: Call, kind: Kind, name: string): Route | undefined {
  return call.parts.authorise(call, { kind, publicName: name })
    ? call.parts.route(kind, name, call.backends)
    : undefined;
}

/** Routes and authorises a request, without touching a backend. */
export function permittedRoute(
  call: Call,
  kind: Kind,
  name: Json | undefined,
  args: Json = {},
  partial = false,
): Route {
  if (typeof name !== 'string') throw invalidParams('The name or URI must be a string');
  const access = { kind, publicName: name };
  const found = call.parts.route(kind, name, call.backends);
  if (!found) throw notFound(access, 'no admitted backend has this name');
  call.decision.route = found;
  if (!call.parts.authorise(call, access)) throw notFound(access, 'no role of the caller grants it');
  if (!isObject(args)) throw invalidParams('arguments must be an object');
  if (!call.parts.authorise(call, { ...access, args, partial }))
    throw invalidParams('The policy does not permit these arguments');
  return found;
}

/** Gives the resources in a result their public URIs. A link to the web stays as it is, for the client to follow. */
export function withPublicUris({ parts }: Call, backend: Backend, result: JsonObject): JsonObject {
  const renamed = (item: JsonObject) => ({ ...item, uri: parts.publicName('resources', backend, String(item.uri)) });
  const block = (item: JsonObject): JsonObject => {
    if (item.type === 'resource' && isObject(item.resource)) return { ...item, resource: renamed(item.resource) };
    return item.type === 'resource_link' && !/^https?:/i.test(String(item.uri)) ? renamed(item) : item;
  };
  const each = (list: Json | undefined, change: (item: JsonObject) => JsonObject) =>
    Array.isArray(list) ? list.map((item) => (isObject(item) ? change(item) : item)) : list;
  return {
    ...result,
    content: each(result.content, block),
    contents: each(result.contents, renamed),
    messages: each(result.messages, (message) =>
      isObject(message.content) ? { ...message, content: block(message.content) } : message,
    ),
  };
}
