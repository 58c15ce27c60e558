// Servers that are unusual but legal. None may get an error, or leave a case without an outcome.
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { complaints, judged } from '../support/judged.js';

const V = 'io.modelcontextprotocol/';
const HINTS = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
const error = (code, message = 'no') => ({ error: { code, message } });
const asEvents = (frame) => ({
  before(call) {
    call.reply.frame = frame;
  },
  edit(message, call) {
    if (message.result) call.reply.stream = true;
  },
});

/** Replaces the results of a method, but only for requests that the server would have served. */
const serving = (results) => ({
  results: Object.fromEntries(
    Object.entries(results).map(([method, make]) => [
      method,
      (result, call) => {
        const { _meta } = result;
        for (const key of Object.keys(result)) delete result[key];
        Object.assign(result, HINTS, { _meta }, make(call));
      },
    ]),
  ),
});

/** Changes the descriptor and the results of `whoami`, a tool without arguments. */
const whoami = (descriptor, result) => ({
  results: {
    'tools/list': ({ tools }) => Object.assign(tools.find(({ name }) => name === 'whoami') ?? {}, descriptor),
    'tools/call': (served, { tool }) => tool === 'whoami' && Object.assign(served, result),
  },
});

/** Gives a tool another name, on the wire in both directions. */
const renamed = (name) => ({
  before(call) {
    if (call.tool !== name) return;
    const sent = String(call.headers['mcp-name']);
    const marked = /^=\?base64\?([\w+/]*={0,2})\?=$/.exec(sent);
    if ((marked ? Buffer.from(marked[1], 'base64').toString() : /^[ -~]*$/.test(sent) && sent) === name)
      call.headers['mcp-name'] = 'add';
    call.message.params.name = 'add';
  },
  results: { 'tools/list': ({ tools }) => Object.assign(tools.find((tool) => tool.name === 'add') ?? {}, { name }) },
});

