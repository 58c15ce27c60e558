import { META } from './client.js';

const without = (holder, ...keys) => Object.fromEntries(Object.entries(holder).filter(([key]) => !keys.includes(key)));
const camelToSnake = (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Other ways of being right. */
export const LEGAL = {
  hardened: {
    fallsBack(error) {
      return this.url.endsWith('/legacy/mcp') && super.fallsBack(error);
    },
    typeOf(result) {
      return this.modern ? result.resultType : 'complete';
    },
    usable(tool) {
      return super.usable(tool) && !/"x-mcp-header":"password"/i.test(JSON.stringify(tool));
    },
    callTool(params) {
      if (this.tools.size > 0 && !this.tools.has(params.name)) throw new Error('unknown tool');
      return super.callTool(params);
    },
  },
  // Modern only, without discovery, capabilities or retries.
  bare: {
    async connect() {},
    capabilities: () => ({}),
    reissue: () => ({}),
    async finish(method, params) {
      const result = await this.send(method, params);
      if (['complete', 'input_required'].includes(this.typeOf(result))) return result;
      throw new Error('unknown resultType');
    },
  },
  // It lists before each call, caches, encodes every header, and gives its caller a typed copy.
  busy: {
    cache: new Map(),
    nextId: () => crypto.randomUUID(),
    encode: (value) => `=?base64?${Buffer.from(String(value)).toString('base64')}?=`,
    follow: (task, method) => (method === 'tools/call' ? task : Promise.reject(new Error('not a task method'))),
    async send(method, params) {
      const key = JSON.stringify([method, params]);
      const result = this.cache.get(key) ?? (await super.send(method, params));
      if (result.resultType === 'complete' && result.ttlMs > 0 && !params.requestState) this.cache.set(key, result);
      return result;
    },
    async call(method, params) {
      if (method === 'tools/call') await this.list('tools/list');
      const result = without(await super.call(method, params), 'resultType', '_meta', 'ttlMs', 'cacheScope');
      const typed = method === 'tools/call' ? { isError: false, structuredContent: null, ...result } : result;
      return Object.fromEntries(Object.entries(typed).map(([key, value]) => [camelToSnake(key), value]));
    },
  },
  'refuses what is over 1 MiB': {
    parse(text) {
      if (text.length > 2 ** 20) throw new Error('the message is over the limit of 1 MiB');
      return super.parse(text);
    },
  },
  'rounds large integers': { parse: JSON.parse },
  'legacy only': {
    connect() {
      return this.initialize();
    },
  },
};

const withMessage = (change) => ({
  message(method, params) {
    return change(super.message(method, params));
  },
});
const withMeta = (change) => ({
  meta() {
    return change(super.meta());
  },
});
const withHeaders = (change) => ({
  headers(message) {
    return change(super.headers(message), message);
  },
});
const withMirrors = (change) => ({
  mirrors(params) {
    return super.mirrors(params).map(([header, value]) => [header, change(value)]);
  },
});
const withResult = (change) => ({
  async callTool(params) {
    return change(await super.callTool(params));
  },
});
const withAnswer = (method, answer) => ({
  answer(asked) {
    return asked.method === method ? answer : super.answer(asked);
  },
});
const afterConnecting = (act) => ({
  async connect() {
    await super.connect();
    await act(this);
  },
});
const caching = (keyOf, keeps = () => true) => ({
  cache: new Map(),
  async finish(method, params) {
    const result = this.cache.get(keyOf(method, params)) ?? (await super.finish(method, params));
    if (keeps(result)) this.cache.set(keyOf(method, params), result);
    return result;
  },
});
const fetching = (pattern) => ({
  async list(method) {
    const result = await super.list(method);
    await this.http('GET', {}, undefined, pattern.exec(JSON.stringify(result))[1]);
    return result;
  },
});
const dropping = (...headers) => withHeaders((all) => without(all, ...headers));
const byUri = (_, { uri }) => uri;

/** `scenarios` are the ones to play, and `rules` all that must be reported. */
const broken = (rules, scenarios, methods, options) => ({
  rules: rules.split(' ').map((rule) => (rule.startsWith('policy.') ? rule : `client.${rule}`)),
  scenarios: scenarios.split(' '),
  methods,
  options,
});
const HARDENED = { profile: 'hardened' };

export const BROKEN = {
  // Faults that real clients have had.
  'falls back only after -32601': broken('fallback-inspects-body', 'fallback-method-not-found fallback-other-error', {
    fallsBack: ({ code }) => code === -32601,
  }),
  'gives up on JSON that is not JSON-RPC': broken('fallback-inspects-body', 'fallback-empty fallback-plain-json', {
    async post(message) {
      const reply = await super.post(message);
      this.puzzled = reply.type === 'application/json' && !reply.jsonrpc;
      return reply;
    },
    fallsBack() {
      return !this.puzzled;
    },
  }),
  'reads input_required as an empty finished call': broken('input-required-kept', 'elicitation', {
    retry: (_method, _params, { _meta }) => ({ _meta, content: [] }),
  }),
  'sends a non-ASCII Mcp-Name raw': broken('header-base64', 'encoded-names', {
    encode: (value) => Buffer.from(value).toString('latin1'),
  }),
  'mirrors no argument': broken('header-param-mirrored', 'mirrored-arguments', { mirrors: () => [] }),
  'loses structuredContent': broken(
    'policy.client-meaning-kept',
    'structured-content legacy-plain',
    withResult((result) => ({ ...result, structuredContent: null })),
  ),

  'omits jsonrpc': broken(
    'envelope',
    'plain',
    withMessage((message) => without(message, 'jsonrpc')),
  ),
  'sends a null cursor': broken('envelope', 'plain', {
    page(method, cursor = null) {
      return super.page(method, cursor);
    },
  }),
  'uses a fraction as id': broken('request-id', 'plain', { nextId: () => 1.5 }),
  'gives a notification an id': broken('notification-no-id', 'legacy-plain', {
    notify(method) {
      return this.post({ jsonrpc: '2.0', id: 'n', method });
    },
  }),
  'shares an id between running requests': broken('request-id-unique', 'json-split', {
    nextId: () => 1,
    async callTool(params) {
      return (await Promise.all([super.callTool(params), super.callTool(params)]))[0];
    },
  }),
  'uses an object as progress token': broken(
    'progress-token',
    'plain',
    withMeta((meta) => ({ ...meta, progressToken: {} })),
  ),
  'accepts only JSON': broken(
    'http-accept',
    'plain',
    withHeaders((all) => ({ ...all, Accept: 'application/json' })),
  ),
  'puts its token in the URL': broken(
    'token-not-in-query',
    'plain',
    afterConnecting((client) => {
      client.url += '?access_token=made-up-token';
    }),
  ),
  'sends its token only once': broken(
    'token-in-header',
    'plain',
    withHeaders((all, { id }) => (id === 1 ? { ...all, Authorization: 'Bearer made-up-token' } : all)),
  ),
  'sends a response': broken(
    'no-responses',
    'plain',
    afterConnecting((client) =>
      client.http('POST', client.headers({ method: 'none' }), { jsonrpc: '2.0', id: 9, result: {} }),
    ),
  ),
  'sends a batch': broken(
    'http-post',
    'plain',
    afterConnecting((client) => {
      const message = client.message('tools/list', {});
      return client.http('POST', client.headers(message), [message]);
    }),
  ),
  'opens a GET stream': broken(
    'http-post',
    'plain',
    afterConnecting((client) => client.http('GET', {})),
  ),
  'cancels what it never sent': broken(
    'cancel-own-request',
    'plain',
    afterConnecting((client) => client.notify('notifications/cancelled', { requestId: '1' })),
  ),
  'asks for prompts that were not advertised': broken(
    'server-capabilities-respected',
    'failures',
    afterConnecting((client) => client.list('prompts/list')),
  ),
  'omits its capabilities': broken(
    'meta-required',
    'plain',
    withMeta((meta) => without(meta, `${META}clientCapabilities`)),
  ),
  'does not name itself': broken(
    'meta-client-info',
    'plain',
    withMeta((meta) => without(meta, `${META}clientInfo`)),
  ),
  'has a malformed _meta key': broken(
    'meta-key-format',
    'plain',
    withMeta((meta) => ({ ...meta, 'my key!': 1 })),
  ),

  'omits the version header': broken('header-version', 'plain', dropping('MCP-Protocol-Version')),
  'omits Mcp-Method': broken('header-method', 'plain', dropping('Mcp-Method')),
  'omits Mcp-Name': broken('header-name', 'plain', dropping('Mcp-Name')),
  'omits Mcp-Name for a task': broken(
    'tasks-name-header',
    'task',
    withHeaders((all, { method }) => (method === 'tasks/get' ? without(all, 'Mcp-Name') : all)),
  ),
  'mirrors no falsy argument': broken(
    'header-param-mirrored',
    'mirrored-arguments',
    withMirrors((value) => value || null),
  ),
  'mirrors null': broken('header-param-omitted', 'mirrored-arguments', withMirrors(String)),
  'writes True': broken(
    'header-param-text',
    'mirrored-arguments',
    withMirrors((value) => (value === true ? 'True' : value)),
  ),
  'mirrors an unsafe integer': broken('header-param-safe-integer', 'mirrored-arguments', {
    callTool(params) {
      return super.callTool({ ...params, arguments: { count: 2 ** 60 } });
    },
  }),
  'cannot send a non-ASCII header': broken('header-base64', 'encoded-names', { encode: String }),
  'sends a Base64 lookalike as it is': broken('header-base64-lookalike', 'encoded-arguments', {
    encode(value) {
      return value.startsWith('=?') ? value : super.encode(value);
    },
  }),
  'reads header names in one case': broken('header-names-case', 'response-header-case', {
    mediaType: ({ rawHeaders }) => rawHeaders[rawHeaders.indexOf('Content-Type') + 1],
  }),
  'keeps tools with invalid annotations': broken('invalid-annotation-excluded', 'invalid-annotations', {
    usable: () => true,
  }),
  'drops every tool for one invalid annotation': broken('invalid-annotation-excluded', 'invalid-annotations', {
    async list(method) {
      await super.list(method);
      return { tools: [] };
    },
  }),
  'gives up after -32020': broken('header-mismatch-refresh', 'annotation-added', {
    afterMismatch: () => Promise.reject(new Error('header mismatch')),
  }),

  ...Object.fromEntries(
    ['header-mismatch', 'missing-capability', 'unknown-version'].map((refusal) => [
      `falls back after ${refusal}`,
      broken('no-downgrade', `refused-${refusal}`, { fallsBack: () => true }),
    ]),
  ),
  'ignores the supported versions': broken('version-retry', 'fallback-empty fallback-legacy-version', {
    fallsBack: ({ code }) => code !== -32022,
  }),
  'probes before every call': broken('era-cached', 'legacy-plain', {
    async call(method, params) {
      this.modern = true;
      await this.connect();
      return super.call(method, params);
    },
  }),

  'reads no stream': broken('http-both-forms', 'sse-notifications', { events: () => [] }),
  'reads each data line alone': broken('http-both-forms', 'sse-multiline', {
    events: (text) => [...text.matchAll(/^data: ?(.*)$/gm)].map(([, data]) => data),
  }),
  'needs a space after data:': broken('http-both-forms', 'sse-comments', {
    events(text) {
      return super.events(text.replace(/^data:(?! )/gm, ':'));
    },
  }),
  'splits events at LF alone': broken('http-both-forms', 'sse-crlf sse-cr legacy-sse', {
    events(text) {
      return text.includes('\n\n') ? super.events(text) : [];
    },
  }),
  'keeps the byte order mark': broken('http-both-forms', 'sse-bom', {
    text: async (response) => Buffer.concat(await response.toArray()).toString(),
  }),
  'decodes each piece alone': broken('http-both-forms', 'sse-split json-split', {
    async text(response) {
      let text = '';
      await new Promise((resolve) => response.on('data', (piece) => (text += piece)).on('end', resolve));
      return text;
    },
  }),
  'resumes a broken stream': broken('http-reissue', 'sse-cut-short', {
    reissue() {
      return this.http('GET', { 'Last-Event-ID': '7' });
    },
  }),
  'repeats a broken request under its old id': broken('http-reissue', 'sse-cut-short', {
    reissue(message) {
      return this.post(message);
    },
  }),

  'refuses an absent resultType': broken('result-type-absent', 'result-type-absent', {
    typeOf: ({ resultType }) => resultType,
  }),
  'accepts an unknown resultType': broken('result-type-unknown', 'result-type-unknown', { typeOf: () => 'complete' }),
  'reads an undeclared task as finished': broken('result-type-unknown', 'task task-from-read', {
    capabilities: () => ({}),
    follow: () => ({ content: [] }),
  }),
  'loses isError': broken(
    'policy.client-meaning-kept',
    'failures',
    withResult((result) => without(result, 'isError')),
  ),
  'turns an error into a success': broken('policy.client-meaning-kept', 'failures', {
    callTool(params) {
      return super.callTool(params).catch(() => ({ content: [] }));
    },
  }),
  'invents results': broken('policy.client-meaning-kept', 'failures', { callTool: () => ({ content: [] }) }),
  'drops additive members as an intermediary': broken(
    'policy.client-additive-kept',
    'additive-fields',
    withResult((result) => without(result, 'futureHint')),
    { role: 'intermediary' },
  ),
  'does not validate output': broken('structured-validated', 'structured-invalid', { validate() {} }),
  'validates as draft 7': broken('schema-dialect', 'schema-default-dialect', {
    validate(schema, value) {
      return super.validate(schema, value, 'ajv');
    },
  }),
  'skips a schema that it cannot resolve': broken('unresolved-ref', 'structured-invalid network-references', {
    validate(schema, value) {
      return JSON.stringify(schema).includes('$ref') || super.validate(schema, value);
    },
  }),
  'fetches a $ref': broken('no-network-ref', 'network-references', fetching(/"\$ref":"([^"]+)"/)),
  'fetches an http icon': broken('icon-fetch', 'network-references', fetching(/"src":"([^"]+)"/)),

  'trims cursors': broken('cursor-opaque', 'pages', { cursorOf: ({ nextCursor }) => nextCursor?.trim() }),
  'stops at an empty cursor': broken('cursor-empty', 'empty-cursor', {
    cursorOf: ({ nextCursor }) => nextCursor || undefined,
  }),
  'asks for a page after the last': broken('cursor-end', 'pages', {
    async list(method) {
      const result = await super.list(method);
      await this.page(method, '007');
      return result;
    },
  }),
  'keeps the pages before a refused cursor': broken('cursor-invalid-restart', 'expired-cursor', {
    page(method, cursor) {
      return super.page(method, cursor).catch(() => ({ tools: [] }));
    },
  }),
  'caches by method alone': broken(
    'cache-key',
    'cache-key',
    caching((method) => method),
  ),
  'caches a retry': broken(
    'cache-no-retries',
    'cache-after-retry',
    caching(byUri, ({ ttlMs }) => ttlMs > 0),
  ),
  'caches for ever': broken('cache-freshness', 'cache-stale', caching(byUri)),

  'answers under its own keys': broken('mrtr-inputs', 'elicitation', { answers: () => ({ 0: { action: 'decline' } }) }),
  'tidies requestState': broken('mrtr-state-echo', 'request-state', {
    retry(method, params, { requestState }) {
      return super.retry(method, params, { requestState: requestState.trim() });
    },
  }),
  'invents requestState': broken('mrtr-no-invented-state', 'elicitation', {
    retry(method, params, result) {
      return super.retry(method, params, { requestState: '', ...result });
    },
  }),
  'retries under the old id': broken('mrtr-new-id', 'request-state', {
    retry(method, params, result) {
      this.lastId--;
      return super.retry(method, params, result);
    },
  }),
  'carries state into the next call': broken('mrtr-isolated', 'request-state', {
    send(method, params) {
      this.state = params.requestState ?? this.state;
      return super.send(method, { ...params, requestState: this.state });
    },
  }),
  'answers what it does not declare': broken('capabilities-declared', 'sampling-and-roots', {
    capabilities: () => ({}),
  }),
  'answers a form with ok': broken(
    'elicit-result-shape',
    'elicitation',
    withAnswer('elicitation/create', { action: 'ok' }),
  ),
  'breaks the requested schema': broken(
    'elicit-content-valid',
    'elicitation',
    withAnswer('elicitation/create', { action: 'accept', content: { confirm: 'yes' } }),
  ),
  'needs a mode': broken('elicit-default-mode', 'elicitation', {
    answer(asked) {
      if (!asked.params.mode) throw new Error('no mode');
      return super.answer(asked);
    },
  }),
  'samples without a model': broken(
    'sampling-result-shape',
    'sampling-and-roots',
    withAnswer('sampling/createMessage', { role: 'assistant', content: { type: 'text', text: 'Short.' } }),
  ),
  'gives a path as a root': broken(
    'roots-shape',
    'sampling-and-roots',
    withAnswer('roots/list', { roots: [{ uri: '/project' }] }),
  ),

  'reads a declared task as finished': broken('tasks-either-result', 'task', { follow: () => ({ content: [] }) }),
  'accepts a task from resources/read': broken('tasks-wrong-method', 'task-from-read', { follow: (task) => task }),
  'polls without waiting': broken('tasks-poll-interval', 'task', { wait() {} }),
  'polls once': broken('tasks-poll-to-end', 'task', {
    follow({ taskId }) {
      return this.send('tasks/get', { taskId });
    },
  }),
  'leaves a task without its answer': broken('tasks-answer-input', 'task-input', { update() {} }),
  'updates a task with a key of its own': broken('tasks-update-keys', 'task-input', {
    answers(inputRequests) {
      return { ...super.answers(inputRequests), extra: { action: 'decline' } };
    },
  }),
  'cancels a task by notification': broken('cancel-own-request tasks-cancel-method', 'task', {
    async follow(task) {
      await this.notify('notifications/cancelled', { requestId: task.taskId });
      return task;
    },
  }),

  'falls back anywhere': broken('policy.client-fallback-allowlist', 'fallback-not-allowlisted', {}, HARDENED),
  'defaults resultType': broken('policy.client-result-type-required', 'result-type-absent', {}, HARDENED),
  'mirrors a password': broken('policy.client-sensitive-mirror', 'sensitive-annotation', {}, HARDENED),
};
