import { describe, expect, it } from 'vitest';
import { referenceListener } from '../../src/reference/server/index.ts';
import { judgeRelay, placesOf, serve } from './relay.js';

const [IN, OUT, OWN] = ['ingress-to-origin', 'origin-to-egress', 'intermediary'];
const JSON_TYPE = { 'content-type': 'application/json' };

const request = (edit) => ({ request: (call) => void edit(call) });
const dropRequestHeaders = (pattern) =>
  request(({ headers }) => {
    for (const name of Object.keys(headers)) if (pattern.test(name)) delete headers[name];
  });
const response = (edit) => ({ response: edit });
const message = (edit) => ({ message: edit });
const answer = (call, members) => ({
  status: 200,
  headers: JSON_TYPE,
  body: JSON.stringify({ jsonrpc: '2.0', id: call.message.id, ...members }),
});
const isProgress = (event) => event.message.method === 'notifications/progress';

function sharedCache() {
  const stored = new Map();
  return {
    request: (call) =>
      stored.has(call.message?.params?.uri) && answer(call, { result: stored.get(call.message.params.uri) }),
    message: ({ result }, call) => result?.cacheScope === 'private' && stored.set(call.message.params.uri, result),
  };
}

function swapProgress(event, call) {
  if (!isProgress(event)) return [...(call.kept?.splice(0) ?? []), event];
  if (call.kept) return [event, ...call.kept.splice(0)];
  call.kept = [event];
  return [];
}

function killSessionOnSecondStream() {
  const [streaming, dead] = [new Set(), new Set()];
  return {
    request({ method, headers: { 'mcp-session-id': session } }) {
      if (method === 'GET' && session) (streaming.has(session) ? dead : streaming).add(session);
      return dead.has(session) && { status: 502 };
    },
  };
}

const rewriteIds = {
  request(call) {
    delete call.headers['x-conform-mark'];
    call.id = call.message?.id;
    if (Number.isInteger(call.id)) call.message.id += 500_000;
  },
  message(reply, call) {
    if (reply.id >= 500_000) reply.id = call.id;
  },
};

