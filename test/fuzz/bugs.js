// The bugs of the servers in servers/, in sets that do not hide one another. Each gives its rule and its tool.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratch } from '../support/cli.js';

const SERVERS = join(ROOT, 'test/fuzz/servers');
const crash = (tool) => `handler.no-crash ${tool}`;
const output = (tool) => `handler.output-conforms ${tool}`;
const death = (tool) => `handler.server-survives ${tool}`;

export const shop = (major, bugs = [], where = 'stdio') => [
  'node',
  join(SERVERS, 'shop-main.js'),
  major,
  where,
  ...bugs,
];
export const library = (sdk, bugs = []) => [
  join(ROOT, `.cache/interop/${sdk}/bin/python`),
  join(SERVERS, 'library.py'),
  sdk,
  ...bugs,
];

export const SHOP_BUGS = [
  {
    'null-title': output('get_product'),
    'odd-record-on-last-page': crash('get_maker'),
    'big-integer': crash('export_product'),
    'query-as-regex': crash('search_products'),
    'absent-object': crash('count_products'),
    'one-of-two-required': 'handler.optional-arguments find_product',
    'shared-variable': 'handler.own-answer get_quote',
    'enum-branch': crash('convert_price'),
    'divide-by-zero': output('unit_price'),
    'negative-number': crash('draw_stars'),
    'empty-text': crash('make_slug'),
    'union-branch': crash('shipping_cost'),
    exits: death('check_stock'),
    'read-after-delete': crash('get_order'),
    'prompt-option': crash('write_advert'),
  },
  {
    'bad-date-format': output('get_product'),
    'record-and-option': crash('export_product'),
    'enum-refused': 'handler.listed-values export_product',
    'empty-result': crash('search_products'),
    'null-member': crash('count_products'),
    'shared-buffer': crash('get_label'),
    'upper-bound': crash('convert_price'),
    'unparsed-date': crash('delivery_day'),
    'percent-sign': crash('make_slug'),
    'long-text': output('preview_text'),
    'empty-array': crash('shipping_cost'),
    'dies-after-answering': death('check_stock'),
    'stale-index': crash('list_orders'),
    'unknown-resource': crash('shop://sheets/{sku}'),
  },
  {
    'last-page': crash('list_products'),
    'pair-of-options': crash('search_products'),
    december: crash('opening_hours'),
    'non-ascii': crash('make_slug'),
    'inherited-key': crash('get_coupon'),
    'never-answers': 'handler.answers check_stock',
    'second-call': crash('get_tax'),
    'stored-empty-list': crash('get_order'),
    'stored-null': crash('list_orders'),
    'delete-twice': crash('delete_order'),
  },
  {
    blocks: death('check_stock'),
    'prints-to-stdout': 'stdio.stdout-only-messages ',
    'lock-kept': 'handler.answers get_discount',
  },
];

export const LIBRARY_BUGS = [
  {
    'page-past-the-end': crash('list_books'),
    'naive-time': output('get_book'),
    'no-ratings': crash('get_rating'),
    'none-default': crash('search_books'),
    'ascii-only': crash('shelf_mark'),
    exits: death('branch_hours'),
    'stored-none': crash('get_loan'),
  },
  {
    'missing-year': crash('get_age'),
    'missing-key': crash('cite'),
    'leap-day': crash('renewal_day'),
    'zero-readers': crash('split_fine'),
    'shared-state': 'handler.own-answer reserve_check',
    'dangling-id': crash('list_readers'),
    'delete-unknown': crash('delete_loan'),
  },
];

/** Every finding that is more than information, as the tables above write it. */
export const reported = ({ findings }) =>
  findings
    .filter(({ severity }) => severity !== 'info')
    .map(({ rule, subject = '' }) => `${rule} ${subject}`)
    .sort();

export const KNOWN = Object.assign({}, ...SHOP_BUGS);
export const expected = (bugs) => bugs.map((bug) => KNOWN[bug]).sort();

/** The shop with only these tools, which keeps a run short. It logs the calls that it gets. */
export function narrowed(...tools) {
  const log = join(scratch(), 'calls.log');
  writeFileSync(log, '');
  const calls = () => readFileSync(log, 'utf8').split('\n').filter(Boolean);
  return { env: { SHOP_TOOLS: tools.join(), SHOP_LOG: log }, calls };
}
