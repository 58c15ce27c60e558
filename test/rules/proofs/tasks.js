import { MetaKey, TASKS_EXTENSION } from '../../../src/protocol/constants.ts';
import { carries, promote, TOKEN, withSecondIdentity } from '../credentials.js';
import {
  always,
  answers,
  both,
  capabilities,
  EMPTY,
  errors,
  failure,
  notification,
  onSubscription,
  recodes,
  refuses,
  request,
  result,
  serves,
} from '../mutations.js';
import { error, LEGACY, warning } from '../proof.js';
import { accepts } from './headers.js';

const CALLS = 'golden-call-tools';
const UNKNOWN = 'negative-unknown-task';
const OLD_DESIGN = 'golden-task-old-design';
const LISTENED = 'golden-task-listened-to';

const reporting = (facts) => ({ facts: { tools: { report: facts } } });
const FAILS = reporting({ arguments: { outcome: 'failure' } });
/** A task that stays open until it is answered or cancelled. */
const WAITS = { facts: { tools: { batch_job: { call: true } } } };

const created = (change) => result('tools/call', (served) => served.taskId && Object.assign(served, change));
const polled = (status, change) => result('tasks/get', (task) => task.status === status && Object.assign(task, change));
const isUnknown =
  (...methods) =>
  ({ method, params }) =>
    methods.includes(method) && /no-such-task/.test(params.taskId);
const assumesExtension = (which, test = always) =>
  request(which, ({ meta }) => {
    const declared = meta[MetaKey.capabilities];
    if (declared && test(declared)) declared.extensions = { [TASKS_EXTENSION]: {} };
  });

/** Changes each poll of a task from the one before it. */
function fromPollToPoll(change) {
  return () => {
    const polls = new Map();
    return result('tasks/get', (task) => {
      const earlier = polls.get(task.taskId);
      polls.set(task.taskId, structuredClone(task));
      if (earlier) change(task, earlier);
    });
  };
}

function numbersItsTasks() {
  const real = [];
  return both(
    result(always, (served) => {
      if (!served.taskId) return;
      if (!real.includes(served.taskId)) real.push(served.taskId);
      served.taskId = `task-${real.indexOf(served.taskId)}`;
    }),
    request(
      ({ params }) => /^task-\d+$/.test(params.taskId),
      ({ params, headers }) => {
        const taskId = real[params.taskId.slice('task-'.length)];
        if (headers['mcp-name'] === params.taskId) headers['mcp-name'] = taskId;
        params.taskId = taskId;
      },
    ),
  );
}

const TIME = '2026-01-01T00:00:00Z';
const OLD_TASK = { taskId: 'old', status: 'working', createdAt: TIME, lastUpdatedAt: TIME, ttl: null };

const STORE_DOWN = { method: 'tasks/get', params: { taskId: 'store-down' } };
const storeDown = (code) => answers(({ params }) => params.taskId === 'store-down', failure(code));

