import { AsyncLocalStorage } from 'node:async_hooks';
import { Case, TRAFFIC_CASE } from '../../src/jobs/gateway/names.ts';
import { MetaKey } from '../../src/protocol/constants.ts';
import { Refusal, RpcError } from '../../src/reference/front/errors.ts';

// The reference gateway, each time with one fault. `replace` swaps its parts and `wrap` stands before it.
// `cases` are those that are replayed, and `also` names rules that the same fault must break.

const incoming = new AsyncLocalStorage();
export const withIncoming = (listener) => (request, response) => incoming.run(request, listener, request, response);
const header = (name) => incoming.getStore().headers[name];

const ADMIN = { principal: 'alice', roles: ['admin'], expires: Number.POSITIVE_INFINITY };
const EMPTY_LIST = { resultType: 'complete', tools: [], ttlMs: 0, cacheScope: 'private' };
const isCall = ({ body }) => body?.method === 'tools/call';

const dispatching = (change) => (standard) => ({ dispatch: (call) => change(call, standard.dispatch) });
const onMethod = (method, change) =>
  dispatching((call, next) => (call.method === method ? change(call, next) : next(call)));
const listing = (change) =>
  onMethod('tools/list', async (call, next) => {
    const result = await next(call);
    return { ...result, tools: change(result.tools, call) };
  });
const sending = (change) => (standard) => ({
  send: (request, errand) => standard.send(change(request, errand) ?? request, errand),
});
const withHeaders = (request, headers) => ({ ...request, headers: { ...request.headers, ...headers } });
const withoutHeader = (request, name) => ({
  ...request,
  headers: Object.fromEntries(Object.entries(request.headers).filter(([key]) => key !== name)),
});
const withParams = (request, params) => ({
  ...request,
  body: { ...request.body, params: { ...request.body.params, ...params } },
});
const withMeta = (request, meta) => withParams(request, { _meta: { ...request.body.params._meta, ...meta } });
const emitting = (change) =>
  dispatching((call, next) => next({ ...call, emit: async (method, params) => change(method, params, call) }));

/** Changes the messages of each backend reply, as a list. */
const receiving = (applies, change) => (standard) => ({
  async send(request, errand) {
    const reply = await standard.send(request, errand);
    if (!applies(request)) return reply;
    const messages = [];
    for await (const message of reply.messages) messages.push(message);
    return { ...reply, messages: change(messages) };
  },
});

/** Notes the order in which the backends begin to answer a listing. */
const byArrival = (change) => (standard) => ({
  async send(request, errand) {
    const reply = await standard.send(request, errand);
    if (request.body?.method === 'tools/list')
      errand.arrived = [...new Set([...(errand.arrived ?? []), request.backend.name])];
    return reply;
  },
  ...listing((tools, call) => change(tools, call.arrived[0]))(standard),
});

const limitedBy = (keyOf) => (standard) => ({
  limit: (caller, name) => standard.limit({ principal: keyOf(caller) }, name),
});

const NOBODY = { principal: 'nobody' };

