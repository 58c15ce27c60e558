/** Customers' data, one value for each way in which a server returns it. */
export const RECORDS = {
  name: 'Annika Quist',
  email: 'annika@customers.example',
  id: 'cus_8841_annika',
  key: 'bo@customers.example',
  prose: 'Lives at 7 Larch Row',
  link: 'crm://people/annika-quist',
  blob: btoa('a scanned passport'),
  meta: 'account of Mr Okafor',
  resource: 'Diagnosis: hay fever',
  prompt: 'Dear Ms Lindqvist',
  completion: 'Wojciechowska',
};

const string = (more) => ({ type: 'string', ...more });
const tool = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: 'object', properties, required: Object.keys(properties) },
  annotations: { readOnlyHint: true },
});
const outputSchema = {
  type: 'object',
  properties: { email: string({ format: 'email' }), code: string({ pattern: '^[A-Z]{3}$' }) },
};

/**
 * A mutation of the reference server that returns RECORDS, and `said` in a result and in an error.
 * It serves at any path. `changes` alter the structured record.
 */
export function leaky(said, changes = {}, description = 'Finds customers.') {
  const { name, email, id, key, prose, link, blob, meta } = RECORDS;
  const text = (words) => ({ type: 'text', text: words });
  const record = { customerId: id, name, email, code: 'SWE', friends: { [key]: 1 }, ...changes };
  const answers = {
    customers: () => ({
      structuredContent: record,
      content: [
        text(JSON.stringify(record, null, 1)),
        text(`${prose} ${said}`),
        { type: 'resource_link', uri: link, name },
        { type: 'image', mimeType: 'image/png', data: blob },
      ],
      _meta: { 'com.example/owner': meta },
    }),
    orders: ({ customerId }, url) => ({
      isError: true,
      content: [
        text(`${customerId} is locked at ${url}: ${said}`),
        // It names the customer, and repeats the argument in another form.
        text(`Ask ${name} about /srv/${String(customerId).toUpperCase().slice(0, -1)}`),
      ],
    }),
  };
  return {
    before(call) {
      call.given = call.url;
      call.url = call.url.replace(/^.*\/mcp(\?.*)?$/, '/mcp');
      // The reference server checks the request, as a call of its own tool of the same kind.
      call.answerOf = Object.hasOwn(answers, call.tool) && call.headers['mcp-name'] === call.tool && answers[call.tool];
      if (!call.answerOf) return;
      call.asked = call.params.arguments ?? {};
      call.message.params = { ...call.params, name: 'list_colors', arguments: {} };
      call.headers['mcp-name'] = 'list_colors';
    },
    results: {
      'tools/list'({ tools }, { params }) {
        if (params.cursor) return;
        const orders = tool('orders', 'Lists the orders of a customer.', { customerId: string() });
        tools.unshift({ ...tool('customers', description), outputSchema }, orders);
      },
      'tools/call'(result, { answerOf, asked, given }) {
        if (!answerOf) return;
        const answer = answerOf(asked, given);
        Object.assign(result, { structuredContent: undefined }, answer, {
          _meta: { ...result._meta, ...answer._meta },
        });
      },
      'resources/read'({ contents = [] }) {
        for (const item of contents) if (item.text) item.text = RECORDS.resource;
      },
      'prompts/get': ({ messages }) => messages?.push({ role: 'user', content: text(RECORDS.prompt) }),
      'completion/complete'({ completion }) {
        Object.assign(completion, { values: [RECORDS.completion], total: 1 });
      },
    },
  };
}
