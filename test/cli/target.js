import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const readOnlyTool = (name) => ({
  name,
  description: 'Looks something up.',
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true },
});

/** A rule that the target below keeps until a test edits its results, and few enough cases to be quick. */
export const NARROW = ['--only', 'result.type-present', '--skip', 'negative-*'];

export async function listen(server, scheme = 'http') {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `${scheme}://127.0.0.1:${server.address().port}/mcp`;
}

/** A small server whose `tools` and `edit` a test changes between runs. It notes the methods that it receives. */
export async function startTarget() {
  const target = { tools: [readOnlyTool('lookup')], methods: [], edit: () => {} };
  const server = createServer(async (request, response) => {
    const message = await text(request)
      .then(JSON.parse)
      .catch(() => undefined);
    const { id, method } = message ?? {};
    target.methods.push(method);
    const caching = { ttlMs: 0, cacheScope: 'private' };
    const payload = {
      'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} }, ...caching },
      'tools/list': { tools: target.tools, ...caching },
      'tools/call': { content: [] },
    }[method];
    const result = payload && { resultType: 'complete', ...payload };
    if (result) await target.edit(result, method, request);
    const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    response.writeHead(result ? 200 : 404, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });
  target.url = await listen(server);
  return target;
}

export const withoutResultType = (wanted) => (result, method) => method === wanted && delete result.resultType;
