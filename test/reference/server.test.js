import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as LegacyStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as legacyTypes from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MetaKey, MODERN_REVISION, NAME_SOURCE, TASKS_EXTENSION } from '../../src/protocol/constants.ts';
import { referenceListener, serveReferenceStdio } from '../../src/reference/server/index.ts';

const INFO = { name: 'test', version: '1' };
const INPUTS = { elicitation: {}, sampling: {}, roots: {} };
const ALL = { ...INPUTS, extensions: { [TASKS_EXTENSION]: {} } };
const SAMPLE = { role: 'assistant', model: 'm', content: { type: 'text', text: 'A protocol.' } };
const CONSULTED = 'The model said: A protocol.\nRoots: file:///project';
const accept = (content) => ({ action: 'accept', content });
const textOf = (result) => result.content[0].text;
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

async function serve(options) {
  const server = createServer(referenceListener(options)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return new URL(`http://127.0.0.1:${server.address().port}/mcp`);
}

function stdioCommand({ legacy }) {
  const bin = fileURLToPath(new URL('../../bin/mcp-conform.js', import.meta.url));
  return { command: process.execPath, args: [bin, 'serve', '--stdio', ...(legacy ? ['--legacy'] : [])] };
}

function message(method, params = {}, capabilities = ALL, id = 7) {
  const _meta = { [MetaKey.version]: MODERN_REVISION, [MetaKey.capabilities]: capabilities, ...params._meta };
  return { jsonrpc: '2.0', id, method, params: { ...params, _meta } };
}
const call = (name, args, more, capabilities) =>
  message('tools/call', { name, arguments: args, ...more }, capabilities);

/** Sends the headers a modern client would; an override of undefined removes one. */
async function open(url, body, overrides = {}, method = 'POST') {
  const headers = Object.entries({
    'Content-Type': 'application/json',
    'MCP-Protocol-Version': MODERN_REVISION,
    'Mcp-Method': body?.method,
    'Mcp-Name': body?.params?.[NAME_SOURCE.get(body.method)],
    ...overrides,
  }).filter(([, value]) => value !== undefined);
  const request = httpRequest(url, { method, headers: Object.fromEntries(headers) });
  request.end(typeof body === 'object' ? JSON.stringify(body) : body);
  return (await once(request, 'response'))[0];
}

async function read(response) {
  const text = (await response.setEncoding('utf8').toArray()).join('');
  const events = [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));
  const body = response.headers['content-type'] === 'application/json' ? JSON.parse(text) : events.at(-1);
  return { status: response.statusCode, headers: response.headers, text, events, body, ...body };
}
const send = async (...request) => read(await open(...request));

describe.each([
  ['HTTP', async () => new StreamableHTTPClientTransport(await serve())],
  ['HTTP, serving both eras', async () => new StreamableHTTPClientTransport(await serve({ legacy: true }))],
  ['stdio', () => new StdioClientTransport(stdioCommand({}))],
])('the 2.x client over %s', (_, transport) => {
  it('uses every core feature', async () => {
    const client = new Client(INFO, { capabilities: INPUTS, versionNegotiation: { mode: 'auto' } });
    client.setRequestHandler('elicitation/create', () => accept({ name: 'Ada' }));
    client.setRequestHandler('sampling/createMessage', () => SAMPLE);
    client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///project' }] }));
    const toolsChanged = new Promise((done) => client.setNotificationHandler('notifications/tools/list_changed', done));
    await client.connect(await transport());
    onTestFinished(() => client.close());
    const run = (name, args = {}, options = undefined) => client.callTool({ name, arguments: args }, options);

    expect(client.getNegotiatedProtocolVersion()).toBe(MODERN_REVISION);
    expect((await client.listTools()).tools).toHaveLength(16);
    const mirrored = { text: 'hi', region: ' Zürich\n', tenant: '=?base64?x?=', count: -42, verbose: true };
    expect(JSON.parse(textOf(await run('echo', mirrored)))).toEqual(mirrored);
    expect((await run('add', { a: 2, b: 3 })).structuredContent).toEqual({ sum: 5 });
    expect((await run('list_colors')).structuredContent).toEqual(['red', 'green', 'blue']);
    expect(new Set((await run('show_content')).content.map(({ type }) => type)).size).toBe(5);
    expect((await run('divide', { a: 1, b: 0 })).isError).toBe(true);
    expect(textOf(await run('greet'))).toBe('Hello, Ada!');
    expect(textOf(await run('consult'))).toBe(CONSULTED);
    expect(textOf(await run('report'))).toBe('All is well.');

    for (const { uri } of (await client.listResources()).resources) {
      expect((await client.readResource({ uri })).contents[0].uri).toBe(uri);
    }
    expect((await client.readResource({ uri: 'reference://notes/tea' })).contents[0].text).toContain('tea');
    const prompt = await client.getPrompt({ name: 'explain', arguments: { topic: 'tea' } });
    expect(prompt.messages[0].content.text).toContain('tea');
    const ref = { type: 'ref/prompt', name: 'explain' };
    const { completion } = await client.complete({ ref, argument: { name: 'tone', value: 'f' } });
    expect(completion).toMatchObject({ values: ['formal', 'friendly'], total: 2 });

    await client.listen({ toolsListChanged: true });
    await run('announce_change');
    await toolsChanged;

    const stop = new AbortController();
    const slow = run('count_up', { delayMs: 60_000 }, { signal: stop.signal, onprogress: () => stop.abort() });
    await expect(slow).rejects.toThrow();
    await eventually(async () => expect((await run('cancelled_count')).structuredContent).toEqual({ count: 1 }));
  });
});

