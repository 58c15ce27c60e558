import { dig, isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { isListMethod, LISTS } from '../../../protocol/constants.ts';
import { mediaType } from '../../../protocol/headers.ts';
import { listingOf } from '../../../protocol/listing.ts';
import { walkShape } from '../../../protocol/shape.ts';
import { completeResults } from '../../../protocol/shapes/results.ts';
import type { View } from '../../../protocol/view.ts';
import { looksSensitive, scanHeaderAnnotations } from '../../../schema/header-annotations.ts';
import { checkSchema } from '../../../schema/validity.ts';
import { after, type Chain, lastOf, type Trial } from './trials.ts';

/** What the replies to one call say, read by the rules of their era. */
export type Meaning =
  | { state: 'error' | 'no-answer' }
  | { state: 'complete' | 'input-required' | 'task' | 'unknown-type'; value: JsonObject };

export function pollsOf(trial: Trial, created: View): View[] {
  return after(trial, created).filter(
    ({ method, params }) => method === 'tasks/get' && params.taskId === created.result?.taskId,
  );
}

function endOfTask(trial: Trial, created: View): Meaning | undefined {
  const { result: last, error } = pollsOf(trial, created).at(-1) ?? {};
  if (last?.status === 'completed' && isObject(last.result)) return { state: 'complete', value: last.result };
  return error || last?.status === 'failed' || last?.status === 'cancelled' ? { state: 'error' } : undefined;
}

export function meaningOf(chain: Chain, trial: Trial): Meaning {
  const last = lastOf(chain);
  const { result: value, method } = last;
  if (!value) return { state: last.error || (last.status ?? 0) >= 400 ? 'error' : 'no-answer' };
  const type = last.modern ? (value.resultType ?? 'complete') : 'complete';
  if (type === 'input_required') return { state: 'input-required', value };
  if (type === 'task') return (method === 'tools/call' && endOfTask(trial, last)) || { state: 'task', value };
  if (type !== 'complete') return { state: 'unknown-type', value };
  if (!isListMethod(method)) return { state: 'complete', value };
  return { state: 'complete', value: { ...chain[0].result, [LISTS[method].member]: listingOf(method, chain).items } };
}

/** Whether a reply is one that no client has reason to refuse. Its `resultType` is judged apart. */
export function isSound(view: View): boolean {
  const { reply, result, status, exchange, method = '' } = view;
  const framed = status === 200 && (view.sse || mediaType(exchange.response?.headers) === 'application/json');
  if (!framed || !result || reply?.jsonrpc !== '2.0' || reply.id !== view.id || 'error' in reply) return false;
  if (view.frames.some(({ value }) => dig(value, 'jsonrpc') !== '2.0')) return false;
  const shape = (result.resultType ?? 'complete') === 'complete' ? completeResults.get(method) : undefined;
  return !shape || walkShape(shape, result, view.revision, []).departures.length === 0;
}

export const hasInvalidAnnotation = (tool: JsonObject): boolean =>
  scanHeaderAnnotations(tool.inputSchema ?? null).problems.length > 0;

export function sensitiveHeaders(tool: JsonObject | undefined): string[] {
  return scanHeaderAnnotations(tool?.inputSchema ?? null)
    .mirrored.filter(({ header, path }) => [header, ...path.slice(-1)].some(looksSensitive))
    .map(({ header }) => `Mcp-Param-${header}`);
}

/** The addresses that a schema refers to on the network. */
export function networkRefs(schema: Json | undefined): string[] {
  return [...(jsonText(schema) ?? '').matchAll(/"\$ref":"(https?:[^"]+)"/g)].map(([, url]) => url as string);
}

/** Whether a client has a reason to keep a tool from its caller. */
export function mayWithhold(tool: JsonObject): boolean {
  const unusable = (schema: Json | undefined): boolean =>
    schema !== undefined && (networkRefs(schema).length > 0 || checkSchema(schema).status !== 'valid');
  return (
    hasInvalidAnnotation(tool) ||
    sensitiveHeaders(tool).length > 0 ||
    [tool.inputSchema, tool.outputSchema].some(unusable)
  );
}
