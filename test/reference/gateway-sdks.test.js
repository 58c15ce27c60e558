import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ElicitResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listenOn, startGateway } from '../support/gateway.js';
import { callerOf, eventually, kept, recordingBackend, textOf } from './gateway-wire.js';

async function spawnServer(path) {
  const child = spawn(process.execPath, [fileURLToPath(new URL(path, import.meta.url)), '0']);
  onTestFinished(() => void child.kill());
  return String(await once(child.stdout, 'data')).trim();
}

async function clientThrough(backends) {
  const { url, tokens } = await kept(startGateway({ backends }));
  const client = new Client(
    { name: 'test', version: '1' },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode: 'auto' } },
  );
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada' } }));
  const requestInit = { headers: { Authorization: `Bearer ${tokens.alice}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  onTestFinished(() => client.close());
  return client;
}

describe('the 2.x client', () => {
  it('works through the gateway to servers on the 2.x and 1.x SDKs', async () => {
    const client = await clientThrough({
      v2: await spawnServer('../../examples/sdk-server/http.js'),
      v1: { url: await spawnServer('../interop/servers/sdk-v1.js'), legacy: true },
    });
    expect((await client.listTools()).tools).toHaveLength(12);
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
      'v1+weather://notes',
      'v2+weather://notes',
    ]);
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
    expect((await client.listPrompts()).prompts).toHaveLength(2);
    for (const backend of ['v1', 'v2']) {
      const run = (name, args, options) => client.callTool({ name: `${backend}.${name}`, arguments: args }, options);
      expect((await run('get_weather', { city: 'Oslo' })).structuredContent).toEqual({ city: 'Oslo', celsius: 4 });
      expect(textOf(await run('get_alerts', { region: 'Zürich' }))).toBe('No alerts in Zürich.');
      const steps = [];
      await run('poll_stations', {}, { onprogress: ({ progress }) => steps.push(progress) });
      expect(steps).toEqual([1, 2, 3]);
      const uri = `${backend}+weather://stations/Lima`;
      expect((await client.readResource({ uri })).contents).toMatchObject([{ uri, text: '19 °C' }]);
      await expect(client.readResource({ uri: `${uri}x` })).rejects.toMatchObject({ code: -32602 });
      const name = `${backend}.packing_list`;
      expect((await client.getPrompt({ name, arguments: { city: 'Lima' } })).messages[0].content.text).toContain(
        'Lima',
      );
      const { completion } = await client.complete({
        ref: { type: 'ref/prompt', name },
        argument: { name: 'city', value: 'N' },
      });
      expect(completion.values).toEqual(['Nairobi']);
    }
  });

  it('answers an input round, follows a link and hears of a change', async () => {
    const client = await clientThrough({ main: (await recordingBackend()).url });
    expect(textOf(await client.callTool({ name: 'main.greet' }))).toBe('Hello, Ada!');
    const { uri } = (await client.callTool({ name: 'main.show_content' })).content.find(
      ({ type }) => type === 'resource_link',
    );
    expect((await client.readResource({ uri })).contents[0].text).toContain('reference server');
    const changed = new Promise((done) => client.setNotificationHandler('notifications/tools/list_changed', done));
    await client.listen({ toolsListChanged: true });
    await client.callTool({ name: 'main.announce_change' });
    await changed;
  });
});

/** A 1.x server whose streams open with an empty event, if it has sessions. */
async function legacyBackend(stateful) {
  const state = { sessions: new Map(), versions: new Set(), cancelled: false };
  const say = (text) => ({ content: [{ type: 'text', text }] });
  async function newTransport() {
    const server = new McpServer({ name: 'old', version: '1' });
    server.registerTool('hello', {}, () => say('Hello.'));
    server.registerTool('ask', {}, async ({ sendRequest }) => {
      const params = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
      return say((await sendRequest({ method: 'elicitation/create', params }, ElicitResultSchema)).action);
    });
    server.registerTool('wait', {}, async ({ signal, _meta, sendNotification }) => {
      await sendNotification({
        method: 'notifications/progress',
        params: { progressToken: _meta.progressToken, progress: 1 },
      });
      await once(signal, 'abort');
      state.cancelled = true;
      return say('Stopped.');
    });
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: stateful ? randomUUID : undefined,
      eventStore: stateful ? { storeEvent: async () => randomUUID() } : undefined,
      onsessioninitialized: (id) => state.sessions.set(id, transport),
      onsessionclosed: (id) => state.sessions.delete(id),
    });
    await server.connect(transport);
    return transport;
  }
  const { url } = await kept(
    listenOn(async (request, response) => {
      state.versions.add(request.headers['mcp-protocol-version']);
      await (state.sessions.get(request.headers['mcp-session-id']) ?? (await newTransport())).handleRequest(
        request,
        response,
      );
    }),
  );
  return Object.assign(state, { url });
}

async function aliceBefore(backend, settings) {
  const { url, tokens } = await kept(
    startGateway({ backends: { old: { url: backend.url, legacy: true } }, ...settings }),
  );
  return callerOf(url, tokens.alice);
}

describe('the legacy adapter', () => {
  it.each([true, false])('speaks the agreed revision, and leaves no session (stateful: %s)', async (stateful) => {
    const backend = await legacyBackend(stateful);
    const alice = await aliceBefore(backend);
    const { result, headers } = await alice.call('old.hello');
    expect(result).toMatchObject({ resultType: 'complete', content: [{ text: 'Hello.' }] });
    expect(headers['mcp-session-id']).toBeUndefined();
    expect((await alice.send('server/discover')).result.capabilities).toEqual({ tools: {} });
    expect(backend.versions).toEqual(new Set([undefined, '2025-11-25']));
    await eventually(() => expect(backend.sessions.size).toBe(0));
  });

  it('refuses a mid-call elicitation, so that the call ends', async () => {
    const { result } = await (await aliceBefore(await legacyBackend(true))).call('old.ask');
    expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('does not relay') }] });
  });

  it('ends a call whose elicitation a stateless backend could never see answered', async () => {
    const { error } = await (await aliceBefore(await legacyBackend(false))).call('old.ask');
    expect(error.message).toContain('without a session');
  });

  it('turns a closed stream into a cancellation', async () => {
    const backend = await legacyBackend(true);
    const { close } = await (await aliceBefore(backend)).stream('tools/call', {
      name: 'old.wait',
      _meta: { progressToken: 1 },
    });
    close();
    await eventually(() => expect(backend.cancelled).toBe(true));
  });

  it('is never a fallback', async () => {
    const backend = await legacyBackend(false);
    const { url, tokens } = await kept(startGateway({ backends: { old: { url: backend.url, pins: [] } } }));
    expect((await callerOf(url, tokens.alice).send('tools/list')).error.code).toBe(-32603);
    expect(backend.versions).toEqual(new Set(['2026-07-28']));
  });
});
