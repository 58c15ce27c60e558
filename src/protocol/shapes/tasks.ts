import { isInteger } from '../../model/json.ts';
import {
  all,
  anyObject,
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

const required: Members = {
  taskId: string,
  status: oneOf('working', 'input_required', ...TERMINAL_STATUSES),
  createdAt: timestamp,
  lastUpdatedAt: timestamp,
  ttlMs: is('an integer or null', (value) => value === null || isInteger(value)),
};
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
