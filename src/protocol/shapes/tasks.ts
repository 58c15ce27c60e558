import { isInteger } from '../../model/json.ts';
import {
  all,
  anyObject,
  array,
  depending,
  ifObject,
  integer,
  is,
  type Members,
  object,
  oneOf,
  type Shape,
  string,
  text,
  under,
} from '../shape.ts';
import { inputRequests } from './input.ts';
import { callToolResult, result } from './results.ts';

export const TERMINAL_STATUSES = ['completed', 'failed', 'cancelled'];

const ISO_8601 = /^\d{4}-?\d\d-?\d\d([Tt ]\d\d(:?\d\d(:?\d\d)?)?([.,]\d+)?([Zz]|[+-]\d\d(:?\d\d)?)?)?$/;
const timestamp = all(
  string,
  text('an ISO 8601 timestamp', (value) => ISO_8601.test(value)),
);

const identity: Members = {
  taskId: string,
  status: oneOf('working', 'input_required', ...TERMINAL_STATUSES),
  createdAt: timestamp,
  lastUpdatedAt: timestamp,
};
const lifetime = is('an integer or null', (value) => value === null || isInteger(value));
const required: Members = { ...identity, ttlMs: lifetime };
const optionals: Members = { pollIntervalMs: integer, statusMessage: string };

const byStatus = new Map<unknown, Shape>([
  ['input_required', under('tasks.get-input-required', object({ inputRequests }))],
  ['completed', under('tasks.get-completed', object({ result: all(anyObject, ifObject(callToolResult)) }))],
  ['failed', under('tasks.get-failed', object({ error: object({ code: integer, message: string }) }))],
]);
const details = ifObject(depending(({ status }) => byStatus.get(status)));

export const createTaskResult = result('tasks.create-shape', required, optionals);
export const getTaskResult = all(
  result('tasks.get-shape', { ...required, resultType: oneOf('complete') }, optionals),
  details,
);
export const taskNotification = under('tasks.notification-shape', all(object(required, optionals), details));

// The tasks that are built into the last legacy revision.

export const builtInTask = under(
  'legacy.task-shape',
  object({ ...identity, ttl: lifetime }, { pollInterval: integer, statusMessage: string }),
);
export const builtInTaskHandle = result('legacy.task-shape', { task: builtInTask });
export const builtInTaskResults = new Map<unknown, Shape>([
  ['tasks/get', builtInTask],
  ['tasks/cancel', builtInTask],
  ['tasks/list', result('legacy.task-shape', { tasks: array(builtInTask) }, { nextCursor: string })],
  ['tasks/result', callToolResult],
]);
