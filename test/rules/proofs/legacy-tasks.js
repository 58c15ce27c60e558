import {
  answers,
  both,
  capabilities,
  descriptor,
  failure,
  recodes,
  request,
  result,
  serves,
  TOOL_ERROR,
} from '../mutations.js';
import { error, LEGACY, STDIO, warning } from '../proof.js';

const TASK = 'golden-legacy-task';
const UNSUPPORTED = 'negative-legacy-task-unsupported';

const asTask = ({ params }) => params.task !== undefined;
const withoutTask = ({ params }) => delete params.task;
const noTasks = capabilities({ tasks: undefined });
const requiresTask = (refusal) =>
  both(
    descriptor('report', { execution: { taskSupport: 'required' } }),
    answers((call) => call.tool === 'report' && !asTask(call), refusal),
  );

/** The second task is still running when it is cancelled. */
function slowSecondTask(...others) {
  return () => {
    let tasks = 0;
    const delay = ({ params }) => ++tasks === 2 && Object.assign(params, { arguments: { delayMs: 60_000 } });
    return both(request(asTask, delay), ...others);
  };
}

function numbersItsTasks() {
  const real = [];
  return {
    before: ({ params }) => params.taskId && Object.assign(params, { taskId: real[params.taskId.slice(5)] }),
    edit(message) {
      if (message.result?.task) real.push(message.result.task.taskId);
      const text = real.reduce((json, id, index) => json.replaceAll(id, `task-${index}`), JSON.stringify(message));
      Object.assign(message, JSON.parse(text));
    },
  };
}

/** Reports progress on the first task just after a poll has shown that it ended. */
function lateProgress() {
  let created;
  return {
    before(call) {
      if (asTask(call)) created ??= call;
      const params = { progressToken: created?.meta.progressToken, progress: 1 };
      if (call.method === 'tasks/cancel') call.push({ jsonrpc: '2.0', method: 'notifications/progress', params });
    },
  };
}

const becomes = (method, from, to) => ({
  edit(message, call) {
    if (call.method === method && from.test(message.result?.status)) message.result = { ...message.result, status: to };
  },
});

export default {
  'legacy.task-created': error(TASK, request(asTask, withoutTask), LEGACY),
  'legacy.task-shape': [
    error(
      TASK,
      result(asTask, (served) => Object.assign(served, { task: { ...served.task, ttl: undefined } })),
      LEGACY,
    ),
    error(TASK, result('tasks/list', { tasks: null }), LEGACY),
  ],
  'legacy.task-result-waits': error(TASK, becomes('tasks/get', /completed/, 'working'), LEGACY),
  'legacy.task-related': error(TASK, result('tasks/result', { _meta: undefined }), LEGACY),
  'legacy.task-final': error(TASK, slowSecondTask(becomes('tasks/get', /cancelled/, 'completed')), {
    ...LEGACY,
    lawful: slowSecondTask(),
  }),
  'legacy.task-cancel': [
    error(TASK, slowSecondTask(becomes('tasks/cancel', /cancelled/, 'working')), LEGACY),
    error(TASK, recodes('tasks/cancel', -32603), LEGACY),
  ],
  'legacy.task-listed': error(TASK, result('tasks/list', { tasks: [] }), LEGACY),
  'legacy.task-id': warning(TASK, numbersItsTasks, LEGACY),
  'legacy.task-required': error(TASK, requiresTask({ result: TOOL_ERROR }), {
    ...LEGACY,
    lawful: requiresTask(failure(-32601)),
  }),
  'legacy.task-forbidden': warning(UNSUPPORTED, serves(asTask, TOOL_ERROR), LEGACY),
  'legacy.task-unknown': error('negative-legacy-task-unknown', recodes('tasks/result', -32603), LEGACY),
  'legacy.task-ignored': warning(UNSUPPORTED, noTasks, {
    ...LEGACY,
    lawful: both(noTasks, request(asTask, withoutTask)),
  }),
  'tasks.legacy-flow-access': warning(TASK, answers('tasks/get', failure(-32602)), LEGACY),
  'progress.stops': error(TASK, lateProgress, { ...LEGACY, ...STDIO }),
};
