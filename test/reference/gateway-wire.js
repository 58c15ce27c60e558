import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { createInterface } from 'node:readline';
import { onTestFinished, vi } from 'vitest';
import { MetaKey, MODERN_REVISION, NAME_SOURCE, TASKS_EXTENSION } from '../../src/protocol/constants.ts';
import { referenceListener } from '../../src/reference/server/index.ts';
import { listenOn } from '../support/gateway.js';

export const CAPABILITIES = { elicitation: {}, sampling: {}, roots: {}, extensions: { [TASKS_EXTENSION]: {} } };
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });
export const textOf = (result) => result.content[0].text;

/** Closes what was started when the test ends. */
export async function kept(starting) {
  const started = await starting;
  onTestFinished(started.close);
  return started;
}

/** A reference server that records each request as `{headers, body}`. Setting `tamper` changes its answers. */
export async function recordingBackend(options = {}, port = 0) {
  const backend = { seen: [], tamper: (request, context, core) => core(request, context) };
  const listener = referenceListener({
    ...options,
    wrap: (core) => (request, context) => backend.tamper(request, context, core),
  });
  const record = (request, response) => {
    const seen = { headers: request.headers };
    backend.seen.push(seen);
    const chunks = [];
    // The listener starts to read a moment later, and must not miss a chunk.
    request.pause().on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => Object.assign(seen, { body: chunks.length > 0 ? JSON.parse(Buffer.concat(chunks)) : {} }));
    setImmediate(() => request.resume());
    listener(request, response);
  };
  backend.received = (method) => backend.seen.filter(({ body }) => body?.method === method);
  /** Passes each result of one method through `change`. */
  backend.alter = (method, change) => {
    backend.tamper = async (request, context, core) =>
      request.method === method ? change(await core(request, context), request) : core(request, context);
  };
  return Object.assign(backend, await kept(listenOn(record, port)));
}

/** A caller on the wire. Each request has a connection of its own. */
export function callerOf(url, token) {
  async function open(method, params = {}, overrides = {}) {
    const _meta = { [MetaKey.version]: MODERN_REVISION, [MetaKey.capabilities]: CAPABILITIES, ...params._meta };
    const headers = Object.entries({
      Authorization: token && `Bearer ${token}`,
      'Content-Type': 'application/json',
      'MCP-Protocol-Version': MODERN_REVISION,
      'Mcp-Method': method,
      'Mcp-Name': params[NAME_SOURCE.get(method)],
      ...overrides,
    }).filter(([, value]) => value !== undefined);
    const request = httpRequest(url, { method: 'POST', agent: false, headers: Object.fromEntries(headers) });
    request.end(JSON.stringify({ jsonrpc: '2.0', id: 7, method, params: { ...params, _meta } }));
    return (await once(request, 'response'))[0];
  }
  async function send(...request) {
    const response = await open(...request);
    const text = (await response.setEncoding('utf8').toArray()).join('');
    const events = [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));
    const body = response.headers['content-type'] === 'application/json' ? JSON.parse(text) : events.at(-1);
    return { status: response.statusCode, headers: response.headers, text, events, ...body };
  }
  return {
    send,
    call: (name, args, more, headers) => send('tools/call', { name, arguments: args, ...more }, headers),
    toolNames: async () => (await send('tools/list')).result.tools.map(({ name }) => name),
    /** Collects the events of a stream as they come: `{events, close()}`. */
    async stream(...request) {
      const response = await open(...request);
      const events = [];
      createInterface(response)
        .on('line', (line) => line.startsWith('data: ') && events.push(JSON.parse(line.slice(6))))
        .on('error', () => {});
      return { events, close: () => response.destroy() };
    },
  };
}
