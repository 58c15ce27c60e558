import { markerForm } from '../../../src/protocol/headers.ts';
import { freePort } from '../../support/port.js';
import { carries, promote, TOKEN, withSecondIdentity } from '../credentials.js';
import {
  both,
  descriptor,
  lastTool,
  lastToolTaking,
  notice,
  refuses,
  request,
  result,
  serves,
  streams,
  TOOL_ERROR,
  without,
} from '../mutations.js';
import { error, info, LEGACY, warning } from '../proof.js';

const LIST = 'golden-list-tools';
const CALLS = 'golden-call-tools';
const refPort = await freePort();

const block = (type, change) =>
  result('show_content', ({ content }) =>
    Object.assign(
      content.find((candidate) => candidate.type === type),
      change,
    ),
  );
const icons = (icon) => lastTool({ icons: [{ src: 'https://example.invalid/icon.png', ...icon }] });
const foldsNames = request('tools/call', ({ params, headers }) => {
  if (!/^[A-Z_]+$/.test(params.name) || headers['mcp-name'] !== params.name) return;
  params.name = params.name.toLowerCase();
  headers['mcp-name'] = markerForm(params.name);
});

/** The tool that makes a task declares a count. Each of its results has one, except where `lacksIt` takes it away. */
const counting = (lacksIt) =>
  both(
    descriptor('report', { outputSchema: { type: 'object', required: ['count'] } }),
    result('report', (served) => served.content && Object.assign(served, { structuredContent: { count: 1 } })),
    result('tasks/get', (task) => task.result && Object.assign(task.result, { structuredContent: { count: 1 } })),
    lacksIt,
  );
const uncounted = (task) => ({ ...task, ...(task.result && { result: { ...task.result, structuredContent: {} } }) });

export default {
  'tools.list-shape': [
    error(LIST, lastTool({ inputSchema: undefined })),
    error(LIST, lastTool({ inputSchema: { type: 'array' } })),
    error(LIST, lastTool({ name: 7 })),
  ],
  'tools.input-schema-valid': [
    error(LIST, lastToolTaking({ when: { type: 'text' } })),
    error(LIST, lastToolTaking({ pair: { items: [{ type: 'string' }] } })),
    error(LIST, lastToolTaking({}, { $schema: 'http://json-schema.org/draft-07/schema#', required: 'a' })),
  ],
  'tools.output-schema-valid': [
    error(LIST, lastTool({ outputSchema: { type: 'object', properties: { n: { minimum: '1' } } } })),
    error(LIST, lastTool({ outputSchema: { type: 'array' } }), LEGACY),
  ],
  'tools.annotations-shape': error(LIST, lastTool({ annotations: { readOnlyHint: 'true' } })),
  'tools.name-format': [
    warning(LIST, lastTool({ name: 'two words' })),
    warning(LIST, lastTool({ name: 'n'.repeat(129) })),
  ],
  'tools.name-unique': warning(LIST, lastTool({ name: 'echo' })),
  'tools.name-case-sensitive': warning('negative-tool-name-case', foldsNames),
  'tools.call-shape': [
    error(CALLS, result('echo', { content: undefined })),
    error(CALLS, result('echo', { isError: 'false' })),
  ],
  'tools.structured-conforms': [
    error(CALLS, result('add', { structuredContent: { sum: '5' } })),
    error(CALLS, result('list_colors', { structuredContent: null })),
    error(CALLS, result('whoami', { structuredContent: undefined })),
    error(CALLS, counting(result('tasks/get', (task) => Object.assign(task, uncounted(task))))),
    error(
      CALLS,
      counting(streams('tasks/get', (polled) => [notice('notifications/tasks', uncounted(polled.result)), polled])),
    ),
  ],
  'tools.structured-text-copy': warning(CALLS, result('add', { content: [] })),
  'tools.unknown-tool': warning('negative-unknown-tool', serves('mcp-conform-no-such-tool', TOOL_ERROR)),
  'tools.malformed-call': [
    warning(
      'negative-call-without-name',
      serves(({ method, tool }) => method === 'tools/call' && !tool, TOOL_ERROR),
    ),
    warning(
      'negative-call-malformed-arguments',
      serves(({ params }) => typeof params.arguments === 'string', TOOL_ERROR),
      LEGACY,
    ),
  ],
  'tools.execution-error': warning(
    'golden-tool-failure',
    refuses(({ params }) => params.arguments?.b === 0, -32603),
    {
      facts: { tools: { divide: { failingArguments: { a: 1, b: 0 } } } },
    },
  ),
  'tools.input-validated': [
    error(
      'negative-invalid-arguments',
      request('echo', ({ params }) => Object.assign(params, { arguments: { text: '', ...params.arguments } })),
    ),
    error(
      'negative-invalid-arguments',
      request('report', ({ params }) => delete params.arguments.outcome),
    ),
    error(
      'negative-invalid-arguments',
      request('count_up', ({ params }) => Number.isInteger(params.arguments.to) && delete params.arguments.to),
    ),
  ],
  'tools.rate-limited': error(
    'negative-too-many-calls',
    { options: { callsPerSecond: 1000 } },
    {
      options: { callsPerSecond: 2 },
      facts: { tools: { whoami: { rateLimit: 20 } } },
    },
  ),
  'tools.access-controlled': error(
    'negative-forbidden-tool',
    request(carries(TOKEN.user), promote),
    withSecondIdentity({ forbiddenTools: ['admin_reset'] }, { tools: { admin_reset: {} } }),
  ),
  'schema.no-network-ref': error(
    'negative-network-ref',
    request('whoami', () => fetch(`http://127.0.0.1:${refPort}/schema.json`).catch(() => {})),
    { facts: { tools: { whoami: { refPort } } } },
  ),
  'schema.judgeable': [
    info(LIST, lastToolTaking({}, { $schema: 'https://example.invalid/dialect' })),
    info([LIST, CALLS], descriptor('add', { outputSchema: { $ref: 'https://example.invalid/sum.json' } })),
  ],

  'content.block-shape': [
    error(CALLS, block('text', { type: 'markdown' })),
    error(CALLS, block('audio', { mimeType: undefined })),
    error(CALLS, block('resource_link', { name: undefined })),
    error(CALLS, block('resource', { resource: { uri: 'reference://readme' } })),
  ],
  'content.base64': [
    error(CALLS, block('image', { data: 'data:image/png;base64,AAAA' })),
    error(
      'golden-read-resources',
      result('resources/read', { contents: [{ uri: 'reference://readme', blob: 'not Base64!' }] }),
    ),
  ],
  'content.annotations-shape': [
    error(CALLS, block('text', { annotations: { priority: 2 } })),
    error(CALLS, block('text', { annotations: { audience: ['system'] } })),
  ],
  'content.icon-shape': error(LIST, icons({ sizes: '48x48' }), { lawful: icons({ sizes: ['48x48'] }) }),
  'content.embedded-needs-resources': warning(CALLS, without('resources')),
};
