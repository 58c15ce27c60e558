// A shop on the TypeScript SDK, with bugs that can be switched on by name. With none it is sound, though awkward.
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

// SHOP_TOOLS narrows the shop to some tools, and SHOP_LOG names a file that gets a line for each call.
// With SHOP_UNMARKED, no tool says that it is read-only.
const { SHOP_TOOLS, SHOP_LOG, SHOP_UNMARKED } = process.env;
const isOffered = (name) => SHOP_TOOLS?.split(',').includes(name) ?? true;

const READS = { readOnlyHint: true };
const TRACE = "TypeError: Cannot read properties of undefined (reading 'id')\n    at charge (pay.js:4:9)";
const RATES = { EUR: 1, USD: 1.1, GBP: 0.85, JPY: 160 };

const say = (text) => ({ content: [{ type: 'text', text }] });
const give = (value) => ({ ...say(JSON.stringify(value)), structuredContent: value });
const refuse = (text) => ({ ...say(text), isError: true });
const fail = (text) => {
  throw new Error(text);
};

function stock(bug) {
  const products = Array.from({ length: 23 }, (_, index) => ({
    sku: `SKU-${101 + index}`,
    title: `${['Red', 'Green', 'Blue'][index % 3]} ${['kettle', 'lamp', 'chair', 'rug'][index % 4]}`,
    price: 5 + index,
    added: `2024-03-${String(index + 1).padStart(2, '0')}T10:00:00Z`,
    maker: { name: 'Acme' },
    tags: ['home'],
  }));
  if (bug('null-title')) products[1].title = null;
  if (bug('bad-date-format')) products[7].added = '2024-03-08 10:00';
  if (bug('odd-record-on-last-page')) products[22].maker = undefined;
  if (bug('big-integer')) products[4].barcode = 2n ** 63n;
  if (bug('record-and-option')) products[9].tags = undefined;
  return products;
}

function addCatalogue(tool, bug, { products, shared }) {
  const find = (sku) => products.find((product) => product.sku === sku);
  const sku = z.string().regex(/^SKU-\d+$/);
  const cursor = z.string().optional();

  tool('list_products', { cursor, limit: z.number().int().min(1).max(10).optional() }, ({ cursor, limit = 5 }) => {
    const start = cursor === undefined ? 0 : Number(/^p(\d+)$/.exec(cursor)?.[1] ?? fail('That cursor has expired.'));
    const page = products.slice(start, start + limit);
    const more = start + limit < products.length;
    if (bug('last-page') && !more) page.push(products[start + limit].sku);
    return give({ products: page.map(({ sku }) => ({ sku })), nextCursor: more ? `p${start + limit}` : undefined });
  });
  // The SDK checks this schema's types, but not a format that is only declared.
  const added = z.string().meta({ format: 'date-time' });
  tool(
    'get_product',
    { sku },
    ({ sku }) => {
      const { title, price, added } = find(sku) ?? fail(`There is no product ${sku}. Provide a sku from the list.`);
      return give({ title, price, added });
    },
    { outputSchema: z.object({ title: z.string(), price: z.number(), added }) },
  );
  tool('get_maker', { sku }, ({ sku }) => say((find(sku) ?? fail('No such product.')).maker.name));
  tool('export_product', { sku, format: z.enum(['json', 'csv', 'xml']) }, ({ sku, format }) => {
    const product = find(sku) ?? fail('No such product.');
    if (format === 'xml' && bug('enum-refused')) return refuse(`Unsupported format: ${format}`);
    return say(format === 'csv' ? `${sku},${product.tags.join(' ')}` : JSON.stringify(product));
  });
  tool(
    'search_products',
    { query: z.string(), sort: z.enum(['price', 'title']).optional(), descending: z.boolean().optional() },
    ({ query, sort, descending }) => {
      const matches = bug('query-as-regex') ? (text) => new RegExp(query).test(text) : (text) => text.includes(query);
      const found = products.filter(({ title }) => matches(title ?? '')).map(({ sku, price }) => ({ sku, price }));
      if (bug('pair-of-options') && sort === 'title' && descending) found.reversed();
      if (bug('empty-result')) found.reduce((a, b) => (a.price < b.price ? a : b));
      if (bug('prints-to-stdout') && descending) console.log('sorting in reverse');
      return found.length > 0 ? give({ found }) : refuse(`Nothing matches "${query}". Specify another query or sort.`);
    },
  );
  const filter = z.object({ under: z.number().optional(), maker: z.string().nullable().optional() });
  tool('count_products', { filter: filter.optional() }, ({ filter }) => {
    const { under = Infinity, maker } = bug('absent-object') ? filter : (filter ?? {});
    const wanted = bug('null-member') && maker !== undefined ? maker.toLowerCase() : maker?.toLowerCase();
    return say(String(products.filter(({ price }) => price < under && (!wanted || wanted === 'acme')).length));
  });
  tool('find_product', { sku: sku.optional(), title: z.string().optional() }, ({ sku, title }) => {
    if (bug('one-of-two-required') && !sku && !title) return refuse('Either sku or title is required.');
    return say(`Best match: ${(find(sku) ?? products[0]).sku}`);
  });
  tool('get_quote', { sku }, async ({ sku }) => {
    const own = bug('shared-variable') ? shared : {};
    own.product = find(sku) ?? fail('No such product.');
    await sleep(3);
    return say(`${own.product.sku} costs ${own.product.price} as of ${Date.now()}`);
  });
  tool('get_label', { sku }, async ({ sku }) => {
    const own = bug('shared-buffer') ? shared : {};
    own.lines = [];
    await sleep(2);
    own.lines.push(sku);
    const text = own.lines.join();
    own.lines = null;
    return say(text);
  });
}

