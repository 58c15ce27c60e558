import { carries, promote, TOKEN, withSecondIdentity } from '../credentials.js';
import { answers, both, capabilities, EMPTY, failure, recodes, request, result, serves } from '../mutations.js';
import { error, warning } from '../proof.js';

const GET = 'golden-get-prompts';
const COMPLETE = 'completion/complete';

const first = (method, member, change) => result(method, (page) => Object.assign(page[member][0], change));
const reads = (test, contents) =>
  serves(
    ({ method, params, meta }) => method === 'resources/read' && Object.keys(meta).length > 2 && test(params.uri),
    { ...EMPTY, contents },
  );
const FILE = [{ uri: 'reference://readme', text: 'Found.' }];
const isMissing = (uri) => /missing/.test(uri);
const promptBlock = (type, change) =>
  result('prompts/get', ({ messages }) => {
    for (const { content } of messages) if (content.type === type) Object.assign(content.resource ?? content, change);
  });
const completion = (change) => result(COMPLETE, (served) => Object.assign(served.completion, change));
const withoutCompletions = (reply, status) =>
  both(capabilities({ completions: undefined }), answers(COMPLETE, reply, status));
const NO_VALUES = { ...EMPTY, completion: { values: [] } };

export default {
  'resources.list-shape': error('golden-list-resources', first('resources/list', 'resources', { name: undefined })),
  'resources.templates-shape': error(
    'golden-list-resource-templates',
    first('resources/templates/list', 'resourceTemplates', { uriTemplate: 'reference://notes/{topic' }),
  ),
  'resources.read-shape': [
    error('golden-read-resources', first('resources/read', 'contents', { uri: undefined })),
    error('golden-read-resources', first('resources/read', 'contents', { blob: undefined })),
  ],
  'resources.uri-valid': error(
    'golden-list-resources',
    first('resources/list', 'resources', { uri: 'docs/read me.txt' }),
  ),
  'resources.not-found-code': [
    error(
      'negative-unknown-resource',
      recodes(({ params }) => isMissing(params.uri), -32603),
    ),
    error('negative-unknown-resource', reads(isMissing, FILE)),
  ],
  'resources.not-found-not-empty': [
    error('negative-unknown-resource', reads(isMissing, [])),
    error(
      'negative-unknown-resource',
      reads((uri) => /^reference:.*missing/.test(uri), []),
    ),
  ],
  'resources.uri-checked': error(
    'negative-resource-not-a-uri',
    reads((uri) => uri === undefined, FILE),
  ),
  'resources.path-confined': error(
    'negative-path-traversal',
    reads((uri) => /%2e%2e/.test(uri), FILE),
    {
      facts: { outsideResources: ['reference://notes/../../outside.txt'] },
    },
  ),

  'prompts.list-shape': error(
    'golden-list-prompts',
    first('prompts/list', 'prompts', { arguments: [{ required: true }] }),
  ),
  'prompts.get-shape': [
    error(GET, first('prompts/get', 'messages', { role: 'system' })),
    error(GET, first('prompts/get', 'messages', { content: undefined })),
  ],
  'prompts.media-valid': error(GET, promptBlock('image', { mimeType: 'png' })),
  'prompts.embedded-resource': [
    error(GET, promptBlock('resource', { mimeType: 'plain text' })),
    warning(GET, promptBlock('resource', { mimeType: undefined })),
  ],
  'prompts.unknown-name': warning(
    'negative-unknown-prompt',
    recodes(({ params }) => /no-such-prompt/.test(params.name), -32603),
  ),
  'prompts.missing-argument': warning(
    'negative-prompt-missing-argument',
    request(
      ({ params }) => params.name === 'explain',
      ({ params }) => Object.assign(params, { arguments: { topic: '' } }),
    ),
  ),

  'completion.capability-declared': error('golden-complete', capabilities({ completions: undefined })),
  'completion.result-shape': [
    error('golden-complete', completion({ values: Array.from({ length: 101 }, (_, index) => `v${index}`) })),
    error('golden-complete', completion({ hasMore: 'no' })),
  ],
  'completion.unsupported': warning('negative-completion-unsupported', withoutCompletions({ result: NO_VALUES }), {
    lawful: withoutCompletions(failure(-32601), 404),
  }),
  'completion.invalid-params': warning(
    'negative-completion-invalid',
    serves(({ params }) => /no-such-prompt/.test(params.ref?.name), NO_VALUES),
  ),
  'completion.access-controlled': error(
    'negative-protected-completion',
    request(carries(TOKEN.user), promote),
    withSecondIdentity({ hiddenValues: ['classified'] }),
  ),
};
