import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../../model/json.ts';
import { MetaKey, MODERN_REVISION, NAME_SOURCE } from '../../../protocol/constants.ts';
import { encodeHeaderValue } from '../../../protocol/headers.ts';
import { GATEWAY_INFO } from '../meta.ts';
import type { Backend, BackendClient, Errand } from '../parts.ts';
import { exchange } from './exchange.ts';
import { survey } from './pages.ts';

/** Each request stands alone, with its own id, `_meta` and headers. It never falls back to `initialize`. */
export function modernClient(backend: Backend, errand: Errand): BackendClient {
  let discovery: Promise<JsonObject> | undefined;
  const client: BackendClient = {
    async capabilities() {
      discovery ??= survey(client, 'server/discover', {}, backend, errand.parts);
      return (await discovery).capabilities as JsonObject;
    },
    request(method, params, ask = {}) {
      const name = params[NAME_SOURCE.get(method) ?? ''];
      const headers = {
        'MCP-Protocol-Version': MODERN_REVISION,
        'Mcp-Method': method,
        ...(typeof name === 'string' && { 'Mcp-Name': encodeHeaderValue(name) }),
        ...ask.headers,
      };
      const _meta = {
        [MetaKey.version]: MODERN_REVISION,
        [MetaKey.clientInfo]: GATEWAY_INFO,
        [MetaKey.capabilities]: {},
        ...ask.meta,
      };
      const body = { jsonrpc: '2.0', id: randomUUID(), method, params: { ...params, _meta } };
      return exchange(backend, errand, body, { ...ask, headers });
    },
  };
  return client;
}