describe.each([
  ['HTTP', async (options) => new LegacyHttp(await serve(options))],
  ['stdio', (options) => new LegacyStdio(stdioCommand(options))],
])('the 1.x client over %s', (_, transport) => {
  it('is told the supported version unless legacy is on', async () => {
    await expect(new LegacyClient(INFO).connect(await transport({}))).rejects.toThrow(MODERN_REVISION);
  });

  it('is served in a session', async () => {
    const client = new LegacyClient(INFO, { capabilities: INPUTS });
    client.setRequestHandler(legacyTypes.ElicitRequestSchema, () => accept({ name: 'Ada' }));
    client.setRequestHandler(legacyTypes.CreateMessageRequestSchema, () => SAMPLE);
    client.setRequestHandler(legacyTypes.ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///project' }] }));
    const heard = [];
    client.fallbackNotificationHandler = async ({ params }) => heard.push(params.level ?? params.uri);
    await client.connect(await transport({ legacy: true }));
    onTestFinished(() => client.close());

    expect(await client.ping()).toEqual({});
    expect(await client.listTools()).toEqual({ tools: expect.any(Array), nextCursor: '' });
    expect(await client.callTool({ name: 'list_colors' })).not.toHaveProperty('structuredContent');
    expect(textOf(await client.callTool({ name: 'greet' }))).toBe('Hello, Ada!');
    expect(textOf(await client.callTool({ name: 'consult' }))).toBe(CONSULTED);
    await expect(client.readResource({ uri: 'reference://nothing' })).rejects.toMatchObject({ code: -32002 });
    await client.setLoggingLevel('notice');
    await client.callTool({ name: 'count_up' });
    await eventually(() => expect(heard).toEqual(['notice']));
    await client.subscribeResource({ uri: 'reference://readme' });
    await eventually(async () => {
      await client.callTool({ name: 'announce_change' });
      expect(heard).toContain('reference://readme');
    });
    expect(heard).not.toContain('reference://pixel.png');
  });
});

describe('on the wire', () => {
  const list = message('tools/list');
  const echo = (args) => call('echo', { text: 'hi', ...args });
  const future = message('tools/list', { _meta: { [MetaKey.version]: '2099-01-01' } });
  const region = (value) => ({ 'Mcp-Param-Region': value });

  it.each([
    ['a foreign Origin', list, { Origin: 'https://other.example' }, 403],
    ['a foreign Host', list, { Host: 'other.example' }, 403],
    ['another content type', list, { 'Content-Type': 'text/plain' }, 415],
    ['a huge body', echo({ text: 'x'.repeat(5 * 2 ** 20) }), {}, 413],
    ['a notification', { jsonrpc: '2.0', method: 'notifications/unheard' }, {}, 202],
    ['text that is not JSON', '{', {}, 400, -32700],
    ['a batch', [list], {}, 400, -32600],
    ['a null id', { ...list, id: null }, {}, 400, -32600],
    ['no _meta, ahead of a header fault', { ...list, params: {} }, { 'Mcp-Method': 'x' }, 400, -32602],
    ['mistyped capabilities', message('tools/list', {}, []), {}, 400, -32602],
    ['a version mismatch, ahead of support', future, {}, 400, -32020],
    ['an unknown version', future, { 'MCP-Protocol-Version': '2099-01-01' }, 400, -32022],
    ['no Mcp-Method', list, { 'Mcp-Method': undefined }, 400, -32020],
    ['conflicting copies', list, { 'Mcp-Method': ['tools/list', 'ping'] }, 400, -32020],
    ['a name in another case', echo(), { 'Mcp-Name': 'Echo' }, 400, -32020],
    ['an encoded name', echo(), { 'Mcp-Name': '=?base64?ZWNobw==?=' }, 200],
    ['unpadded Base64', echo(), { 'Mcp-Name': '=?base64?ZWNobw?=' }, 400, -32020],
    ['Base64 of bad UTF-8', echo({ region: '\ufffd' }), region('=?base64?/w==?='), 400, -32020],
    ['half a marker', echo({ region: '=?base64?eA==' }), region('=?base64?eA=='), 200],
    ['raw non-ASCII', echo({ region: 'é' }), region('é'), 400, -32020],
    ['a missing Mcp-Param', echo({ region: 'eu' }), {}, 400, -32020],
    ['a repeated Mcp-Param', echo({ region: 'eu' }), region(['eu', 'eu']), 400, -32020],
    ['an Mcp-Param with no argument', echo(), region('eu'), 400, -32020],
    ['42.0 for 42', echo({ count: 42 }), { 'Mcp-Param-Count': '42.0' }, 200],
    ['an unsafe integer', echo({ count: 2 ** 53 }), { 'Mcp-Param-Count': `${2 ** 53}` }, 400, -32020],
    ['an unknown method', message('constructor'), {}, 404, -32601],
    ['an invalid cursor', message('tools/list', { cursor: 'page-99' }), {}, 200, -32602],
    ['an unknown log level', message('tools/list', { _meta: { [MetaKey.logLevel]: 'loud' } }), {}, 200, -32602],
    ['a mistyped argument', echo({ text: 1 }), {}, 200, -32602],
    ['a missing prompt argument', message('prompts/get', { name: 'explain' }), {}, 200, -32602],
    ['the broken resource', message('resources/read', { uri: 'reference://broken' }), {}, 200, -32603],
    ['no form elicitation', call('greet', {}, {}, { elicitation: { url: {} } }), {}, 400, -32021],
    ['an undeclared extension', message('tasks/get', { taskId: 'x' }, {}), {}, 400, -32021],
  ])('answers %s', async (_, body, headers, status, code) => {
    const reply = await send(await serve(), body, headers);
    expect([reply.status, reply.error?.code]).toEqual([status, code]);
    if (reply.body) expect(reply.id).toBe(body.id ?? undefined);
  });

  it('takes POST only', async () => {
    const url = await serve({ legacy: true });
    for (const method of ['GET', 'DELETE']) expect((await send(url, undefined, {}, method)).status).toBe(405);
  });

  it('pages generated tools by 100', async () => {
    const url = await serve({ extraTools: 150 });
    const sizes = [];
    let cursor;
    do {
      const { result } = await send(url, message('tools/list', { cursor }));
      sizes.push(result.tools.length);
      cursor = result.nextCursor;
    } while (cursor !== undefined);
    expect(sizes).toEqual([6, 6, 4, 100, 50]);
  });

  it('streams progress and logs at the pace given', async () => {
    const pace = vi.fn();
    const _meta = { progressToken: 0, [MetaKey.logLevel]: 'notice' };
    const { events, headers } = await send(await serve({ pace }), call('count_up', { to: 2 }, { _meta }));
    expect(events.map(({ id, params }) => id ?? params.progress ?? params.level)).toEqual([1, 2, 'notice', 7]);
    expect(headers['x-accel-buffering']).toBe('no');
    expect(pace).toHaveBeenCalledTimes(3);
  });

  it('sends a subscription only what it asked for, then closes it with a result', async () => {
    const url = await serve();
    const stream = await open(url, message('subscriptions/listen', { notifications: { promptsListChanged: true } }));
    await send(url, call('announce_change'));
    await send(url, call('close_subscriptions'));
    const { events } = await read(stream);
    expect(
      events.map(({ method, params, result }) => [method, (params ?? result)._meta[MetaKey.subscriptionId]]),
    ).toEqual([
      ['notifications/subscriptions/acknowledged', 7],
      ['notifications/prompts/list_changed', 7],
      [undefined, 7],
    ]);
  });

  it('limits the rate of calls', async () => {
    const reply = await send(await serve({ callsPerSecond: 0 }), call('whoami'));
    expect([reply.status, reply.headers['retry-after']]).toEqual([429, '1']);
  });

  it('lets a wrapper break one server and no other', async () => {
    const wrap = (core) => async (request, context) => {
      const result = await core(request, context);
      result.prompts.length = 0;
      return result;
    };
    expect((await send(await serve({ wrap }), message('prompts/list'))).result.prompts).toEqual([]);
    expect((await send(await serve(), message('prompts/list'))).result.prompts).toHaveLength(2);
  });
});

describe('requestState', () => {
  const inputResponses = { confirmed: accept({ confirm: true }) };
  const issue = async (url) => (await send(url, call('redeem'))).result.requestState;

  it('is tied to its call and redeemed once', async () => {
    const url = await serve();
    const requestState = await issue(url);
    const retry = { requestState, inputResponses };
    for (const wrong of [
      call('redeem', {}, { ...retry, requestState: `9${requestState}` }),
      call('redeem', { voucher: 'other' }, retry),
      call('greet', {}, retry),
      call('redeem', {}, { requestState, inputResponses: { confirmed: accept({ confirm: 'yes' }) } }),
    ]) {
      expect((await send(url, wrong)).error.code).toBe(-32602);
    }
    expect((await send(url, call('redeem', {}, { requestState }))).result.resultType).toBe('input_required');
    expect(textOf((await send(url, call('redeem', {}, retry))).result)).toBe('Redeemed welcome.');
    expect((await send(url, call('redeem', {}, retry))).error.message).toContain('already used');
  });

  it('expires, and passes between servers that share a key', async () => {
    const url = await serve({ stateKey: 'shared' });
    const retry = async (options) =>
      send(url, call('redeem', {}, { requestState: await issue(await serve(options)), inputResponses }));
    expect((await retry({ stateKey: 'shared' })).result.resultType).toBe('complete');
    expect((await retry({ stateKey: 'shared', stateLifetimeMs: 0 })).error.message).toContain('expired');
    expect((await retry({})).error.message).toContain('not issued');
  });
});

describe('tasks', () => {
  async function start(tool, args) {
    const url = await serve();
    const { taskId } = (await send(url, call(tool, args))).result;
    const ask = async (verb, more) => (await send(url, message(`tasks/${verb}`, { taskId, ...more }))).result;
    return { url, taskId, ask };
  }

  it.each([
    ['success', { status: 'completed', result: { content: [{ text: 'All is well.' }] } }],
    ['tool_error', { status: 'completed', result: { isError: true } }],
    ['failure', { status: 'failed', error: { code: -32603 } }],
  ])('end in %s', async (outcome, expected) => {
    const { ask } = await start('report', { outcome });
    expect(await ask('get')).toMatchObject(expected);
  });

  it('wait for input and tell subscribers', async () => {
    const { url, taskId, ask } = await start('batch_job');
    const stream = await open(url, message('subscriptions/listen', { notifications: { taskIds: [taskId] } }));
    await ask('update', { inputResponses: { unasked: {} } });
    expect(await ask('get')).toMatchObject({ status: 'input_required', inputRequests: { confirmed: {} } });
    await ask('update', { inputResponses: { confirmed: accept({ confirm: true }) } });
    await send(url, call('close_subscriptions'));
    expect((await read(stream)).events.slice(1, -1).map(({ params }) => params.status)).toEqual([
      'working',
      'completed',
    ]);
  });

  it('stay cancelled', async () => {
    const { ask } = await start('batch_job');
    await ask('cancel');
    await ask('update', { inputResponses: { confirmed: accept({ confirm: true }) } });
    expect((await ask('get')).status).toBe('cancelled');
  });
});

describe('with tokens', () => {
  const tokens = {
    admin: { principal: 'ada', scopes: ['admin'] },
    user: { principal: 'bo', scopes: [] },
    old: { principal: 'bo', scopes: [], expired: true },
    foreign: { principal: 'bo', scopes: [], audience: 'https://other.example/mcp' },
  };
  const as = (token) => ({ Authorization: `Bearer ${token}` });

  it.each([[{}], [as('old')], [as('foreign')], [as('constructor')]])('challenges %j', async (credentials) => {
    const url = await serve({ tokens });
    const { status, headers } = await send(url, message('tools/list'), credentials);
    expect(status).toBe(401);
    const [, metadataUrl] = /resource_metadata="(.+?)"/.exec(headers['www-authenticate']);
    expect((await send(metadataUrl, undefined, {}, 'GET')).resource).toBe(url.href);
  });

  it('keeps one caller from what belongs to another', async () => {
    const url = await serve({ tokens });
    const both = (body) => Promise.all(['admin', 'user'].map((token) => send(url, body, as(token))));
    const mentions = async (body, word) => (await both(body)).map(({ text }) => text.includes(word));
    const topic = { ref: { type: 'ref/prompt', name: 'explain' }, argument: { name: 'topic', value: '' } };
    expect(await mentions(message('completion/complete', topic), 'classified')).toEqual([true, false]);
    expect(await mentions(message('tools/list', { cursor: 'page-3' }), 'admin_reset')).toEqual([true, false]);
    expect(await mentions(message('tools/list'), '"cacheScope":"private"')).toEqual([true, true]);

    const [allowed, refused] = await both(call('admin_reset'));
    expect([allowed.status, refused.status]).toEqual([200, 403]);
    expect(refused.headers['www-authenticate']).toMatch(/insufficient_scope.*scope="admin"/);

    const { taskId } = (await send(url, call('report'), as('admin'))).result;
    const { requestState } = (await send(url, call('greet'), as('admin'))).result;
    for (const body of [message('tasks/get', { taskId }), call('greet', {}, { requestState })]) {
      expect((await both(body)).map(({ error }) => error?.code)).toEqual([undefined, -32602]);
    }
  });
});

describe('a legacy HTTP session', () => {
  it.each([
    ['2025-03-26', '2025-03-26', 200],
    ['1999-01-01', '2025-11-25', 400],
  ])('offered %s speaks %s, answers a batch with %i, and ends', async (protocolVersion, agreed, batchStatus) => {
    const url = await serve({ legacy: true });
    const bare = { 'MCP-Protocol-Version': undefined };
    const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
    const params = { protocolVersion, capabilities: {}, clientInfo: INFO };
    const opened = await send(url, { ...ping, method: 'initialize', params }, bare);
    const session = { ...bare, 'Mcp-Session-Id': opened.headers['mcp-session-id'] };
    expect(opened.result.protocolVersion).toBe(agreed);
    expect((await send(url, [ping, { ...ping, id: 2 }], session)).status).toBe(batchStatus);
    expect((await send(url, ping, bare)).status).toBe(400);
    expect((await send(url, ping, { ...session, 'MCP-Protocol-Version': 'x' })).status).toBe(400);
    expect(await send(url, { ...ping, method: 'nothing' }, session)).toMatchObject({
      status: 200,
      error: { code: -32601 },
    });
    expect((await send(url, undefined, session, 'DELETE')).status).toBe(204);
    expect((await send(url, ping, session)).status).toBe(404);
  });
});

it('on stdio, answers around slow and broken input and ends at EOF', async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const served = serveReferenceStdio({}, input, output);
  const slow = JSON.stringify(call('count_up', { delayMs: 60_000 }));
  input.end(`${slow}\n{\r\n\n${JSON.stringify(message('server/discover', {}, {}, ''))}`);
  await served;
  const replies = [];
  for await (const line of createInterface({ input: output.end() })) replies.push(JSON.parse(line));
  expect(replies).toMatchObject([{ error: { code: -32700 } }, { id: '', result: { resultType: 'complete' } }]);
});