const withoutFeatures = {
  results: { 'server/discover': (result) => Object.assign(result, { capabilities: {} }) },
  before(call) {
    if (/^(tools|prompts|resources|completion|tasks|subscriptions)\//.test(call.method) && call.id !== undefined)
      call.answer(error(-32601), 404);
  },
};

export const ODD_TOOLS = {
  ...Object.fromEntries(
    [null, false, 0, '', [1]].map((value) => [
      `${JSON.stringify(value)} as structured content`,
      whoami({ outputSchema: { const: value } }, { structuredContent: value, content: [] }),
    ]),
  ),
  'a tool error without structured content': whoami(
    { outputSchema: { type: 'object', required: ['a'] } },
    { isError: true, structuredContent: undefined },
  ),
  'a format that the value does not have': whoami(
    { outputSchema: { type: 'string', format: 'email' } },
    { structuredContent: 'no address' },
  ),
  'a draft-07 tuple': whoami(
    {
      outputSchema: {
        $schema: 'http://json-schema.org/draft-07/schema#',
        items: [{ type: 'integer' }],
        additionalItems: false,
      },
    },
    { structuredContent: [1] },
  ),
  'an unknown dialect and a pattern from Python': whoami(
    {
      inputSchema: { type: 'object', properties: { a: { pattern: '(?P<name>a)\\Z' } }, 'x-unknown': 1 },
      outputSchema: { $schema: 'https://example.invalid/dialect', type: 'tuple' },
    },
    { structuredContent: 1 },
  ),
  'x-mcp-header as a name and in examples': whoami({
    inputSchema: {
      type: 'object',
      properties: { 'x-mcp-header': { type: 'string' } },
      examples: [{ 'x-mcp-header': 'a b' }],
    },
  }),
};

export const ODD_LISTS = {
  'nextCursor null on the last page': {
    results: { 'prompts/list': (result) => Object.assign(result, { nextCursor: null }) },
  },
  'an empty first page': {
    before(call) {
      if (call.method === 'prompts/list' && call.params.cursor === '世界 =') delete call.params.cursor;
    },
    results: {
      'prompts/list': (result, { sent }) =>
        sent.message.params.cursor || Object.assign(result, { prompts: [], nextCursor: '世界 =' }),
    },
  },
  'tools in a new order each time': { results: { 'tools/list': ({ tools }, { id }) => id % 2 && tools.reverse() } },
  'a list that changes with time': {
    results: {
      'resources/list': ({ resources }) =>
        resources.push({ uri: `reference://notes/n${performance.now()}`, name: 'now' }),
    },
  },
  'a resource that is empty, and one that is gone': {
    edit(message, { params }) {
      if (message.result && params.uri === 'reference://readme') message.result.contents = [];
      if (message.result && params.uri === 'reference://pixel.png')
        Object.assign(message, { result: undefined, ...error(-32602) });
    },
  },
  'no templates method': {
    before: (call) => call.method === 'resources/templates/list' && call.answer(error(-32601), 404),
  },
};

export const ANY_TRANSPORT = {
  'no features at all': withoutFeatures,
  'empty lists': serving({
    'tools/list': () => ({ tools: [] }),
    'prompts/list': () => ({ prompts: [] }),
    'resources/list': () => ({ resources: [] }),
    'resources/templates/list': () => ({ resourceTemplates: [] }),
  }),
  'unknown members everywhere': {
    edit({ result, error: failure }) {
      if (failure) failure.data = { hint: [], ...failure.data };
      if (!result) return;
      result.futureHint = { level: 2 };
      result._meta = { ...result._meta, 'com.example/cost': null, plain: 1 };
      for (const item of [result.tools, result.content, result.resources, result.prompts].flat())
        if (item) item.futureHint = false;
    },
  },
  'no serverInfo': { edit: ({ result }) => delete result?._meta?.[`${V}serverInfo`] },
  'members in reverse order, with escapes and spaces': {
    emit: (message) => [
      ` ${JSON.stringify(Object.fromEntries(Object.entries(message).reverse())).replace(/[^\0-~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`)} `,
    ],
  },
  'legacy and future versions in its lists': {
    edit({ result, error: failure }) {
      for (const list of [result?.supportedVersions, failure?.data?.supported])
        list?.splice(0, list.length, '2031-03-03', '2026-07-28', '2025-11-25');
    },
  },
  'a legacy side': { options: { legacy: true } },
  'a tool that always fails': {
    edit: (message, { tool }) =>
      tool === 'whoami' &&
      message.result &&
      Object.assign(message, { result: undefined, error: { code: 7, message: '' } }),
  },
  'a tool that fails now and then': {
    edit: (message, { tool, id }) =>
      tool &&
      id % 11 === 0 &&
      message.result?.content &&
      Object.assign(message, { result: undefined, ...error(-32603) }),
  },
  'tools that happen to fail four times in a row when no capability is declared': {
    edit(message, { tool, meta, connection }) {
      if (!message.result?.content || Object.keys(meta[`${V}clientCapabilities`]).length > 0) return;
      connection[tool] = (connection[tool] ?? 0) + 1;
      if (connection[tool] <= 4) Object.assign(message, { result: undefined, ...error(-32603) });
    },
  },
  'bad arguments as a tool error': {
    edit(message, { tool, params, meta }) {
      const wellFormed =
        tool && typeof params.arguments === 'object' && meta[`${V}protocolVersion`] && meta[`${V}clientCapabilities`];
      if (wellFormed && message.error?.code === -32602)
        Object.assign(message, { error: undefined, result: { resultType: 'complete', content: [], isError: true } });
    },
  },
  'fractional progress without a total': {
    edit: ({ method, params }) =>
      method === 'notifications/progress' && Object.assign(params, { progress: params.progress / 7, total: undefined }),
  },
  'a subscription that is acknowledged empty and closed at once': {
    emit(message, call) {
      if (message.method !== 'notifications/subscriptions/acknowledged')
        return call.method === 'subscriptions/listen' && !message.error ? [] : undefined;
      const closing = { jsonrpc: '2.0', id: call.id, result: { resultType: 'complete', _meta: message.params._meta } };
      return [{ ...message, params: { ...message.params, notifications: {} } }, closing];
    },
  },
  'a rate limit as a JSON-RPC error': {
    before: (call) => call.id % 40 === 0 && call.id > 1000 && call.answer(error(429, 'Rate limit exceeded')),
  },
};

export const HTTP = {
  'every result as a stream, with CRLF, names, ids and comments': asEvents(
    (text) => `: hello\r\n\r\nevent: message\r\nid: 7\r\ndata:${text}\r\n\r\n`,
  ),
  'events over several lines, ended by CR': asEvents(
    (text) => `${JSON.stringify(JSON.parse(text), null, 1).replace(/^/gm, 'data: ').replaceAll('\n', '\r')}\r\r`,
  ),
  'a media type in capitals, with a charset': {
    head({ reply }) {
      if (reply.headers['content-type'])
        reply.headers['content-type'] = `${reply.headers['content-type'].toUpperCase()}; charset=UTF-8`;
    },
  },
  'a new connection for each request': { head: ({ reply }) => Object.assign(reply.headers, { connection: 'close' }) },
  'other errors under 400 and 500': {
    edit({ error: failure }, { reply }) {
      if (reply.status === 200 && failure && !reply.stream) reply.status = failure.code === -32603 ? 500 : 400;
    },
  },
  'notifications refused': {
    before: (call) =>
      call.method?.startsWith?.('notifications/') && call.answer({ id: undefined, ...error(-32601) }, 400),
  },
  'refusals by the HTTP layer as plain text': {
    head({ reply, message }) {
      if (reply.status === 403 || reply.status === 405 || message === undefined)
        Object.assign(reply, { body: 'no', headers: { 'content-type': 'text/plain' } });
    },
  },
  'the version checked before all else': {
    before(call) {
      const requested = call.headers['mcp-protocol-version'];
      if (!requested || requested === '2026-07-28' || call.id === undefined) return;
      call.answer(
        { error: { code: -32022, message: 'no', data: { supported: ['2026-07-28'], requested: String(requested) } } },
        400,
      );
    },
  },
  'missing _meta as a header mismatch': {
    before: (call) =>
      call.id !== undefined && call.method && !call.meta[`${V}protocolVersion`] && call.answer(error(-32020), 400),
  },
  'a 429 now and then': {
    before: (call) => call.id > 1000 && call.id % 25 === 0 && call.answer([], 429, { 'retry-after': '0' }),
  },
  'replies out of order': { before: ({ id }) => sleep(Number(id) % 3 || 0) },
  'a tool that this caller may not use': { before: (call) => call.tool === 'add' && call.answer([], 403) },
  'a name that must travel in Base64': renamed('größe / 世界'),
  'a name that looks like the marker form': renamed('=?base64?YQ==?='),
};

export const STDIO = {
  'CRLF and blank lines': { before: ({ reply }) => Object.assign(reply, { frame: (text) => `\n${text}\r\n` }) },
  'silence for lines that are no request': {
    before: (call) => (call.message?.jsonrpc !== '2.0' || typeof call.method !== 'string') && call.ignore(),
  },
};

const legacy = (mutation) => ({ ...mutation, options: { legacy: true } });
const agreeing = (revision) =>
  legacy({
    before: (call) => call.method === 'initialize' && Object.assign(call.params, { protocolVersion: revision }),
  });
function holdingUntilInitialized() {
  const sessions = new Map();
  return legacy({
    head({ method, reply }) {
      if (method !== 'initialize') return;
      const session = {};
      session.ready = new Promise((confirm) => Object.assign(session, { confirm }));
      sessions.set(reply.headers['mcp-session-id'], session);
    },
    before({ method, headers }) {
      const session = sessions.get(headers['mcp-session-id']);
      return method === 'notifications/initialized' ? session?.confirm() : method && session?.ready;
    },
  });
}
export const LEGACY = {
  'requests held until notifications/initialized': holdingUntilInitialized(),
  'only 2025-06-18': agreeing('2025-06-18'),
  'only 2025-03-26': agreeing('2025-03-26'),
  'no GET stream and no DELETE': legacy({
    before: (call) => /GET|DELETE/.test(call.httpMethod) && call.answer([], 405),
  }),
  'an error for an unknown version': legacy({
    before: (call) => call.params.protocolVersion === '1999-01-01' && call.answer(error(-32602)),
  }),
  'modern members in its results': legacy({
    edit: ({ result }) => result && Object.assign(result, { resultType: 'complete' }),
  }),
  'a GET stream that holds its headers back': legacy({ before: (call) => call.httpMethod === 'GET' && call.ignore() }),
};

export const LEGACY_STDIO = {
  'no reply to requests before notifications/initialized': legacy({
    before(call) {
      call.connection.confirmed ||= call.method === 'notifications/initialized';
      if (!call.connection.confirmed && call.method !== 'initialize') call.ignore();
    },
  }),
};

/** Defines a test for each of these servers. `choices` are those of `judged`. */
export function testEachPasses(servers, choices) {
  test.concurrent.for(Object.entries(servers))('a server with %s passes', async ([, mutation], { expect }) => {
    const run = await judged(mutation, choices);
    expect(complaints(run).filter((complaint) => !/^(warning|info) /.test(complaint))).toEqual([]);
    expect(run.verdict).toBe('pass');
  });
}
