import { MetaKey } from '../../../src/protocol/constants.ts';
import { carries, promote, TOKEN, withSecondIdentity } from '../credentials.js';
import {
  always,
  answers,
  EMPTY,
  failure,
  lastTool,
  lastToolTaking,
  request,
  result,
  serves,
  status,
} from '../mutations.js';
import { policy } from '../proof.js';
import { accepts } from './headers.js';

const LIST = 'golden-list-tools';
const ZONE = { type: 'string', 'x-mcp-header': 'Zone' };

const keepsFirst = (name) =>
  request(
    ({ headers }) => Array.isArray(headers[name]),
    ({ headers }) => Object.assign(headers, { [name]: headers[name][0] }),
  );
const headersFirst = answers(
  ({ headers, method, id }) =>
    id && typeof headers['mcp-method'] === 'string' && typeof method === 'string' && headers['mcp-method'] !== method,
  failure(-32020),
  400,
);

export default {
  'policy.tool-described': policy(LIST, lastTool({ description: ' ' })),
  'policy.closed-empty-schema': policy(LIST, lastToolTaking({})),
  'policy.structured-on-error': policy(
    'golden-call-tools',
    result('add', { isError: true, structuredContent: undefined }),
    { lawful: result('add', { isError: true }) },
  ),
  'policy.completion-total': policy(
    'golden-complete',
    result('completion/complete', ({ completion }) => Object.assign(completion, { total: 1 })),
  ),
  'policy.annotation-top-level': policy(
    LIST,
    lastToolTaking({ place: { type: 'object', properties: { zone: ZONE } } }),
  ),
  'policy.annotation-in-output': policy(
    LIST,
    lastTool({ outputSchema: { type: 'object', properties: { zone: ZONE } } }),
  ),
  'policy.meta-types': policy(
    'negative-meta-types',
    request(
      ({ meta }) => Array.isArray(meta[MetaKey.capabilities]),
      ({ meta }) => Object.assign(meta, { [MetaKey.capabilities]: {} }),
    ),
  ),
  'policy.tasks-list': policy('negative-tasks-list', serves('tasks/list', { ...EMPTY, tasks: [] })),
  'policy.task-ownership': policy(
    'negative-task-other-caller',
    request(carries(TOKEN.user), promote),
    withSecondIdentity(),
  ),
  'policy.validation-order': policy('negative-two-faults', headersFirst),
  'policy.duplicate-header': [
    policy('negative-duplicate-headers', keepsFirst('mcp-method')),
    policy('negative-duplicate-name-header', keepsFirst('mcp-name')),
    policy('negative-param-duplicate', keepsFirst('mcp-param-region')),
  ],
  'policy.unexpected-param': policy(
    'negative-param-unexpected',
    request(
      'echo',
      ({ params, headers }) => 'region' in Object(params.arguments) || delete headers['mcp-param-region'],
    ),
  ),
  'policy.base64-utf8': policy(
    'negative-param-invalid-utf8',
    accepts('mcp-param-region', (_, wanted) => wanted === '\ufffd'),
  ),
  'policy.unsafe-integer': policy(
    'negative-param-unsafe-integer',
    serves(({ params }) => Math.abs(params.arguments?.count) >= 2 ** 53),
  ),
  'policy.content-type': policy(
    'negative-wrong-content-type',
    request(always, ({ headers }) => Object.assign(headers, { 'content-type': 'application/json' })),
  ),
  'policy.notification-202': policy(
    'golden-notification-unanswered',
    answers('notifications/mcp-conform/unknown', [], 400),
  ),
  'policy.error-status': policy('negative-not-json', status(-32700, 200)),
};