export default {
  'tasks.advertised': [
    error('golden-discover', capabilities({ tasks: {} })),
    error(CALLS, capabilities({ extensions: undefined })),
  ],
  'tasks.only-if-declared': error(CALLS, assumesExtension('report')),
  'tasks.required-error': [
    error(
      CALLS,
      refuses(({ tool, meta }) => tool === 'report' && !meta[MetaKey.capabilities]?.extensions, -32602),
    ),
    error(CALLS, errors(-32021, { data: { requiredCapabilities: { tasks: {} } } }), WAITS),
  ],
  'tasks.result-type': [
    error(CALLS, created({ resultType: 'complete' })),
    error(CALLS, result('tasks/get', { resultType: 'task' })),
  ],
  'tasks.create-shape': [error(CALLS, created({ ttlMs: undefined })), error(CALLS, created({ createdAt: 1767225600 }))],
  'tasks.durable': error(CALLS, refuses('tasks/get', -32602)),
  'tasks.mrtr-first': warning(CALLS, created({ requestState: 'round 2' })),
  'tasks.get-shape': [
    error(CALLS, polled('completed', { lastUpdatedAt: undefined })),
    error(CALLS, polled('completed', { taskId: 'another' })),
  ],
  'tasks.get-input-required': error(
    'golden-task-stale-answer',
    polled('input_required', { inputRequests: undefined }),
    WAITS,
  ),
  'tasks.get-completed': error(CALLS, polled('completed', { result: undefined })),
  'tasks.get-failed': error(CALLS, polled('failed', { error: 'It broke.' }), FAILS),
  'tasks.failed-message': warning(CALLS, polled('failed', { statusMessage: undefined }), FAILS),
  'tasks.tool-error-completed': error(
    'golden-tool-failure',
    polled('completed', { status: 'failed', statusMessage: 'No.', result: undefined, ...failure(-32603) }),
    reporting({ failingArguments: { outcome: 'tool_error' } }),
  ),
  'tasks.terminal-final': warning(
    CALLS,
    fromPollToPoll((task, { status }) => status === 'completed' && Object.assign(task, { status: 'cancelled' })),
  ),
  'tasks.input-keys-unique': error(
    CALLS,
    fromPollToPoll(
      (task, { inputRequests }) =>
        inputRequests &&
        Object.assign(task, { status: 'input_required', inputRequests: { confirmed: { method: 'roots/list' } } }),
    ),
    WAITS,
  ),
  'tasks.update-ack': error('golden-task-stale-answer', result('tasks/update', { status: 'working' })),
  'tasks.update-stale-keys': warning(
    'golden-task-stale-answer',
    refuses(({ params }) => params.taskId && params.inputResponses?.['mcp-conform-unasked'], -32602),
    WAITS,
  ),
  'tasks.cancel-ack': error('golden-task-cancelled', result('tasks/cancel', { status: 'cancelled' })),
  'tasks.get-unknown': error(UNKNOWN, recodes(isUnknown('tasks/get'), -32603)),
  'tasks.write-unknown': warning(UNKNOWN, serves(isUnknown('tasks/cancel'), { resultType: 'complete' })),
  'tasks.methods-need-declaration': error('negative-task-undeclared', assumesExtension('tasks/cancel')),
  'tasks.internal-error': error('golden-internal-error', storeDown(500), {
    lawful: storeDown(-32603),
    facts: { internalErrors: [STORE_DOWN] },
  }),
  'tasks.listen-needs-declaration': error('negative-task-listen-undeclared', assumesExtension('subscriptions/listen')),
  'tasks.notification-shape': error(LISTENED, notification('notifications/tasks', { createdAt: undefined }), WAITS),
  'tasks.no-progress-or-log': error(
    LISTENED,
    onSubscription('notifications/progress', { progressToken: 1, progress: 1 }),
  ),
  'tasks.name-mismatch': [
    error(
      'negative-task-name-mismatch',
      accepts('mcp-name', (sent, _, { method }) => sent && method === 'tasks/update'),
    ),
    warning(
      'negative-task-name-mismatch',
      accepts('mcp-name', (sent, _, { params }) => !sent && params.taskId),
    ),
  ],
  'tasks.id-unguessable': error([CALLS, 'golden-task-cancelled'], numbersItsTasks),
  'tasks.access-checked': error(
    'negative-task-other-caller',
    request(carries(TOKEN.user), promote),
    withSecondIdentity({ ownsNoTasks: true }),
  ),
  'tasks.result-method-removed': error('negative-tasks-result', serves('tasks/result', EMPTY)),
  'tasks.legacy-param-ignored': error(
    OLD_DESIGN,
    refuses(({ params }) => params.task, -32602),
  ),
  'tasks.legacy-capability-inert': error(
    OLD_DESIGN,
    assumesExtension('report', ({ tasks }) => tasks),
  ),
  'tasks.not-in-legacy': error(
    'golden-legacy-capabilities',
    result('report', { resultType: 'task', ...OLD_TASK }),
    LEGACY,
  ),
};
