import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { dig, isObject, type JsonObject, objectsOf } from '../../model/json.ts';
import { ErrorCode } from '../../protocol/constants.ts';
import { Refusal, RpcError } from '../../reference/front/errors.ts';
import { ENDPOINT } from '../../reference/front/index.ts';
import type { Context, Dispatcher, RpcRequest } from '../../reference/front/messages.ts';
import type { Caller } from '../../reference/server/auth.ts';
import { referenceListener } from '../../reference/server/index.ts';
import { MAX_HEADER_BYTES } from '../../transport/http/request.ts';
import { type Listening, listen } from '../../transport/listener.ts';

/** Values that a careless re-encoding drops or changes. */
export const ADDITIVE: JsonObject = {
  deep: { values: [0, -1.5, null, false, '', [], { é: '世😀<&>\n' }] },
  none: null,
};
export const ADDITIVE_META = { 'com.example/additive': ADDITIVE };

/** Members whose objects are open to additions. Schemas, maps and a tool's own output are not. */
const OPEN = `tools prompts resources resourceTemplates arguments content contents messages resource annotations
  completion`.split(/\s+/);

function withAdditions(object: JsonObject): JsonObject {
  const enriched: JsonObject = { ...object, futureMember: ADDITIVE };
  for (const key of OPEN) {
    const member = object[key];
    if (isObject(member)) enriched[key] = withAdditions(member);
    else if (objectsOf(member).length > 0) enriched[key] = objectsOf(member).map(withAdditions);
  }
  return enriched;
}

function enrich(object: JsonObject): JsonObject {
  return { ...withAdditions(object), _meta: { ...(object._meta as JsonObject | undefined), ...ADDITIVE_META } };
}

export type Script = 'private' | 'unauthorized' | 'forbidden' | 'failure' | 'redirect' | 'endless' | 'silent';

export interface ReferenceOrigin extends Listening {
  /** A resource that behaves as the script says. It is new in each run, so no cache holds it. */
  uriOf(script: Script): string;
  /** Resolves when the script has begun. */
  started(script: Script): Promise<unknown>;
}

function scripts(): Record<Script, (request: RpcRequest, context: Context<Caller>) => Promise<JsonObject>> {
  const read = ({ params }: RpcRequest): JsonObject => ({
    resultType: 'complete',
    // No two reads are alike, so each result shows whose it was.
    contents: [{ uri: params.uri, mimeType: 'text/plain', text: randomUUID() }],
    ttlMs: 60_000,
    cacheScope: 'private',
  });
  const challenge = (status: number, error: string) => (): never => {
    const value = `Bearer error="${error}", scope="files:read files:write", resource_metadata="https://mcp.example/.well-known/oauth-protected-resource"`;
    throw new Refusal(status, 'This resource needs another token', { 'WWW-Authenticate': value });
  };
  const never = async (request: RpcRequest, { signal }: Context<Caller>): Promise<JsonObject> => {
    if (!signal.aborted) await once(signal, 'abort');
    return read(request);
  };
  let redirected = false;
  return {
    private: async (request) => read(request),
    unauthorized: challenge(401, 'invalid_token'),
    forbidden: challenge(403, 'insufficient_scope'),
    failure() {
      throw new RpcError(ErrorCode.internal, 'This resource always fails', ADDITIVE, 500);
    },
    // A proxy that follows the redirect itself comes a second time.
    async redirect(request) {
      if (redirected) return read(request);
      redirected = true;
      throw new Refusal(307, 'This resource has moved', { Location: `${ENDPOINT}?moved` });
    },
    async endless(request, context) {
      const progressToken = dig(request.params, '_meta', 'progressToken');
      await context.emit('notifications/progress', { progressToken, progress: 1 });
      return never(request, context);
    },
    silent: never,
  };
}

/** The reference server, with everything in its replies that a proxy could lose. It takes any credentials. */
export async function referenceOrigin(publicHost: string): Promise<ReferenceOrigin> {
  const prefix = `reference://${randomUUID().slice(0, 8)}/`;
  const scripted = new Map(Object.entries(scripts()).map(([name, play]) => [prefix + name, play]));
  const starts = new EventEmitter();
  const wrap =
    (core: Dispatcher<Caller>): Dispatcher<Caller> =>
    async (request, context) => {
      const uri = String(request.params.uri);
      const script = scripted.get(uri);
      if (script) starts.emit(uri);
      const emit: typeof context.emit = (method, params) => context.emit(method, enrich(params));
      try {
        return enrich(await (script ?? core)(request, { ...context, emit }));
      } catch (error) {
        if (!(error instanceof RpcError) || error instanceof Refusal) throw error;
        const data = { ...(error.data as JsonObject | undefined), futureMember: ADDITIVE };
        throw new RpcError(error.code, error.message, data, error.status);
      }
    };
  const listener = referenceListener({ legacy: true, allowedHosts: [publicHost], wrap });
  return {
    ...(await listen({ maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: 0 }, listener)),
    uriOf: (script) => prefix + script,
    started: (script) => once(starts, prefix + script),
  };
}
