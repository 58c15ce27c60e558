import { dig, isInteger, isObject, type Json, type JsonObject, parseJson } from '../../model/json.ts';
import { ErrorCode, MetaKey, MODERN_REVISION } from '../../protocol/constants.ts';
import { asRpcError, RpcError } from './errors.ts';

export type Id = string | number;

export interface RpcRequest {
  id: Id;
  method: string;
  params: JsonObject;
}

export interface RpcNotification {
  id?: undefined;
  method: string;
  params: JsonObject;
}

export interface Context<Caller> {
  caller: Caller;
  /** Aborted when the client cancels the request. */
  signal: AbortSignal;
  /** Sends a notification ahead of the response. On HTTP the first one turns the reply into a stream. */
  emit(method: string, params: JsonObject): Promise<void>;
}

/** Returns the result of a request whose envelope and `_meta` are sound, or throws an `RpcError`. */
export type Dispatcher<Caller> = (request: RpcRequest, context: Context<Caller>) => Promise<JsonObject>;

export interface Answer {
  response: JsonObject;
  error?: RpcError;
}

export function isId(value: unknown): value is Id {
  return typeof value === 'string' || isInteger(value);
}

export function notification(method: string, params: JsonObject): JsonObject {
  return { jsonrpc: '2.0', method, params };
}

/** Runs `work` and frames its outcome as the response to `body`, which may be malformed or unparsed. */
export async function answer(body: Json | undefined, work: () => Promise<JsonObject>): Promise<Answer> {
  try {
    return { response: { jsonrpc: '2.0', id: dig(body, 'id'), result: await work() } };
  } catch (thrown) {
    return failure(body, thrown);
  }
}

export function failure(body: Json | undefined, thrown: unknown): Answer {
  const error = asRpcError(thrown);
  const id = dig(body, 'id');
  return { response: { jsonrpc: '2.0', id: isId(id) ? id : undefined, error: error.toJSON() }, error };
}

export function parseBody(text: string): Json {
  const body = parseJson(text);
  if (body === undefined) throw new RpcError(ErrorCode.parse, 'The message is not JSON');
  return body;
}

export function readEnvelope(body: Json): RpcRequest | RpcNotification {
  const invalid = (why: string): RpcError => new RpcError(ErrorCode.invalidRequest, why);
  if (!isObject(body)) throw invalid('A message must be one JSON object');
  const { jsonrpc, id, method, params = {} } = body;
  if (jsonrpc !== '2.0') throw invalid('jsonrpc must be "2.0"');
  if (typeof method !== 'string') throw invalid('method must be a string');
  if (id !== undefined && !isId(id)) throw invalid('id must be a string or an integer');
  if (typeof params !== 'object' || params === null) throw invalid('params must be an object');
  // JSON-RPC allows positional params, but they name nothing that MCP reads.
  return { id, method, params: isObject(params) ? params : {} };
}

/** Whether a message carries per-request metadata, which no legacy client sends. */
export function hasModernMeta(body: Json | undefined): boolean {
  return [MetaKey.version, MetaKey.capabilities].some((key) => dig(body, 'params', '_meta', key) !== undefined);
}

/** Checks the required `_meta` fields and returns the protocol version they name. */
export function checkMeta({ params }: RpcRequest): string {
  // Naming the version also tells a client that sent `initialize` what is spoken here.
  const needs = (key: string, type: string): RpcError =>
    new RpcError(ErrorCode.invalidParams, `MCP ${MODERN_REVISION} needs ${type} in _meta["${key}"]`, undefined, 400);
  const version = dig(params, '_meta', MetaKey.version);
  if (typeof version !== 'string') throw needs(MetaKey.version, 'a string');
  if (!isObject(dig(params, '_meta', MetaKey.capabilities))) throw needs(MetaKey.capabilities, 'an object');
  return version;
}

export function checkVersion(requested: string): void {
  if (requested === MODERN_REVISION) return;
  throw new RpcError(ErrorCode.unsupportedVersion, 'Unsupported protocol version', {
    supported: [MODERN_REVISION],
    requested,
  });
}