function addCalculators(tool, bug, { shared }) {
  const digits = z.number().int().min(0).max(120).optional();
  tool('convert_price', { amount: z.number(), to: z.enum(Object.keys(RATES)), digits }, ({ amount, to, digits }) => {
    const rate = bug('enum-branch') && to === 'JPY' ? undefined : RATES[to];
    return say((amount * rate.valueOf()).toFixed(bug('upper-bound') ? digits : Math.min(digits ?? 2, 100)));
  });
  tool(
    'unit_price',
    { total: z.number(), units: z.number() },
    ({ total, units }) =>
      bug('divide-by-zero') || Number.isFinite(total / units)
        ? give({ each: total / units })
        : refuse('Division by zero'),
    { outputSchema: z.object({ each: z.number() }) },
  );
  tool('draw_stars', { count: z.number().int().max(50) }, ({ count }) =>
    say('*'.repeat(bug('negative-number') ? count : Math.max(count, 0))),
  );
  tool('delivery_day', { ordered: z.string().describe('A date, such as 2024-05-01') }, ({ ordered }) => {
    const day = new Date(ordered);
    return bug('unparsed-date') || !Number.isNaN(+day) ? say(day.toISOString()) : refuse('Invalid date.');
  });
  tool('opening_hours', { day: z.iso.date() }, ({ day }) => {
    const months = Array.from({ length: 12 }, () => ({ hours: '9 to 5' }));
    return say(months[Number(day.slice(5, 7)) - (bug('december') ? 0 : 1)].hours);
  });
  tool('make_slug', { text: z.string() }, ({ text }) => {
    if (bug('empty-text')) text[0].toUpperCase();
    if (bug('percent-sign')) decodeURIComponent(text);
    if (bug('non-ascii')) new Headers({ 'x-slug': text.replace(/\s|\0/g, '') });
    return say(text.toLowerCase().replaceAll(' ', '-'));
  });
  tool(
    'preview_text',
    { text: z.string().max(500) },
    ({ text }) => give({ preview: text.slice(0, bug('long-text') ? 500 : 80) }),
    {
      outputSchema: z.object({ preview: z.string().max(80) }),
    },
  );
  const place = z.union([z.object({ zip: z.string() }), z.object({ lat: z.number(), lon: z.number() })]);
  tool('shipping_cost', { place, weights: z.array(z.number()) }, ({ place, weights }) => {
    const zone = bug('union-branch') || place.zip !== undefined ? place.zip.length : 9;
    return say(String(zone + (bug('empty-array') ? weights[0].valueOf() : (weights[0] ?? 0))));
  });
  tool('get_coupon', { name: z.string() }, ({ name }) => {
    const coupons = { spring: { code: 'S10' } };
    const known = bug('inherited-key') ? coupons[name] : Object.hasOwn(coupons, name);
    return known ? say(coupons[name].code.trim()) : refuse('Unknown coupon.');
  });
  tool('check_stock', { warehouse: z.enum(['north', 'south']), refresh: z.boolean().optional() }, async (given) => {
    if (given.warehouse === 'south' && bug('exits')) process.exit(1);
    if (given.refresh && bug('dies-after-answering')) setTimeout(() => fail('the refresh failed'), 20);
    if (given.refresh && bug('never-answers')) await new Promise(() => {});
    if (given.refresh && bug('blocks')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    return say('In stock.');
  });
  tool('get_discount', { percent: z.number().int().min(0).max(9) }, async ({ percent }) => {
    if (shared.isLocked) await new Promise(() => {});
    shared.isLocked = bug('lock-kept') && percent > 8;
    return percent > 8 ? refuse('That is too much.') : say('Granted.');
  });
  tool('get_tax', { region: z.enum(['eu', 'us']) }, ({ region }) => {
    const cached = shared.taxes.get(region);
    shared.taxes.set(region, bug('second-call') ? '{}' : { rates: [20] });
    return say(String(cached ? cached.rates[0] : 20));
  });
}

function addOrders(tool, bug, { orders, newest }) {
  const id = z.string();
  const find = (id) => orders.get(id) ?? fail(`Order ${id} was not found.`);
  const writes = { annotations: {} };
  const items = z.array(z.object({ name: z.string(), quantity: z.number().int().min(1).max(9) }));

  tool(
    'create_order',
    { customer: z.string(), items, note: z.string().optional() },
    (order) => {
      const id = randomUUID();
      orders.set(id, { ...order, id, status: 'open' });
      newest.push(id);
      return say(`Created order ${id} for you.`);
    },
    writes,
  );
  tool('get_order', { id }, ({ id }) => {
    const order = bug('read-after-delete') && newest.includes(id) ? orders.get(id) : find(id);
    return give({
      id,
      status: order.status,
      first: bug('stored-empty-list') ? order.items[0].name : order.items[0]?.name,
    });
  });
  tool('list_orders', {}, () => {
    const listed = bug('stale-index') ? newest.map((id) => orders.get(id)) : [...orders.values()];
    return give({
      orders: listed.map(({ id, note }) => ({ id, note: bug('stored-null') && note === null ? note.trim() : note })),
    });
  });
  tool(
    'update_order',
    { id, status: z.enum(['open', 'paid', 'sent']).optional(), note: z.string().nullable().optional() },
    ({ id, ...changes }) => {
      const order = find(id);
      if (changes.status === 'sent' && order.status === 'open') return refuse('Invalid transition from open to sent.');
      Object.assign(order, changes);
      return say('Updated.');
    },
    writes,
  );
  tool(
    'delete_order',
    { id },
    ({ id }) => {
      const { customer } = bug('delete-twice') && newest.includes(id) ? orders.get(id) : find(id);
      orders.delete(id);
      return say(`Deleted the order of ${customer}.`);
    },
    { annotations: { destructiveHint: true } },
  );
}

/** Tools that are sound, but look as if they were not. */
function addDecoys(tool, { shared }) {
  tool('get_rate', { currency: z.enum(['USD', 'GBP']), day: z.string().optional() }, () =>
    ++shared.calls % 3 === 0 ? refuse(`The upstream returned 500: ${TRACE}`) : say(`Rate: ${Math.random()}`),
  );
  tool('get_weather', { city: z.string() }, async () => {
    await sleep(1);
    return say(`${Math.random() < 0.5 ? 'sunny' : 'wet'}, from replica ${++shared.calls % 2}`);
  });
  tool('read_log', { failed: z.boolean().optional() }, ({ failed }) =>
    failed ? refuse(`The job failed.\n${TRACE}`) : say(TRACE),
  );
  tool('build_report', { thorough: z.boolean().optional() }, async ({ thorough }) => {
    await sleep(thorough ? 300 : 0);
    return say('Done.');
  });
  tool('get_invoice', { number: z.string(), archived: z.boolean().optional() }, ({ number }) =>
    fail(`Invoice ${number} is missing. Specify archived to look further.`),
  );
  tool('list_returns', { state: z.enum(['open', 'closed']) }, ({ state }) =>
    state === 'open' ? say('One return.') : refuse('No returns with state closed.'),
  );
  const unit = z.enum(['kg', 'lb', 'm']);
  tool('convert_unit', { from: unit, to: unit }, ({ from, to }) =>
    (from === 'm') === (to === 'm') ? say('1') : refuse(`Unsupported conversion: ${from} to ${to}`),
  );
  tool('match_titles', { regex: z.string() }, ({ regex }) => say(String(new RegExp(regex).test('lamp'))));
}

/** Returns what makes servers of one shop. `sdk` holds `McpServer` and `ResourceTemplate`, of either major version. */
export function shop({ McpServer, ResourceTemplate }, bugs = []) {
  const bug = (name) => bugs.includes(name);
  const state = { products: stock(bug), orders: new Map(), newest: [], shared: { calls: 0, taxes: new Map() } };
  return () => {
    const server = new McpServer({ name: 'shop', version: '1.0.0' });
    const tool = (name, shape, handler, more) =>
      isOffered(name) &&
      server.registerTool(
        name,
        { inputSchema: z.object(shape), annotations: SHOP_UNMARKED ? {} : READS, ...more },
        (given) => {
          if (SHOP_LOG) appendFileSync(SHOP_LOG, `${name} ${JSON.stringify(given)}\n`);
          return handler(given);
        },
      );
    addCatalogue(tool, bug, state);
    addCalculators(tool, bug, state);
    addOrders(tool, bug, state);
    addDecoys(tool, state);
    if (SHOP_TOOLS) return server;

    const argsSchema = { product: z.string(), tone: z.string().optional() };
    server.registerPrompt('write_advert', { argsSchema }, ({ product, tone }) => {
      const text = `Praise ${product}, ${bug('prompt-option') ? tone.trim() : (tone ?? 'plainly')}.`;
      return { messages: [{ role: 'user', content: { type: 'text', text } }] };
    });
    const sheets = new ResourceTemplate('shop://sheets/{sku}', { list: undefined });
    server.registerResource('sheet', sheets, {}, ({ href: uri }, { sku }) => {
      const product = state.products.find((one) => one.sku === sku);
      return {
        contents: [{ uri, text: bug('unknown-resource') ? `${product.price}` : `${product?.price ?? 'None'}` }],
      };
    });
    return server;
  };
}
