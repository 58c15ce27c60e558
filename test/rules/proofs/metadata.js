import { MetaKey, MODERN_REVISION } from '../../../src/protocol/constants.ts';
import {
  always,
  answers,
  both,
  capabilities,
  errors,
  failure,
  refuses,
  request,
  result,
  status,
  without,
} from '../mutations.js';
import { error, info, STDIO, warning } from '../proof.js';

const REQUIRED = { [MetaKey.version]: MODERN_REVISION, [MetaKey.capabilities]: {} };
const TRACE = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';

const assumesMeta = (which) =>
  request(which, ({ message }) => Object.assign(message, { params: { _meta: REQUIRED, ...message.params } }));
const assumes = (which, key, fallback = () => REQUIRED[key]) =>
  request(which, ({ meta }) => {
    meta[key] ??= fallback(meta);
  });
const tagged = (members) => result('prompts/list', ({ _meta }) => Object.assign(_meta, members));
const takesVersion = (test) =>
  request(
    ({ meta }) => typeof meta[MetaKey.version] === 'string' && test(meta[MetaKey.version]),
    ({ meta, headers }) => {
      meta[MetaKey.version] = MODERN_REVISION;
      headers['mcp-protocol-version'] = MODERN_REVISION;
    },
  );

const remembersCapabilities = request(always, ({ meta, connection }) => {
  meta[MetaKey.capabilities] ??= connection.capabilities;
  connection.capabilities = meta[MetaKey.capabilities];
});
const wantsDiscoveryFirst = request(always, (call) => {
  call.connection.discovered ||= call.method === 'server/discover';
  if (!call.connection.discovered && call.method !== 'initialize') call.answer(failure(-32600));
});
const cursorsPerConnection = both(
  result('tools/list', (_, { connection }) => Object.assign(connection, { listed: true })),
  answers(({ params, connection }) => params.cursor !== undefined && !connection.listed, failure(-32602)),
);
const oneAtATime = request(
  ({ id }) => id !== undefined,
  (call) => {
    if (call.connection.busy) return call.answer(failure(-32603));
    call.connection.busy = true;
    setImmediate(() => Object.assign(call.connection, { busy: false }));
  },
);

const withoutPrompts = capabilities({ prompts: undefined });
const vendorExtension = capabilities(({ extensions }) => Object.assign(extensions, { 'com.example/later': {} }));

export default {
  'meta.missing-meta': [
    error('negative-missing-meta', assumesMeta('resources/read')),
    error('negative-missing-meta', assumesMeta('tools/list'), STDIO),
  ],
  'meta.missing-version': [
    error('negative-missing-version', assumes('prompts/get', MetaKey.version)),
    error(
      'negative-bare-meta-keys',
      assumes(always, MetaKey.version, (meta) => meta.protocolVersion),
    ),
  ],
  'meta.missing-capabilities': [
    error('negative-missing-capabilities', assumes('tools/call', MetaKey.capabilities)),
    error('negative-missing-capabilities', errors(-32602, { code: -32600 }), STDIO),
    error('negative-listen-meta', assumes('subscriptions/listen', MetaKey.capabilities)),
  ],
  'meta.missing-status': error('negative-missing-capabilities', status(-32602, 200)),
  'meta.client-info-optional': error(
    'golden-no-client-info',
    refuses(({ meta }) => !meta[MetaKey.clientInfo], -32602, 400),
  ),
  'meta.client-info-neutral': warning(
    'golden-list-any-client',
    result(
      'prompts/list',
      ({ prompts }, { meta }) => meta[MetaKey.clientInfo]?.name === 'mcp-conform' && prompts.pop(),
    ),
  ),
  'meta.key-format': [
    error('golden-list-prompts', tagged({ '9lives.example/key': 1 })),
    error('golden-list-prompts', tagged({ 'com.example/_private': 1 })),
  ],
  'meta.key-reverse-dns': info('golden-list-prompts', tagged({ 'example.com/key': 1 })),
  'meta.trace-format': error('golden-list-prompts', tagged({ traceparent: TRACE.toUpperCase() }), {
    lawful: tagged({ traceparent: TRACE }),
  }),

  'stateless.no-carry-over': [
    error('negative-fault-after-good-request', remembersCapabilities),
    error('negative-fault-after-good-request', remembersCapabilities, STDIO),
  ],
  'stateless.no-handshake': error('golden-no-handshake', wantsDiscoveryFirst, STDIO),
  'stateless.any-connection': warning('golden-cursor-reused', cursorsPerConnection),
  'stateless.interleaving': warning('golden-interleaved', oneAtATime, STDIO),

  'version.unsupported-error': [
    error('negative-unsupported-version', takesVersion(always)),
    error('negative-unsupported-version', errors(-32022, { code: -32602 }), STDIO),
    error(
      'negative-version-near-miss',
      takesVersion((version) => version > MODERN_REVISION),
    ),
    error(
      'negative-legacy-version-in-meta',
      takesVersion((version) => version === '2025-11-25'),
    ),
  ],
  'version.unsupported-data': [
    error('negative-version-near-miss', errors(-32022, { data: undefined })),
    error(
      'negative-version-near-miss',
      errors(-32022, ({ data }) => Object.assign(data, { requested: MODERN_REVISION })),
    ),
  ],
  'version.unsupported-status': error('negative-version-near-miss', status(-32022, 200)),
  'version.initialize-hint': warning('negative-legacy-opening', answers('initialize', failure(-32602), 400)),
  'version.legacy-opening-refused': error('negative-legacy-opening', status(-32602, 200)),

  'discover.implemented': error('golden-discover', refuses('server/discover', -32020, 400)),
  'discover.result-shape': [
    error('golden-discover', result('server/discover', { supportedVersions: MODERN_REVISION })),
    error('golden-discover', result('server/discover', { capabilities: undefined })),
  ],
  'discover.versions-listed': warning('golden-discover', result('server/discover', { supportedVersions: [] })),
  'capability.server-shape': error('golden-discover', capabilities({ tools: true })),
  'capability.extension-id': error('golden-discover', capabilities({ extensions: { tasks: {} } })),
  'capability.extension-fallback': error(
    'golden-call-tools',
    both(vendorExtension, result('add', { resultType: 'later' })),
  ),
  'capability.unknown-tolerated': warning(
    'golden-unknown-additions',
    refuses(({ meta }) => meta[MetaKey.capabilities]?.futureCapability, -32602),
  ),
  'capability.undeclared-method': warning(
    'golden-list-prompts',
    both(withoutPrompts, result('prompts/list', { prompts: [] })),
    {
      lawful: without('prompts'),
    },
  ),
  'capability.missing-error': error('golden-call-tools', errors(-32021, { code: -32603 })),
  'capability.missing-data': error(
    'golden-call-tools',
    errors(-32021, { data: { requiredCapabilities: ['elicitation'] } }),
  ),
  'capability.missing-status': error('golden-call-tools', status(-32021, 200)),
};
