import { promptOperation } from '../../../arguments/operation.ts';
import { childPath, isObject, type Json, type JsonObject, type JsonPath, jsonText } from '../../../model/json.ts';
import type { View } from '../../../protocol/view.ts';

/** What one call shows of a handler, before it is asked whether that repeats. */
export interface Fault {
  rule: string;
  view: View;
  /** With the rule and the handler, it tells one bug from another. */
  words: string;
  message: string;
  path?: string;
  actual?: Json;
  /** A sound handler may do this now and then, so it counts only if it happens every time. */
  chance?: boolean;
}

/** The calls of one tool, prompt or resource, in the order in which they were sent. */
export interface Handler {
  descriptor?: JsonObject;
  calls: View[];
}

export function schemaOf({ descriptor, calls }: Handler): JsonObject | undefined {
  if (descriptor && calls[0]?.method === 'prompts/get') return promptOperation(descriptor).schema;
  return isObject(descriptor?.inputSchema) ? descriptor.inputSchema : undefined;
}

export const argumentsIn = ({ params }: View): JsonObject => (isObject(params.arguments) ? params.arguments : {});

/** Equal for requests that ask the same of one handler. */
export const askedIn = ({ params }: { params: JsonObject }): string => jsonText([params.uri, params.arguments]);

/** A read of a template is labelled with the template. */
export const handlerName = ({ params, exchange }: View): string =>
  String(params.name ?? (exchange.label?.includes('{') ? exchange.label : params.uri));

export const argumentPath = (path: JsonPath): string => path.reduce<string>(childPath, 'params.arguments');

export const overlap = ({ exchange: one }: View, { exchange: other }: View): boolean =>
  one !== other && one.case === other.case && one.sentAt < other.endedAt && other.sentAt < one.endedAt;
