import type { Json, JsonObject } from '../../../model/json.ts';
import { jsonText } from '../../../model/json.ts';
import type { Context } from '../../front/messages.ts';
import type { Caller } from '../auth.ts';
import type { Changes } from '../changes.ts';
import type { Field } from '../fields.ts';
import type { RequestStates } from '../state.ts';
import type { Tasks } from '../tasks.ts';

export interface Tool {
  name: string;
  description: string;
  annotations: JsonObject;
  properties?: Record<string, Field>;
  required?: string[];
  outputSchema?: JsonObject;
  adminOnly?: boolean;
  run(call: Call): JsonObject | Promise<JsonObject>;
}

/** What outlives a call. */
export interface Shared {
  changes: Changes;
  tasks: Tasks;
  states: RequestStates;
  counters: { cancelled: number };
}

export interface Call extends Context<Caller>, Shared {
  /** Checked against the tool's schema, with defaults filled in. */
  args: JsonObject;
  params: JsonObject;
  /** What a `requestState` of this call is tied to. */
  binding: Json;
}

export const READ_ONLY = { readOnlyHint: true, openWorldHint: false };
export const WRITES = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };

export const DELAY: Field = {
  type: 'integer',
  description: 'Milliseconds that each step takes.',
  minimum: 0,
  maximum: 60_000,
  default: 0,
};

export function text(message: string): JsonObject {
  return { content: [{ type: 'text', text: message }] };
}

export function toolError(message: string): JsonObject {
  return { ...text(message), isError: true };
}

export function structured(value: Json): JsonObject {
  return { ...text(jsonText(value)), structuredContent: value };
}

export function objectSchema(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}
