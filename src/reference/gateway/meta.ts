import { dig, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { TOOL_VERSION } from '../../model/package.ts';
import { MetaKey, TASKS_EXTENSION } from '../../protocol/constants.ts';
import { missingCapability } from '../front/errors.ts';
import type { Call } from './parts.ts';

export const GATEWAY_INFO = { name: 'mcp-conform-gateway', version: TOOL_VERSION };

/** The client capabilities whose traffic the gateway carries, each with the settings it knows. */
const MEDIATED = {
  elicitation: ['form', 'url'],
  sampling: ['context', 'tools'],
  roots: [],
  extensions: [TASKS_EXTENSION],
};

export function mediate(declared: JsonObject): JsonObject {
  const kept: JsonObject = {};
  for (const [name, known] of Object.entries<string[]>(MEDIATED)) {
    if (!isObject(declared[name])) continue;
    kept[name] = Object.fromEntries(known.filter((key) => isObject(dig(declared, name, key))).map((key) => [key, {}]));
  }
  return kept;
}

export function capabilitiesOf({ params, parts }: Call): JsonObject {
  return parts.mediate(dig(params, '_meta', MetaKey.capabilities) as JsonObject);
}

export function hasTasks(capabilities: Json | undefined): boolean {
  return isObject(dig(capabilities, 'extensions', TASKS_EXTENSION));
}

export function requireTasks(call: Call): void {
  if (!hasTasks(capabilitiesOf(call))) throw missingCapability({ extensions: { [TASKS_EXTENSION]: {} } });
}

export function traceparentOf(params: Json | undefined): string | undefined {
  const value = dig(params, '_meta', 'traceparent');
  return typeof value === 'string' && /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/.test(value)
    ? value
    : undefined;
}

/** All that a backend learns of the caller's `_meta`. */
export function metaFor(call: Call): JsonObject {
  return {
    [MetaKey.capabilities]: capabilitiesOf(call),
    [MetaKey.logLevel]: dig(call.params, '_meta', MetaKey.logLevel),
    traceparent: traceparentOf(call.params),
  };
}
