import { withSecondIdentity } from '../credentials.js';
import { always, both, capabilities, drops, refuses, request, result } from '../mutations.js';
import { error, LEGACY, STDIO, warning } from '../proof.js';

const TOOLS = 'golden-list-tools';
const onLastPage = (change) => result(({ params }) => params.cursor === 'page-3', change);

function cursorsWorkOnce() {
  const spent = new WeakSet();
  return refuses(({ params, connection }) => {
    if (params.cursor !== '') return false;
    return spent.has(connection) || !spent.add(connection);
  }, -32602);
}

const reversedEveryOtherTime = () => {
  let passes = 0;
  return onLastPage(({ tools }) => passes++ % 2 && tools.reverse());
};

/** The rules that tools, prompts and resources each have. */
function ofEachList(kind) {
  const listing = `golden-list-${kind}`;
  const growsAfterACall = both(
    request('tools/call', ({ connection }) => Object.assign(connection, { used: true })),
    result(`${kind}/list`, (page, { connection }) => connection.used || page[kind].pop()),
  );
  return {
    [`${kind}.capability-declared`]: error(listing, capabilities({ [kind]: undefined })),
    [`${kind}.list-answered`]: [
      error(listing, refuses(`${kind}/list`, -32601, 404)),
      warning(listing, refuses(`${kind}/list`, -32601), LEGACY),
    ],
    [`${kind}.list-connection-independent`]: error(
      'golden-list-any-connection',
      growsAfterACall,
      kind === 'tools' ? STDIO : {},
    ),
    [`${kind}.list-changed`]: warning('golden-listen-to-changes', drops(`notifications/${kind}/list_changed`), {
      facts: { tools: { announce_change: { changes: [kind] } } },
    }),
  };
}

export default {
  ...ofEachList('tools'),
  ...ofEachList('prompts'),
  ...ofEachList('resources'),
  'tools.list-order': warning('golden-list-order', reversedEveryOtherTime),

  'cache.hints-discover': error('golden-discover', result('server/discover', { ttlMs: undefined })),
  'cache.hints-lists': [
    error(TOOLS, onLastPage({ cacheScope: undefined })),
    error('golden-list-resource-templates', result('resources/templates/list', { ttlMs: undefined })),
  ],
  'cache.hints-read': error(
    'golden-read-resources',
    result(({ params }) => /notes/.test(params.uri), { ttlMs: undefined }),
  ),
  'cache.ttl-value': [-1, 0.5, '60', null].map((ttlMs) => error(TOOLS, onLastPage({ ttlMs }))),
  'cache.scope-value': error('golden-list-prompts', result('prompts/list', { cacheScope: 'Public' })),
  'cache.scope-across-pages': error(TOOLS, onLastPage({ cacheScope: 'private' })),
  'cache.scope-truthful': warning(
    'golden-private-results',
    result('tools/list', { cacheScope: 'public' }),
    withSecondIdentity(),
  ),

  'page.cursor-type': [error(TOOLS, onLastPage({ nextCursor: 4 })), warning(TOOLS, onLastPage({ nextCursor: null }))],
  'page.cursor-stable': warning('golden-cursor-reused', cursorsWorkOnce),
  'page.invalid-cursor': warning(
    'negative-invalid-cursor',
    request(
      ({ params }) => !['', 'page-3'].includes(params.cursor),
      ({ params }) => delete params.cursor,
    ),
  ),
  'page.listing-ends': [
    error(
      TOOLS,
      request(always, ({ params }) => params.cursor || delete params.cursor),
    ),
    error(TOOLS, onLastPage({ nextCursor: 'page-3' })),
  ],
};
