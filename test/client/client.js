// A small correct client, with a method for each duty so that a variant can replace just one.
// It shares no code with the judge.
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';

export const META = 'io.modelcontextprotocol/';
const MODERN = '2026-07-28';
const LEGACY = '2025-11-25';
const INFO = { name: 'small-client', version: '1.0.0' };
const LISTS = { 'tools/list': 'tools', 'prompts/list': 'prompts', 'resources/list': 'resources' };
const ANSWERS = {
  'elicitation/create': { action: 'accept', content: { confirm: true } },
  'sampling/createMessage': { role: 'assistant', content: { type: 'text', text: 'Short.' }, model: 'none' },
  'roots/list': { roots: [{ uri: 'file:///project' }] },
};

/** JSON in which an integer that a double would round travels as a marked string. */
export const parse = (text) =>
  JSON.parse(
    text.replace(/(?<=":\s?)-?\d{16,}(?=\s*[,}])/g, (digits) =>
      Number.isSafeInteger(Number(digits)) ? digits : `"big:${digits}"`,
    ),
  );
export const stringify = (value) => JSON.stringify(value).replace(/"big:(-?\d+)"/g, '$1');

/** The annotations that `properties` alone lead to. */
function annotationsIn(schema, path = []) {
  return Object.entries(schema?.properties ?? {}).flatMap(([key, inner]) => [
    ...(inner['x-mcp-header'] !== undefined
      ? [{ header: inner['x-mcp-header'], type: inner.type, path: [...path, key] }]
      : []),
    ...annotationsIn(inner, [...path, key]),
  ]);
}

export class Client {
  modern = true;
  tools = new Map();
  lastId = 0;

  constructor(url) {
    this.url = url;
  }

  capabilities() {
    return { elicitation: {}, sampling: {}, roots: {}, extensions: { [`${META}tasks`]: {} } };
  }

  meta() {
    return {
      [`${META}protocolVersion`]: MODERN,
      [`${META}clientCapabilities`]: this.capabilities(),
      [`${META}clientInfo`]: INFO,
    };
  }

  nextId() {
    return ++this.lastId;
  }

  message(method, params) {
    return {
      jsonrpc: '2.0',
      id: this.nextId(),
      method,
      params: this.modern ? { ...params, _meta: this.meta() } : params,
    };
  }

  encode(value) {
    const text = String(value);
    return /[^ -~]|^ | $|^=\?base64\?.*\?=$/s.test(text) ? `=?base64?${Buffer.from(text).toString('base64')}?=` : text;
  }

  mirrors({ name, arguments: given }) {
    return annotationsIn(this.tools.get(name)?.inputSchema).map(({ header, path }) => {
      const value = path.reduce((holder, key) => holder?.[key], given) ?? null;
      return [`Mcp-Param-${header}`, value];
    });
  }

  headers({ method, params = {} }) {
    const plain = { 'Content-Type': 'application/json', Accept: 'application/json, text/event-stream' };
    if (!this.modern) return { ...plain, 'MCP-Protocol-Version': LEGACY };
    const mirrored = [
      ['Mcp-Name', params.name ?? params.uri ?? params.taskId ?? null],
      ...(method === 'tools/call' ? this.mirrors(params) : []),
    ].flatMap(([name, value]) => (value === null ? [] : [[name, this.encode(value)]]));
    return { ...plain, 'MCP-Protocol-Version': MODERN, 'Mcp-Method': method, ...Object.fromEntries(mirrored) };
  }

  async http(method, headers, body, url = this.url) {
    const response = await new Promise((resolve, reject) => {
      request(url, { method, headers }, resolve)
        .on('error', reject)
        .end(body && this.bytes(body));
    });
    const { statusCode: status, headers: received } = response;
    return { status, headers: received, type: this.mediaType(response), text: await this.text(response) };
  }

  bytes(body) {
    return Buffer.from(stringify(body));
  }

  parse(text) {
    return parse(text);
  }

  mediaType({ headers }) {
    return headers['content-type']?.split(';')[0].trim().toLowerCase();
  }

  async text(response) {
    return new TextDecoder().decode(await buffer(response));
  }

  events(text) {
    const blocks = text.replace(/\r\n?/g, '\n').split('\n\n').slice(0, -1);
    return blocks.map((block) => [...block.matchAll(/(?:^|\n)data: ?([^\n]*)/g)].map(([, data]) => data).join('\n'));
  }

  async post(message) {
    const { status, type, text } = await this.http('POST', this.headers(message), message);
    const texts = type === 'text/event-stream' ? this.events(text) : type === 'application/json' ? [text] : [];
    const reply = texts.map((data) => data && this.parse(data)).find((each) => each.jsonrpc && !each.method);
    return { status, type, ...reply };
  }

  reissue({ method, params }) {
    return this.post(this.message(method, params));
  }

  async send(method, params) {
    const message = this.message(method, params);
    let reply = await this.post(message);
    if (reply.type === 'text/event-stream' && !reply.jsonrpc) reply = await this.reissue(message);
    if (reply.result) return reply.result;
    throw Object.assign(new Error(reply.error?.message ?? `HTTP ${reply.status}`), reply.error);
  }

  fallsBack({ code, data }) {
    return code === -32022 ? data.supported.includes(LEGACY) : code !== -32020 && code !== -32021;
  }

  async connect() {
    try {
      await this.send('server/discover', {});
    } catch (error) {
      if (!this.fallsBack(error)) throw error;
      await this.initialize();
    }
  }

  async initialize() {
    this.modern = false;
    await this.send('initialize', { protocolVersion: LEGACY, capabilities: {}, clientInfo: INFO });
    await this.notify('notifications/initialized');
  }

  notify(method, params) {
    return this.post({ jsonrpc: '2.0', method, params });
  }

  typeOf({ resultType = 'complete' }) {
    return resultType;
  }

  answer({ method }) {
    return ANSWERS[method];
  }

  answers(inputRequests) {
    return Object.fromEntries(Object.entries(inputRequests).map(([key, asked]) => [key, this.answer(asked)]));
  }

  retry(method, params, { requestState, inputRequests }) {
    return this.send(method, { ...params, requestState, inputResponses: inputRequests && this.answers(inputRequests) });
  }

  wait({ pollIntervalMs }) {
    return pause(pollIntervalMs);
  }

  update({ taskId, inputRequests }) {
    return this.send('tasks/update', { taskId, inputResponses: this.answers(inputRequests) });
  }

  async follow(created, method) {
    if (method !== 'tools/call') throw new Error(`${method} cannot return a task`);
    let task = created;
    while (task.status !== 'completed') {
      await (task.status === 'input_required' ? this.update(task) : this.wait(task));
      task = await this.send('tasks/get', { taskId: task.taskId });
    }
    return task.result;
  }

  async finish(method, params) {
    let result = await this.send(method, params);
    while (this.typeOf(result) === 'input_required') result = await this.retry(method, params, result);
    if (this.typeOf(result) === 'task') return this.follow(result, method);
    if (this.typeOf(result) !== 'complete') throw new Error(`unknown resultType ${result.resultType}`);
    return result;
  }

  cursorOf({ nextCursor }) {
    return nextCursor;
  }

  page(method, cursor) {
    return this.finish(method, { cursor });
  }

  usable({ inputSchema }) {
    const found = annotationsIn(inputSchema);
    const written = JSON.stringify(inputSchema).split('"x-mcp-header"').length - 1;
    return (
      new Set(found.map(({ header }) => header.toLowerCase())).size === written &&
      found.every(({ header, type }) => /^[\w-]+$/.test(header) && ['string', 'integer', 'boolean'].includes(type))
    );
  }

  async list(method) {
    const member = LISTS[method];
    const items = [];
    let cursor;
    do {
      const page = await this.page(method, cursor);
      items.push(...page[member]);
      cursor = this.cursorOf(page);
    } while (cursor !== undefined);
    if (member !== 'tools') return { [member]: items };
    this.tools = new Map(items.filter((tool) => this.usable(tool)).map((tool) => [tool.name, tool]));
    return { tools: [...this.tools.values()] };
  }

  async validate(schema, value, dialect = 'ajv/dist/2020.js') {
    const { default: Ajv } = await import(dialect);
    if (!new Ajv({ strict: false }).validate(schema, value)) throw new Error('the output breaks its schema');
  }

  async afterMismatch(params) {
    await this.list('tools/list');
    return this.finish('tools/call', params);
  }

  async callTool(params) {
    const result = await this.finish('tools/call', params).catch((error) =>
      error.code === -32020 ? this.afterMismatch(params) : Promise.reject(error),
    );
    const schema = this.tools.get(params.name)?.outputSchema;
    if (schema && !result.isError) await this.validate(schema, result.structuredContent);
    return result;
  }

  call(method, params) {
    if (method in LISTS) return this.list(method);
    return method === 'tools/call' ? this.callTool(params) : this.finish(method, params);
  }
}
