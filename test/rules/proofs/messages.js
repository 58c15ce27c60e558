import { MetaKey } from '../../../src/protocol/constants.ts';
import {
  always,
  answers,
  errors,
  failure,
  precedes,
  recodes,
  refuses,
  request,
  response,
  result,
  serves,
  streams,
} from '../mutations.js';
import { error, info, LEGACY, STDIO, warning } from '../proof.js';

const inLatin1 = {
  emit: (message) => [Buffer.from(JSON.stringify(message).replace('A line of text', 'Café'), 'latin1')],
};
const unknownMethod = ({ method }) => /unknown|toString/.test(method);
const unknownPromptAs = (code) => ['negative-unknown-prompt', recodes('prompts/get', code)];
const editsProgress = (change) => ({
  edit: (message) => message.method === 'notifications/progress' && Object.assign(message, change),
});
const BROKEN_READ = { internalErrors: [{ method: 'resources/read', params: { uri: 'reference://broken' } }] };

const asksAndWaits = request('whoami', (call) => {
  call.reply.stream = true;
  call.push({ jsonrpc: '2.0', id: 0, method: 'roots/list' });
  call.ignore();
});

export default {
  'rpc.version-field': [
    error(
      'golden-list-tools',
      response(({ params }) => params.cursor === 'page-3', { jsonrpc: '1.0' }),
    ),
    error('golden-call-tools', editsProgress({ jsonrpc: undefined }), STDIO),
    error('negative-unknown-method', response(unknownMethod, { jsonrpc: undefined })),
    error('negative-unknown-method', response(unknownMethod, { jsonrpc: 2 }), LEGACY),
  ],
  'rpc.utf8': [error('golden-list-resources', inLatin1), error('golden-list-resources', inLatin1, STDIO)],
  'rpc.request-answered': [
    error(
      'golden-get-prompts',
      streams('prompts/get', (message) => [message, message]),
    ),
    error(
      'golden-get-prompts',
      streams('prompts/get', (message) => [message, message]),
      STDIO,
    ),
    error(
      'golden-call-tools',
      streams('count_up', () => []),
    ),
    error('golden-read-resources', answers('resources/read', [], 202)),
    error('golden-read-resources', answers('resources/read', 'Internal Server Error', 500)),
  ],
  'rpc.result-xor-error': [
    error('golden-list-prompts', response('prompts/list', { error: null })),
    error('negative-unknown-method', response(unknownMethod, { result: null })),
    error('golden-list-prompts', response('prompts/list', { result: undefined })),
  ],
  'rpc.result-id': [
    error(
      'golden-request-ids',
      response(({ id }) => id === '1', { id: 1 }),
    ),
    error(
      'golden-request-ids',
      response(({ id }) => id === 0, { id: null }),
      STDIO,
    ),
    error(
      'golden-request-ids',
      response(always, (message) => Number.isInteger(message.id) && Object.assign(message, { id: message.id | 0 })),
    ),
    error(
      'golden-string-id-each-method',
      response(({ method, id }) => method === 'prompts/get' && typeof id === 'string', { id: 0 }),
    ),
  ],
  'rpc.result-object': error('golden-get-prompts', response('prompts/get', { result: [] })),
  'rpc.error-id': [
    error(
      'negative-method-header-mismatch',
      response(always, (message) => message.error && Object.assign(message, { id: null })),
    ),
    error(
      'negative-errors-with-other-ids',
      response(({ id }) => id === 0, { id: null }),
    ),
    error('negative-unknown-method', response(unknownMethod, { id: undefined }), STDIO),
  ],
  'rpc.error-shape': [
    error('negative-unknown-method', errors(-32601, { code: '-32601' })),
    error('negative-unknown-tool', errors(-32602, { message: undefined })),
    error('negative-not-json', errors(-32700, { message: { text: 'No.' } })),
  ],
  'rpc.notification-no-id': [
    error('golden-call-tools', editsProgress({ id: null })),
    error('golden-call-tools', editsProgress({ id: 7 }), STDIO),
  ],
  'rpc.notification-no-reply': [
    error('golden-notification-unanswered', answers(unknownMethod, { result: {} })),
    error('golden-notification-unanswered', answers(unknownMethod, { id: null, ...failure(-32601) }), STDIO),
  ],
  'rpc.parse-error': [
    warning('negative-not-json', errors(-32700, { code: -32603 })),
    warning(
      'negative-not-json',
      request(
        ({ message }) => message === undefined,
        (call) => call.ignore(),
      ),
      STDIO,
    ),
  ],
  'rpc.invalid-request': [
    warning(
      'negative-invalid-request',
      request('server/discover', ({ message }) => Object.assign(message, { jsonrpc: '2.0' })),
    ),
    warning(
      'negative-invalid-request',
      request(
        ({ message }) => message?.jsonrpc === '1.0',
        (call) => call.answer([]),
      ),
      { ...LEGACY, ...STDIO },
    ),
  ],
  'rpc.unknown-method': [
    warning('negative-unknown-method', errors(-32601, { code: -32603 }), STDIO),
    warning('negative-unknown-method', serves('toString', {}), LEGACY),
  ],
  'rpc.no-server-requests': [
    error('golden-call-tools', precedes('add', { jsonrpc: '2.0', id: 'own', method: 'roots/list' })),
    error('golden-list-prompts', precedes('prompts/list', { jsonrpc: '2.0', id: 1, method: 'ping' }), STDIO),
    error('golden-call-tools', asksAndWaits),
    error('golden-call-tools', asksAndWaits, STDIO),
  ],

  'error.reserved-range': error(...unknownPromptAs(-32050)),
  'error.defined-meaning': [
    error(['negative-unknown-prompt', 'negative-version-near-miss'], recodes('prompts/get', -32022)),
    error('golden-call-tools', refuses('whoami', -32020, 400)),
  ],
  'error.retired-codes': [
    error('negative-unknown-resource', recodes('resources/read', -32002)),
    error('golden-call-tools', errors(-32021, { code: -32042 })),
  ],
  'error.legacy-range': info(...unknownPromptAs(-32001)),
  'error.application-range': warning(...unknownPromptAs(-32500)),
  'error.message-brief': info('negative-*', errors(-32601, { message: 'Error: no\n    at dispatch (server.js:1:1)' })),
  'error.internal-code': warning('golden-internal-error', errors(-32603, { code: 500 }), { facts: BROKEN_READ }),

  'result.type-present': [
    error('golden-discover', result('server/discover', { resultType: undefined })),
    error('golden-complete', result('completion/complete', { resultType: undefined })),
    error(
      'golden-list-tools',
      result(({ params }) => params.cursor === 'page-3', { resultType: null }),
    ),
  ],
  'result.type-known': error('golden-read-resources', result('resources/read', { resultType: 'Complete' })),
  'result.server-info': warning('golden-list-prompts', result('prompts/list', { _meta: undefined })),
  'result.server-info-shape': error(
    'golden-discover',
    result(always, { _meta: { [MetaKey.serverInfo]: { name: 'x' } } }),
  ),
};
