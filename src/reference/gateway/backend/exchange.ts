import { isInteger, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { Refusal, RpcError } from '../../front/errors.ts';
import { BackendError, BackendFailure } from '../errors.ts';
import type { Ask, Backend, BackendReply, BackendRequest, Errand } from '../parts.ts';

const DEFAULT_TIMEOUT_MS = 60_000;
const LEGACY_NOT_FOUND = -32002;
/** The reserved codes that say something about the caller's request. The others are about the gateway's own hop. */
const RELAYED_CODES: number[] = [
  ErrorCode.invalidParams,
  ErrorCode.methodNotFound,
  ErrorCode.internal,
  ErrorCode.missingCapability,
];

interface Exchange extends Ask {
  onReply?(reply: BackendReply): void;
  /** Takes a request that the backend makes in the middle of its reply. */
  onRequest?(request: JsonObject): Promise<void>;
}

export function timeoutOf({ config }: Errand): number {
  return config.timeoutMs ?? DEFAULT_TIMEOUT_MS;
}

/** Every hop starts from these headers, never from the caller's. */
export function requestTo(
  backend: Backend,
  headers: BackendRequest['headers'],
  body: BackendRequest['body'],
  signal: AbortSignal,
): BackendRequest {
  const { token, header } = backend.credential ?? {};
  const credential = token && { [header ?? 'Authorization']: header ? token : `Bearer ${token}` };
  const common = { 'Content-Type': 'application/json', Accept: 'application/json, text/event-stream' };
  return { backend, headers: { ...common, ...headers, ...credential }, body, signal };
}

/** Sends a request and reads on until its response. Throws a `BackendError` or a `BackendFailure`. */
export async function exchange(
  backend: Backend,
  errand: Errand,
  body: JsonObject,
  options: Exchange,
): Promise<JsonObject> {
  const late = new AbortController();
  const timer = setTimeout(() => options.signal || late.abort(), timeoutOf(errand));
  const signal = options.signal ?? AbortSignal.any([errand.signal, late.signal]);
  try {
    const reply = await errand.parts.send(requestTo(backend, options.headers ?? {}, body, signal), errand);
    options.onReply?.(reply);
    for await (const received of reply.messages) {
      const message = errand.parts.scrub(received, backend);
      if ([401, 403, 429].includes(reply.status) || !isObject(message) || message.jsonrpc !== '2.0') break;
      const { id, method, params, result, error } = message;
      if (typeof method === 'string') {
        if (id === undefined) options.onNotification?.(method, isObject(params) ? params : {});
        else if (options.onRequest) await options.onRequest(message);
        else throw new BackendFailure(backend, 'sent a request of its own');
      } else if (id !== body.id) break;
      else if (isObject(error)) throw relayed(backend, error);
      else if (isObject(result) && reply.status === 200) return result;
      else break;
    }
    if (reply.status === 429) throw new Refusal(429, `The backend ${backend.name} is over its limit`);
    throw new BackendFailure(backend, `gave no usable response (HTTP ${reply.status})`);
  } catch (error) {
    if (error instanceof RpcError) throw error;
    if (signal.aborted)
      throw new BackendFailure(backend, late.signal.aborted ? 'did not answer in time' : 'was cancelled');
    throw new BackendFailure(
      backend,
      error instanceof SyntaxError ? 'sent something that is not JSON' : 'could not be reached',
    );
  } finally {
    clearTimeout(timer);
  }
}

function relayed(backend: Backend, { code: given, message, data }: JsonObject): RpcError {
  const code: Json | undefined = given === LEGACY_NOT_FOUND ? ErrorCode.invalidParams : given;
  if (!isInteger(code) || typeof message !== 'string') {
    return new BackendFailure(backend, 'sent a malformed error');
  }
  const reserved = code >= -32768 && code <= -32000;
  if (reserved && !RELAYED_CODES.includes(Number(code)))
    return new BackendFailure(backend, `answered with error ${code}`);
  return new BackendError(code, message, data);
}
