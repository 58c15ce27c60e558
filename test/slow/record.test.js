import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { createServer } from '../../examples/sdk-server/server.js';
import { referenceListener } from '../../src/reference/server/index.ts';
import { serve } from '../proxy/relay.js';
import { runCli, scratch, startCli } from '../support/cli.js';

const TOKEN = 'tok-4f9c2b7e1d8a';
const PASSWORD = 'correct-horse-battery';
const MODERN = { versionNegotiation: { mode: 'auto' } };

async function startRecording(url, cwd) {
  const folder = scratch();
  const command = startCli(['record', url, '--port', '0', '--out', folder], { cwd });
  const [tapUrl] = await command.waitFor(/http:\S+/);
  const texts = () =>
    readdirSync(folder)
      .filter((name) => name.endsWith('.yaml'))
      .map((name) => readFileSync(join(folder, name), 'utf8'));
  return { folder, command, tapUrl, texts };
}

async function connect(url, options) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const requestInit = { headers: { Authorization: `Bearer ${TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return client;
}

const replay = (url, folder, ...flags) => runCli(['run', url, '--cases', folder, '--only-cases', ...flags]);
const failures = ({ evidence }) => evidence.findings.filter(({ severity }) => severity === 'error');

/** The example server, with a ticket office whose ids and times are never the same twice. */
function ticketServer(state) {
  const tickets = new Set();
  const traits = { annotations: { readOnlyHint: true } };
  const say = (text) => ({ content: [{ type: 'text', text }] });
  const build = () => {
    const server = createServer();
    server.registerTool('issue', traits, () => {
      const ticket = { id: randomUUID(), issuedAt: Date.now(), ...state.extra };
      tickets.add(ticket.id);
      return {
        ...say(`{{ticket}} ${ticket.id} of ${new Date().toISOString()}: ${state.price}`),
        structuredContent: ticket,
      };
    });
    server.registerTool('redeem', { ...traits, inputSchema: z.object({ id: z.string() }) }, ({ id }) =>
      say(`${tickets.has(id)}`),
    );
    server.registerTool('log_in', { ...traits, inputSchema: z.object({ password: z.string() }) }, ({ password }) =>
      say(`Took ${password} and ${TOKEN}.`),
    );
    return server;
  };
  return serve(toNodeHandler(createMcpHandler(build)));
}

describe('a conversation of the real client', () => {
  it.each([
    ['modern', MODERN],
    ['legacy', {}],
  ])('in the %s era replays green, and red once an output changes', async (era, options) => {
    const state = { price: 5 };
    const server = await ticketServer(state);
    const { folder, command, tapUrl, texts } = await startRecording(server.url);
    const client = await connect(tapUrl, options);
    await client.listTools();
    const { structuredContent } = await client.callTool({ name: 'issue' });
    await client.callTool({ name: 'redeem', arguments: { id: structuredContent.id } });
    await client.callTool({ name: 'log_in', arguments: { password: PASSWORD } });
    await client.callTool({ name: 'get_alerts', arguments: { region: 'Svalbard' } });
    await client.callTool({ name: 'poll_stations' }, { onprogress() {} });
    await client.readResource({ uri: 'weather://stations/Atlantis' }).catch(() => {});
    await client.close();
    expect((await command.stop('SIGINT')).code).toBe(0);

    for (const text of texts()) expect(text).toContain(`era: ${era}`);
    expect(texts().join()).not.toMatch(new RegExp(`${TOKEN}|${PASSWORD}`));
    const checked = await runCli(['check', folder]);
    expect([checked.code, failures(checked)]).toEqual([0, []]);
    expect((await replay(server.url, folder, '--update-cases')).code).toBe(0);
    const green = await replay(server.url, folder);
    expect([green.code, green.evidence.reason, failures(green)]).toEqual([0, undefined, []]);
    for (const [change, path] of [
      [{ price: 6 }, 'result.content[0].text'],
      [{ price: 5, extra: { seat: 1 } }, 'result.structuredContent.seat'],
    ]) {
      Object.assign(state, change);
      const red = await replay(server.url, folder);
      expect([red.code, failures(red)]).toMatchObject([1, [{ rule: 'case.expectation', path }]]);
    }
    server.close();
  });

  it('with a stream that is still open is passed on at once, and saved before any signal', async () => {
    const server = await serve(referenceListener());
    const { folder, command, tapUrl, texts } = await startRecording(server.url);
    const client = await connect(tapUrl, MODERN);
    await client.listen({ toolsListChanged: true });
    await client.listPrompts();
    await vi.waitFor(() => expect(texts().join()).toContain('prompts/list'), 30_000);
    await command.stop('SIGKILL');
    await client.close();
    expect(texts().join()).toContain('notifications/subscriptions/acknowledged');
    expect(texts().join()).not.toContain(TOKEN);
    expect((await runCli(['check', folder])).code).toBe(0);
    expect((await replay(server.url, folder)).code).toBe(0);
    server.close();
  });
});

describe('record', () => {
  it.each(['strict', 'legacy'])(
    'lets cursors, state and tasks of a %s run be replayed against another process',
    async (era) => {
      const [first, second] = [
        await serve(referenceListener({ legacy: true })),
        await serve(referenceListener({ legacy: true })),
      ];
      const { folder, command, tapUrl, texts } = await startRecording(first.url);
      // The arguments of echo are mirrored in headers, and so would have to be supplied.
      const cwd = scratch({ 'mcp-conform.yaml': 'tools: { echo: { call: false } }' });
      await runCli(['run', tapUrl, '--era', era, '--only', 'golden-call-tools', '--concurrency', '1'], { cwd });
      await command.stop();
      if (era === 'strict')
        for (const member of ['cursor', 'requestState', 'taskId']) expect(texts().join()).toContain(`${member}:`);
      const replayed = await replay(second.url, folder);
      expect([replayed.code, replayed.evidence.reason, failures(replayed)]).toEqual([0, undefined, []]);
      for (const server of [first, second]) server.close();
    },
  );

  it('has each exchange on disk soon, in files that stay small enough to load', async () => {
    const result = { resultType: 'complete', content: [], structuredContent: { numbers: Array(4000).fill(7) } };
    const server = await serve(async (request, response) => {
      const { id, params } = JSON.parse(Buffer.concat(await request.toArray()));
      const reply = {
        jsonrpc: '2.0',
        id,
        result: params.arguments.n % 40 ? { ...result, structuredContent: {} } : result,
      };
      response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(reply));
    });
    const cwd = scratch({ 'mcp-conform.yaml': 'limits: { transcriptBytes: 60000 }' });
    const { command, tapUrl, texts, folder } = await startRecording(server.url, cwd);
    const headers = { 'MCP-Protocol-Version': '2026-07-28', 'Mcp-Method': 'tools/call', 'Mcp-Name': 'add' };
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    for (let n = 0; n < 200; n++) {
      const body = JSON.stringify({
        jsonrpc: '2.0',
        id: n,
        method: 'tools/call',
        params: { name: 'add', arguments: { n }, _meta },
      });
      await (await fetch(tapUrl, { method: 'POST', headers, body })).text();
    }
    await vi.waitFor(
      () =>
        expect(
          texts()
            .join()
            .match(/label:/g),
        ).toHaveLength(200),
      30_000,
    );
    await command.stop('SIGKILL');
    const { evidence } = await runCli(['check', folder], { cwd });
    expect(evidence.exchanges.map(({ request }) => JSON.parse(request.body).id)).toEqual([...Array(200).keys()]);
    server.close();
  });

  it('reports at once a folder that cannot be written', async () => {
    const out = join(scratch({ file: '' }), 'file', 'cases');
    expect(await runCli(['record', 'http://127.0.0.1:1/mcp', '--out', out])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot be written'),
    });
  });

  it('does not pass for done when nothing was recorded', async () => {
    const server = await serve();
    server.close();
    const { command, tapUrl, texts } = await startRecording(server.url);
    expect((await fetch(tapUrl, { method: 'POST', body: '{}' })).status).toBe(502);
    expect(await command.stop('SIGINT')).toMatchObject({ code: 3, stderr: expect.stringContaining('ECONNREFUSED') });
    expect(texts()).toEqual([]);
  });
});
