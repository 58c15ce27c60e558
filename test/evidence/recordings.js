import { settingsOf } from '../../src/config/resolve.ts';
import { evidenceDigest } from '../../src/evidence/digest.ts';

const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
};
const SERVER = { 'io.modelcontextprotocol/serverInfo': { name: 'test', version: '1' } };
const CACHING = { ttlMs: 0, cacheScope: 'private' };

export const TOKEN = 'tok-4f9c2e7a1b8d';
export const BEARER = ['Authorization', `Bearer ${TOKEN}`];
export const TOOL = { name: 'lookup', description: 'Looks up.', inputSchema: { type: 'object' } };

export function exchange(name, method, result, { params = {}, headers = [], ...rest } = {}) {
  const mirrored = params.name ? [['Mcp-Name', params.name]] : [];
  return {
    case: name,
    transport: 'http',
    era: 'modern',
    connection: 0,
    request: {
      method: 'POST',
      headers: [
        ['Content-Type', 'application/json'],
        ['Accept', 'application/json, text/event-stream'],
        ['MCP-Protocol-Version', '2026-07-28'],
        ['Mcp-Method', method],
        ...mirrored,
        ...headers,
      ],
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta: META } }),
    },
    response: {
      status: 200,
      headers: [['Content-Type', 'application/json']],
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, result: { resultType: 'complete', _meta: SERVER, ...result } }),
    },
    end: 'complete',
    sentAt: 1,
    endedAt: 2,
    ...rest,
  };
}

export const discover = (capabilities = { tools: {} }) =>
  exchange('discover', 'server/discover', { supportedVersions: ['2026-07-28'], capabilities, ...CACHING });
export const listing = (tools = [TOOL], result = {}, name = 'list') =>
  exchange(name, 'tools/list', { tools, ...CACHING, ...result });
export const call = (result = {}, options = {}, name = 'call') =>
  exchange(name, 'tools/call', { content: [], ...result }, { params: { name: 'lookup', arguments: {} }, ...options });
/** Breaks result.type-present. */
export const faultyCall = (options, name) => call({ resultType: undefined }, options, name);

export function recording(exchanges, { settings, ...rest } = {}) {
  return {
    job: 'run',
    startedAt: '2030-06-15T12:00:00.000Z',
    durationMs: 5,
    target: { transport: 'http', name: 'http://127.0.0.1:1/mcp' },
    settings: settingsOf(settings ?? {}),
    era: { policy: 'strict', chosen: 'modern', probe: 0, reason: 'discovery succeeded' },
    casesDigest: 'sha256:0',
    cases: [...new Set(exchanges.map((one) => one.case))].map((name) => ({ name })),
    exchanges: exchanges.map((one, id) => ({ id, ...one })),
    notes: [],
    ...rest,
  };
}

/** An edited copy whose digest is right again. */
export function resealed(evidence, edit) {
  const copy = JSON.parse(JSON.stringify(evidence));
  edit(copy);
  return { ...copy, digest: evidenceDigest(copy) };
}
