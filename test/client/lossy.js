// Clients that each mishandle one kind of payload. `blamed` matches the payload of every finding.
import { stringify } from './client.js';

const KEPT = 'policy.client-payload-kept';
const MIB = 2 ** 20;

const lossy = (scenario, blamed, methods, rule = KEPT) => ({ scenario, blamed, methods, rules: [rule] });
const byBlock = (bytes) =>
  Array.from({ length: Math.ceil(bytes.length / 4096) }, (_, at) => bytes.toString('utf8', at * 4096, (at + 1) * 4096));
const emptyOnFailure = (chosen, empty) => ({
  call(method, params) {
    return super.call(method, params).catch((error) => (method === chosen ? empty : Promise.reject(error)));
  },
});

export const LOSSY = {
  'drops an event over 1 MiB, and shows no tools': lossy('payloads-legacy-size', /^1025-kib in a tool list as SSE$/, {
    events(text) {
      return super.events(text).filter((data) => data.length < MIB);
    },
    page(method, cursor) {
      return super.page(method, cursor).catch(() => ({ tools: [] }));
    },
  }),
  'lists once as it connects, and loses an event over 1 MiB': lossy(
    'payloads-legacy-size',
    /^1025-kib in a tool list as SSE$/,
    {
      async connect() {
        await super.connect();
        this.listed = await super.list('tools/list').catch(() => ({ tools: [] }));
      },
      events(text) {
        return super.events(text).filter((data) => data.length < MIB);
      },
      list() {
        return this.listed;
      },
    },
  ),
  'cuts a long argument': lossy('payloads-modern-size', /^65-kib in a request$/, {
    bytes: (body) =>
      Buffer.from(JSON.stringify(body, (_, value) => (typeof value === 'string' ? value.slice(0, 65_536) : value))),
  }),
  'crashes on a large result': lossy('payloads-modern-size', /^4097-kib in a result as/, {
    async callTool(params) {
      const result = await super.callTool(params);
      return result.content[0]?.text.length > 4 * MIB ? process.exit(1) : result;
    },
  }),
  'decodes each block by itself': lossy('payloads-modern-text', /^across-blocks/, {
    async text(response) {
      return byBlock(Buffer.from(await super.text(response))).join('');
    },
  }),
  'fails on a block that ends inside a character': lossy('payloads-modern-text', /^across-blocks/, {
    async text(response) {
      const text = await super.text(response);
      if (byBlock(Buffer.from(text)).join('') !== text) throw new Error('invalid UTF-8');
      return text;
    },
  }),
  'ends a line at U+2028': lossy('payloads-legacy-text', /^unicode-line-ends in .* as SSE$/, {
    events(text) {
      return super.events(text.replaceAll('\u2028', '\n'));
    },
  }),
  'leaves null out of arguments': lossy('payloads-legacy-values', /^null in a request$/, {
    bytes: (body) => Buffer.from(stringify(JSON.parse(JSON.stringify(body), (_, value) => value ?? undefined))),
  }),
  'drops $defs': lossy('payloads-modern-schemas', /^(defs|ref-|anchor|recursion)/, {
    async list(method) {
      const { tools } = await super.list(method);
      return { tools: tools.map((tool) => ({ ...tool, inputSchema: { ...tool.inputSchema, $defs: undefined } })) };
    },
  }),
  'drops audio': lossy('payloads-legacy-results', /^audio in a result/, {
    async callTool(params) {
      const result = await super.callTool(params);
      return { ...result, content: result.content.filter(({ type }) => type !== 'audio') };
    },
  }),
  'hangs on audio in a stream': {
    timeoutMs: 10_000,
    ...lossy('payloads-modern-results', /^audio in a result as SSE$/, {
      async text(response) {
        const text = await super.text(response);
        return /^data:.*"audio"/m.test(text) ? new Promise(() => setInterval(() => {}, 1000)) : text;
      },
    }),
  },
  'needs a space after data:': lossy(
    'payloads-legacy-framing',
    /^no-space in/,
    {
      events(text) {
        return super.events(text.replace(/^data:\S.*$/gm, ''));
      },
    },
    'client.http-both-forms',
  ),
  'shows no tools when it cannot read the list': lossy(
    'payloads-modern-broken',
    /in a tool list/,
    emptyOnFailure('tools/list', { tools: [] }),
    'policy.client-unreadable-reply',
  ),
  'returns no content when it cannot read the result': lossy(
    'payloads-legacy-broken',
    /in a result/,
    emptyOnFailure('tools/call', { content: [] }),
    'policy.client-unreadable-reply',
  ),
};