// Each: what the proxy does, the rule and boundary, the cases that are enough to show it, and further options.
const FAULTS = [
  [
    'turns errors into a 500',
    response((head) => head.status === 400 && Object.assign(head, { status: 500, body: 'Oops' })),
    `proxy.error-collapsed ${OUT}`,
    'negative-header-*',
  ],
  [
    'sends every reply as 200',
    response((head) => Object.assign(head, { status: 200 })),
    `proxy.status ${OUT}`,
    'negative-header-*',
  ],
  [
    'replaces every reply, so that no era shows',
    response((head) => Object.assign(head, { status: 502, body: '' })),
    `proxy.status ${OUT}`,
  ],
  ['drops every request header, so that no era shows', dropRequestHeaders(/./), `proxy.request-header ${IN}`],
  ['drops error data', message(({ error }) => delete error?.data), `proxy.error ${OUT}`, 'proxy-server-error'],
  ['drops structuredContent', message(({ result }) => delete result?.structuredContent), `proxy.result ${OUT}`],
  [
    'drops an unknown member deep in a prompt',
    message(({ result }) => delete result?.messages?.[0].content.futureMember),
    `proxy.result ${OUT}`,
  ],
  [
    'drops null members',
    message(({ result }) => delete result?.futureMember.none),
    `proxy.result ${OUT}`,
    'golden-discover',
  ],
  [
    'makes private results public',
    message(({ result }) => result?.cacheScope && Object.assign(result, { cacheScope: 'public' })),
    `proxy.cache-scope ${OUT}`,
    'proxy-private-results',
  ],
  [
    'turns ids into strings',
    message((reply) => reply.id && Object.assign(reply, { id: String(reply.id) })),
    `proxy.id ${OUT}`,
    'golden-discover',
  ],
  [
    'drops trace context',
    request((call) => delete call.message?.params?._meta?.tracestate),
    `proxy.request-meta ${IN}`,
    'proxy-additive-members',
  ],
  ['drops Accept', dropRequestHeaders(/^accept$/), `proxy.request-header ${IN}`, 'golden-discover'],
  ['drops Authorization', dropRequestHeaders(/^authorization$/), `proxy.request-header ${IN}`, 'proxy-private-results'],
  [
    'drops Mcp-Param headers it does not know',
    dropRequestHeaders(/^mcp-param-conform/),
    `proxy.forward-unknown-param ${IN}`,
    'proxy-additive-members',
  ],
  [
    'repairs Mcp-Method',
    request(({ headers, message }) => message?.method && Object.assign(headers, { 'mcp-method': message.method })),
    `proxy.request-header ${IN}`,
    'negative-header-*',
  ],
  [
    'renames the challenge',
    response(({ headers }) => delete headers['www-authenticate']),
    `proxy.response-header ${OUT}`,
    'proxy-challenge',
  ],
  [
    'drops the session header',
    response(({ headers }) => delete headers['mcp-session-id']),
    `proxy.response-header ${OUT}`,
    'proxy-legacy-session',
  ],
  [
    'answers notifications',
    response((head, call) => head.status === 202 && Object.assign(head, answer(call, { result: {} }))),
    `proxy.notification-reply ${OUT}`,
    'proxy-additive-members',
  ],
  [
    'turns a 307 into a 302',
    response((head) => head.status === 307 && Object.assign(head, { status: 302 })),
    `proxy.redirect ${OUT}`,
    'proxy-redirect',
  ],
  [
    'redirects to its backend',
    response(({ headers }) => headers.location && Object.assign(headers, { location: 'http://backend.internal/mcp' })),
    `proxy.redirect ${OUT}`,
    'proxy-redirect',
  ],
  [
    'redirects every POST with 301',
    { request: () => ({ status: 301, headers: { location: '/mcp/' } }) },
    `proxy.redirect ${OWN}`,
  ],
  [
    'buffers tool calls',
    { buffers: (call) => call.message?.method === 'tools/call' },
    `proxy.stream-buffered ${OUT}`,
    'proxy-stream-in-step',
  ],
  [
    'drops progress',
    { event: (event) => (isProgress(event) ? [] : [event]) },
    `proxy.stream-events ${OUT}`,
    'proxy-stream-in-step',
  ],
  ['reorders events', { event: swapProgress }, `proxy.stream-events ${OUT}`, 'proxy-stream-in-step'],
  [
    'repeats events',
    { event: (event) => (isProgress(event) ? [event, event] : [event]) },
    `proxy.stream-events ${OUT}`,
    'proxy-stream-in-step',
  ],
  [
    'cuts a silent stream',
    { idleMs: 200 },
    `proxy.stream-cut ${OUT}`,
    'proxy-idle-stream',
    { config: { idle: 30_000 } },
  ],
  ['hides a disconnect', { ignoresDisconnect: true }, `proxy.disconnect ${IN}`, 'proxy-disconnect'],
  ['shares a private result', sharedCache(), `proxy.private-cache ${OWN}`, 'proxy-private-results'],
  ['sends tool calls twice', { again: (_, call) => call.message?.params?.name === 'add' }, `proxy.call-repeated ${IN}`],
  [
    'refuses a method that it does not know',
    { request: (call) => call.message?.method === 'prompts/get' && { status: 403 } },
    `proxy.forwarded ${OWN}`,
  ],
  [
    'refuses encoded header values',
    { request: ({ headers }) => headers['mcp-param-region']?.startsWith('=?') && { status: 400 } },
    `proxy.decode-before-use ${OWN}`,
  ],
  [
    'refuses a mismatch with 200',
    {
      request: (call) =>
        call.message?.id &&
        call.headers['mcp-method'] !== call.message.method &&
        answer(call, { error: { code: -32020, message: 'No' } }),
    },
    `proxy.validation-status ${OWN}`,
    'negative-header-*',
  ],
  [
    'reads bodies without checking headers',
    {},
    `proxy.body-reader-validates ${OWN}`,
    'negative-header-*',
    { config: { readsBody: true } },
  ],
  [
    'routes on headers of any version',
    {},
    `proxy.distrust-old-versions ${OWN}`,
    'proxy-legacy-session',
    { config: { routesOnHeaders: true }, failOn: 'warning' },
  ],
];

