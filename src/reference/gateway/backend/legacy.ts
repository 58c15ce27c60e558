import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../../../model/json.ts';
import { ErrorCode, LEGACY_REVISIONS } from '../../../protocol/constants.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { notification } from '../../front/messages.ts';
import { BackendError, BackendFailure } from '../errors.ts';
import { GATEWAY_INFO } from '../meta.ts';
import type { Backend, BackendClient, BackendReply, Errand } from '../parts.ts';
import { exchange, requestTo, timeoutOf } from './exchange.ts';

const CARRIED = ['tools', 'prompts', 'resources', 'completions'];

/** The legacy adapter. A session lasts for one request to the gateway, so no two callers or instances ever share one. */
export async function legacyClient(backend: Backend, errand: Errand): Promise<BackendClient> {
  const headers: Record<string, string> = {};

  /** Sends what has no response. It outlives the caller's request, and a failure shows in the next exchange. */
  async function tell(body?: JsonObject): Promise<void> {
    try {
      const reply = await errand.parts.send(
        requestTo(backend, headers, body, AbortSignal.timeout(timeoutOf(errand))),
        errand,
      );
      for await (const _ of reply.messages);
    } catch {}
  }
  const close = async (): Promise<void> => (headers['Mcp-Session-Id'] ? tell() : undefined);

  // The backend waits for an answer, and a stateless gateway has no way to get one from the caller.
  const refusal = { code: ErrorCode.methodNotFound, message: 'The gateway does not relay requests to its callers' };
  async function onRequest({ id, method }: JsonObject): Promise<void> {
    await tell({ jsonrpc: '2.0', id, ...(method === 'ping' ? { result: {} } : { error: refusal }) });
    // Nothing would lead that answer to the call that waits for it.
    if (method !== 'ping' && !headers['Mcp-Session-Id'])
      throw new BackendFailure(backend, 'asked for input without a session');
  }
  const onReply = ({ headers: { 'mcp-session-id': session } }: BackendReply): void => {
    if (typeof session === 'string') headers['Mcp-Session-Id'] = session;
  };

  const params = { protocolVersion: NEWEST_LEGACY, capabilities: {}, clientInfo: GATEWAY_INFO };
  const opening = { jsonrpc: '2.0', id: randomUUID(), method: 'initialize', params };
  const { protocolVersion, capabilities } = await exchange(backend, errand, opening, { onReply, onRequest }).catch(
    (error) => {
      void close();
      throw error instanceof BackendError ? new BackendFailure(backend, 'refused initialize') : error;
    },
  );
  const agreed = LEGACY_REVISIONS.find((revision) => revision === protocolVersion);
  if (!agreed || !isObject(capabilities)) {
    void close();
    throw new BackendFailure(backend, 'did not agree on a legacy revision');
  }
  headers['MCP-Protocol-Version'] = agreed;
  await tell(notification('notifications/initialized', {}));

  return {
    // Change notices, log levels and tasks would need a session that lasts.
    capabilities: async () =>
      Object.fromEntries(CARRIED.filter((name) => isObject(capabilities[name])).map((name) => [name, {}])),
    async request(method, { inputResponses, requestState, ...params }, { meta = {}, onNotification } = {}) {
      const id = randomUUID();
      const _meta = { progressToken: meta.progressToken, traceparent: meta.traceparent };
      try {
        const body = { jsonrpc: '2.0', id, method, params: { ...params, _meta } };
        return {
          ...(await exchange(backend, errand, body, { headers, onNotification, onRequest })),
          resultType: 'complete',
        };
      } catch (error) {
        // In this era a closed connection cancels nothing.
        if (error instanceof BackendFailure) await tell(notification('notifications/cancelled', { requestId: id }));
        throw error;
      }
    },
    close,
  };
}
