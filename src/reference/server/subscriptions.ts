import { arrayOf, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { MetaKey } from '../../protocol/constants.ts';
import { invalidParams } from '../front/errors.ts';
import type { Context, RpcRequest } from '../front/messages.ts';
import type { Caller } from './auth.ts';
import { requireFeatures } from './capabilities.ts';
import { type Changes, LIST_CHANGES, RESOURCE_UPDATED, TASK_CHANGED } from './changes.ts';
import type { Tasks } from './tasks.ts';

/** Serves `subscriptions/listen`, which lasts until the client cancels it or the server closes it. */
export async function listen(
  { id, params }: RpcRequest,
  { caller, signal, emit }: Context<Caller>,
  changes: Changes,
  tasks: Tasks,
): Promise<JsonObject> {
  const filter = agreedFilter(params, (taskId) => tasks.isOwner(caller, taskId));
  const _meta = { [MetaKey.subscriptionId]: id };
  signal.throwIfAborted();
  void emit('notifications/subscriptions/acknowledged', { _meta, notifications: filter });
  await new Promise<void>((resolve) => {
    const close = (): void => {
      unwatch();
      resolve();
    };
    const unwatch = changes.watch({
      changed: (method, change) => wants(filter, method, change) && void emit(method, { ...change, _meta }),
      close,
    });
    signal.addEventListener('abort', close);
  });
  return { _meta };
}

function agreedFilter(params: JsonObject, ownsTask: (taskId: string) => boolean): JsonObject {
  const asked = params.notifications;
  if (!isObject(asked)) throw invalidParams('notifications must be an object');
  const filter: JsonObject = {};
  for (const member of LIST_CHANGES.values()) if (asked[member] === true) filter[member] = true;
  if (asked.resourceSubscriptions !== undefined) filter.resourceSubscriptions = strings(asked.resourceSubscriptions);
  if (asked.taskIds !== undefined) {
    requireFeatures(params, 'tasks');
    filter.taskIds = strings(asked.taskIds).filter(ownsTask);
  }
  return filter;
}

function strings(value: Json): string[] {
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw invalidParams('resourceSubscriptions and taskIds must be arrays of strings');
}

function wants(filter: JsonObject, method: string, { uri = null, taskId = null }: JsonObject): boolean {
  if (method === RESOURCE_UPDATED) return arrayOf(filter.resourceSubscriptions).includes(uri);
  if (method === TASK_CHANGED) return arrayOf(filter.taskIds).includes(taskId);
  return filter[LIST_CHANGES.get(method) ?? ''] === true;
}