// Faults reported of proxies in use.
const REPORTED = [
  [
    'compresses a stream without flushing',
    { gzip: 'stall' },
    `proxy.stream-buffered ${OUT}`,
    'golden-legacy-get-stream,proxy-legacy-session',
    { era: 'legacy' },
  ],
  [
    'buffers GET streams only',
    { buffers: ({ method }) => method === 'GET' },
    `proxy.stream-buffered ${OUT}`,
    'proxy-legacy-session',
  ],
  [
    'does not forward the cursor',
    request((call) => delete call.message?.params?.cursor),
    `proxy.request-body ${IN}`,
    'golden-list-tools',
  ],
  [
    'drops the version header of a legacy session',
    request(({ headers }) => headers['mcp-session-id'] && delete headers['mcp-protocol-version']),
    `proxy.request-header ${IN}`,
    'proxy-legacy-session',
  ],
  [
    'loses the session on a second GET stream',
    killSessionOnSecondStream(),
    `proxy.forwarded ${OWN}`,
    'proxy-legacy-session',
  ],
  [
    'sends neither Mcp-Method nor Mcp-Name',
    dropRequestHeaders(/^mcp-(method|name)$/),
    `proxy.header-body-parity ${IN}`,
    'golden-discover',
  ],
];

describe('a proxy fails when it', () => {
  it.each([...FAULTS, ...REPORTED])('%s', async (_, hooks, place, only, { config, ...options } = {}) => {
    const evidence = await judgeRelay(hooks, {
      only: only?.split(','),
      config: { streamWait: 500, ...config },
      ...options,
    });
    expect(placesOf(evidence)).toContain(place);
    expect(evidence.verdict).toBe('fail');
    expect(placesOf(evidence).filter((found) => / (origin|undefined)$/.test(found))).toEqual([]);
    expect(evidence.redactionEffects).toEqual([]);
  });

  it('rewrites ids and drops the mark, and each request is still told apart', async () => {
    const evidence = await judgeRelay(rewriteIds);
    expect(placesOf(evidence).filter((place) => place.startsWith('proxy.'))).toEqual([`proxy.id ${IN}`]);
    expect(evidence.exchanges.filter(({ origin }) => origin.length > 1)).toEqual([]);
  });
});

describe('with a faulty upstream', () => {
  const wrap = (core) => async (call, context) => {
    const result = await core(call, context);
    return call.method === 'prompts/list' ? { ...result, ttlMs: undefined } : result;
  };

  it('blames each side for its own fault, also in the same reply', async () => {
    const upstream = await serve(referenceListener({ wrap }));
    const options = { config: { upstream: upstream.url } };
    const clean = await judgeRelay({}, options);
    const both = await judgeRelay(
      message(({ result }) => result?.prompts && delete result.resultType),
      options,
    );
    upstream.close();
    expect(placesOf(clean)).toEqual([expect.stringMatching(/^cache\.\S+ origin$/)]);
    expect(placesOf(both).sort()).toEqual(
      [...placesOf(clean), `proxy.result ${OUT}`, `result.type-present ${OUT}`].sort(),
    );
  });

  it('says who refused', async () => {
    const { findings } = await judgeRelay(dropRequestHeaders(/^mcp-method$/), { only: ['golden-discover'] });
    expect(findings.find(({ rule }) => rule === 'proxy.request-header')).toMatchObject({
      message: expect.stringContaining('refused by the origin'),
      subject: 'Mcp-Method',
      fix: expect.stringContaining('proxy_set_header'),
    });
  });

  it("says when the origin refused, but the client did not get the origin's refusal", async () => {
    const collapse = response((head) => head.status === 400 && Object.assign(head, { status: 500, body: 'Oops' }));
    const { findings } = await judgeRelay(collapse, { only: ['negative-method-header-missing'] });
    expect(findings.find(({ rule }) => rule === 'header.method-missing')).toMatchObject({
      message: expect.stringContaining('refused by the origin, whose reply the proxy changed'),
      boundary: OUT,
    });
  });
});