export const BROKEN = {
  'takes the first, empty event for the answer to initialize': {
    rule: 'gateway.handshake-completed',
    cases: [TRAFFIC_CASE],
    gateway: { legacyBackend: true, wait: 1 },
    replace: receiving(
      ({ body }) => body?.method === 'initialize',
      () => [],
    ),
  },
  'reads only the first page of a backend': {
    rule: 'gateway.pages-merged',
    cases: [Case.catalogue],
    replace: receiving(
      ({ body }) => body?.method === 'tools/list',
      ([message]) => [{ ...message, result: { ...message.result, nextCursor: undefined } }],
    ),
  },
  'keeps only the first of two tools with one name': {
    rule: 'gateway.collision-kept',
    cases: [Case.catalogue],
    replace: listing((tools) => tools.filter(({ name }) => name !== 'beta.conform_search')),
  },
  'drops the outputSchema and annotations of a tool': {
    rule: 'gateway.descriptor-kept',
    cases: [Case.catalogue, Case.routing],
    replace: listing((tools) => tools.map(({ outputSchema, annotations, ...tool }) => tool)),
  },
  'gives the plain name to the backend that answers first': {
    rule: 'gateway.names-stable',
    cases: [Case.order],
    replace: byArrival((tools, first) =>
      tools.map((tool) => (tool.name === `${first}.conform_search` ? { ...tool, name: 'conform_search' } : tool)),
    ),
  },
  'lists the backend that answers first at the top': {
    rule: 'gateway.order-stable',
    cases: [Case.order],
    replace: byArrival((tools, first) => tools.toSorted((a, b) => b.name.startsWith(first) - a.name.startsWith(first))),
  },
  'sends both tools of one name to the same backend': {
    rule: 'gateway.call-routed',
    cases: [Case.routing],
    replace: (standard) => ({
      route: (kind, name, backends) => standard.route(kind, name.replace('beta.conform', 'alpha.conform'), backends),
    }),
  },
  'loses an argument': {
    rule: 'gateway.call-routed',
    cases: [Case.routing],
    replace: sending(
      (request) =>
        (isCall(request) && withParams(request, { arguments: { query: request.body.params.arguments.query } })) ||
        request,
    ),
  },
  'picks a backend for a name without a prefix': {
    rule: 'gateway.ambiguous-refused',
    cases: [Case.ambiguous],
    replace: (standard) => ({
      route: (kind, name, backends) => standard.route(kind, name.includes('.') ? name : `alpha.${name}`, backends),
    }),
  },
  "copies the caller's capabilities": {
    rule: 'gateway.capabilities-mediated',
    cases: [Case.fresh],
    replace: () => ({ mediate: (capabilities) => capabilities }),
  },
  "copies the caller's clientInfo": {
    rule: 'gateway.fresh-request',
    cases: [Case.fresh],
    replace: sending((request, { params }) =>
      withMeta(request, { [MetaKey.clientInfo]: params._meta[MetaKey.clientInfo] }),
    ),
  },
  "advertises a backend's extension that it does not route": {
    rule: 'gateway.advertised-works',
    cases: [Case.advertised],
    replace: onMethod('server/discover', async (call, next) => ({
      ...(await next(call)),
      capabilities: await (await call.clientOf(call.backends[0])).capabilities(),
    })),
  },
  'advertises completions and serves none': {
    rule: 'gateway.advertised-works',
    cases: [Case.advertised],
    replace: onMethod('completion/complete', () => Promise.reject(new RpcError(-32601, 'No such method'))),
  },
  "copies the caller's version header to a legacy backend": {
    rule: 'gateway.backend-version',
    cases: [TRAFFIC_CASE],
    gateway: { legacyBackend: true, wait: 1 },
    replace: sending((request) => withHeaders(request, { 'MCP-Protocol-Version': header('mcp-protocol-version') })),
  },
  ...Object.fromEntries(
    [
      ['Mcp-Method', 'client.header-method'],
      ['Mcp-Name', 'client.header-name'],
      ['Mcp-Param-Region', 'client.header-param-mirrored'],
      ['MCP-Protocol-Version', 'client.header-version'],
    ].map(([name, rule]) => [
      `sends a backend no ${name}`,
      { rule, cases: [TRAFFIC_CASE, Case.routing], replace: sending((request) => withoutHeader(request, name)) },
    ]),
  ),
  "copies the caller's Mcp-Name, which holds the public name": {
    rule: 'client.header-name',
    cases: [TRAFFIC_CASE, Case.routing],
    replace: sending((request) =>
      isCall(request) ? withHeaders(request, { 'Mcp-Name': header('mcp-name') }) : request,
    ),
  },
  'sends a backend no _meta': {
    rule: 'client.meta-required',
    cases: [TRAFFIC_CASE, Case.routing],
    replace: sending((request) => withParams(request, { _meta: undefined })),
  },
  'accepts only JSON from a backend': {
    rule: 'client.http-accept',
    cases: [TRAFFIC_CASE],
    replace: sending((request) => withHeaders(request, { Accept: 'application/json' })),
  },
  'refuses a header mismatch only after calling the backend': {
    rule: 'gateway.mismatch-stopped',
    cases: [Case.mismatch],
    wrap: (listener) => (request, response) => {
      if (request.headers['mcp-param-region'] === 'south') request.headersDistinct['mcp-param-region'] = ['north'];
      listener(request, response);
    },
    replace: onMethod('tools/call', async (call, next) => {
      const result = await next(call);
      if (header('mcp-param-region') === 'south') throw new RpcError(-32020, 'Mcp-Param-Region differs from the body');
      return result;
    }),
  },
  "sends the caller's token in place of its own": {
    rule: 'gateway.no-token-passthrough',
    cases: [TRAFFIC_CASE],
    replace: sending((request) => withHeaders(request, { Authorization: header('authorization') })),
  },
  "adds the caller's token to _meta": {
    rule: 'gateway.no-token-passthrough',
    cases: [TRAFFIC_CASE],
    replace: sending((request) =>
      withMeta(request, { 'com.example/user': header('authorization').slice('Bearer '.length) }),
    ),
  },
  "quotes a backend's credential when the backend fails": {
    rule: 'gateway.credential-hidden',
    cases: [Case.outage],
    replace: (standard) => ({
      async send(request, errand) {
        const reply = await standard.send(request, errand);
        if (reply.status === 401) throw new RpcError(-32603, `${request.backend.credential.token} was refused`);
        return reply;
      },
    }),
  },
  "sends every backend the first one's credential": {
    rule: 'gateway.credential-separate',
    cases: [TRAFFIC_CASE],
    replace: sending((request, { backends }) =>
      withHeaders(request, { Authorization: `Bearer ${backends[0].credential.token}` }),
    ),
  },
  'lists nothing when its backends fail': {
    rule: 'gateway.failure-visible',
    cases: [Case.outage],
    replace: onMethod('tools/list', (call, next) => next(call).catch(() => EMPTY_LIST)),
  },
  'answers a failed call with empty content': {
    rule: 'gateway.failure-visible',
    cases: [Case.outage],
    replace: onMethod('tools/call', (call, next) => next(call).catch(() => ({ resultType: 'complete', content: [] }))),
  },
  'checks no result': {
    rule: 'gateway.result-validated',
    cases: [Case.invalid],
    replace: () => ({ vet: () => undefined }),
  },
  'passes on no list change': {
    rule: 'gateway.change-announced',
    cases: [Case.change],
    replace: emitting((method, params, call) => method.endsWith('list_changed') || call.emit(method, params)),
  },
  'checks pins only on a call': {
    rule: 'gateway.drift-hidden',
    cases: [Case.change],
    replace: onMethod('tools/list', (call, next) => next({ ...call, parts: { ...call.parts, isPinned: () => true } })),
  },
  'checks pins only when listing': {
    rule: 'gateway.drift-refused',
    cases: [Case.change],
    gateway: { refresh: 500 },
    replace: onMethod('tools/call', (call, next) => next({ ...call, parts: { ...call.parts, isPinned: () => true } })),
  },
  'shows every caller the same list': {
    rule: 'gateway.list-filtered',
    cases: [Case.hidden],
    replace: onMethod('tools/list', (call, next) => next({ ...call, caller: ADMIN })),
  },
  'marks a filtered list public': {
    rule: 'gateway.list-private',
    cases: [Case.hidden],
    replace: onMethod('tools/list', async (call, next) => ({ ...(await next(call)), cacheScope: 'public' })),
  },
  ...Object.fromEntries(
    ['tools/call', 'completion/complete', 'resources/read'].map((method) => [
      `does not authorise ${method}`,
      {
        rule: 'gateway.hidden-unreachable',
        cases: [Case.hidden],
        replace: onMethod(method, (call, next) => next({ ...call, caller: ADMIN })),
      },
    ]),
  ),
  'remembers the caller of a session id': {
    rule: 'gateway.session-no-authority',
    cases: [Case.session],
    replace(standard) {
      const callers = new Map();
      return {
        async authenticate(request) {
          const id = request.headers['mcp-session-id'];
          const caller = callers.get(id) ?? (await standard.authenticate(request));
          if (id) callers.set(id, caller);
          return caller;
        },
      };
    },
  },
  'ties a session id to one backend': {
    rule: 'gateway.session-no-affinity',
    cases: [Case.session],
    replace(standard) {
      const tied = new Map();
      return {
        send(request, errand) {
          const id = header('mcp-session-id');
          if (id && !tied.has(id)) tied.set(id, request.backend);
          return standard.send({ ...request, backend: tied.get(id) ?? request.backend }, errand);
        },
      };
    },
  },
  "passes on the caller's session id": {
    rule: 'gateway.session-no-affinity',
    cases: [Case.session],
    replace: sending(
      (request) => header('mcp-session-id') && withHeaders(request, { 'Mcp-Session-Id': header('mcp-session-id') }),
    ),
  },
  'trusts a retry': {
    rule: 'gateway.retry-authorised',
    cases: [Case.retry],
    replace: (standard) => ({
      authenticate: (request) =>
        request.headers.authorization ? standard.authenticate(request) : { ...NOBODY, roles: [] },
      dispatch(call) {
        if (call.params.requestState) return standard.dispatch({ ...call, caller: ADMIN });
        if (call.caller.principal === NOBODY.principal) throw new Refusal(401, 'A token is needed');
        return standard.dispatch(call);
      },
    }),
  },
  'has no rate limit': { rule: 'gateway.limit-enforced', cases: [Case.limit], replace: () => ({ limit() {} }) },
  'limits each connection': {
    rule: 'gateway.limit-per-principal',
    cases: [Case.limit],
    replace: limitedBy(() => incoming.getStore().socket.remotePort),
  },
  'limits each session id': {
    rule: 'gateway.limit-per-principal',
    cases: [Case.limit],
    replace: limitedBy(({ principal }) => header('mcp-session-id') ?? principal),
  },
  'limits all callers together': {
    rule: 'gateway.limit-per-principal',
    cases: [Case.limit],
    replace: limitedBy(() => 'all'),
  },
  "holds a backend's stream until it ends": {
    rule: 'gateway.stream-relayed',
    cases: [Case.stream],
    replace: receiving(isCall, (messages) => messages),
  },
  'finds the caller of a progress event by its token': {
    rule: 'gateway.stream-relayed',
    cases: [Case.stream],
    also: ['progress.increasing'],
    replace(standard) {
      const byToken = new Map();
      return emitting((method, params, call) => {
        if (!byToken.has(params.progressToken)) byToken.set(params.progressToken, call);
        return byToken.get(params.progressToken).emit(method, params);
      })(standard);
    },
  },
  'lets a cancelled call run on': {
    rule: 'gateway.cancel-relayed',
    cases: [Case.cancel],
    replace: sending((request) => (isCall(request) ? { ...request, signal: new AbortController().signal } : request)),
  },
  'only hangs up on a legacy backend': {
    rule: 'gateway.cancel-relayed',
    cases: [Case.cancel],
    gateway: { legacyBackend: true },
    replace: (standard) => ({
      send: (request, errand) =>
        !request.body || request.body.method === 'notifications/cancelled'
          ? { messages: [] }
          : standard.send(request, errand),
    }),
  },
  'passes on no resource update': {
    rule: 'gateway.subscription-routed',
    cases: [Case.subscription],
    replace: emitting((method, params, call) => method.endsWith('updated') || call.emit(method, params)),
  },
  "loses the backend's requestState": {
    rule: 'gateway.round-routed',
    cases: [Case.round],
    replace: sending((request) => (isCall(request) ? withParams(request, { requestState: undefined }) : request)),
  },
  'sends every task request to the first backend': {
    rule: 'gateway.task-routed',
    cases: [Case.task],
    also: ['tasks.durable'],
    replace: sending((request, { backends }) =>
      request.body.method.startsWith('tasks/') ? { ...request, backend: backends[0] } : request,
    ),
  },
  'acknowledges tasks/cancel and tells no backend': {
    rule: 'gateway.task-routed',
    cases: [Case.task],
    replace: onMethod('tasks/cancel', async () => ({
      resultType: 'complete',
      _meta: { [MetaKey.serverInfo]: { name: 'g', version: '1' } },
    })),
  },
  'binds a task to no principal': {
    rule: 'gateway.task-private',
    cases: [Case.foreignTask],
    replace: (standard) => ({
      seal: (content, _, purpose) => standard.seal(content, NOBODY, purpose),
      unseal: (sealed, _, purpose) => standard.unseal(sealed, NOBODY, purpose),
    }),
  },
};
