import { isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { invalidParams } from '../../front/errors.ts';
import { Denial } from '../errors.ts';
import { requireTasks } from '../meta.ts';
import type { Call, Route } from '../parts.ts';
import { visibleRoute, withPublicUris } from '../route.ts';
import { forward } from './forward.ts';

const PURPOSE = 'task';

export interface Task {
  publicId: string;
  /** The backend's own id. */
  taskId: string;
  route: Route;
}

/** The public id carries the route, so the gateway keeps no table of tasks. */
export function sealTask({ parts, caller, decision }: Call, route: Route, created: JsonObject): JsonObject {
  decision.taskId = String(created.taskId);
  return { ...created, taskId: parts.seal({ tool: route.publicName, taskId: created.taskId }, caller, PURPOSE) };
}

/** Undefined unless the task is the caller's own, and the caller may still use its tool. */
export function openTask(call: Call, publicId: Json | undefined): Task | undefined {
  if (typeof publicId !== 'string') return undefined;
  const content = call.parts.unseal(publicId, call.caller, PURPOSE);
  const route = content && visibleRoute(call, 'tools', String(content.tool));
  return route && { publicId, taskId: String(content.taskId), route };
}

/** A backend's account of a task, in public names. */
export function publicTask(call: Call, { publicId, route }: Task, state: JsonObject): JsonObject {
  const result = isObject(state.result) ? withPublicUris(call, route.backend, state.result) : undefined;
  return { ...state, result, taskId: state.taskId === undefined ? undefined : publicId };
}

/** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. The front has matched `taskId` with `Mcp-Name`. */
export async function serveTask(call: Call): Promise<JsonObject> {
  const { method, params } = call;
  requireTasks(call);
  const task = openTask(call, params.taskId);
  if (!task) throw new Denial('Unknown task', "the task is not the caller's, or its tool is no longer granted");
  const { route, taskId } = task;
  Object.assign(call.decision, { route, taskId });
  const inputResponses = method === 'tasks/update' ? params.inputResponses : undefined;
  if (method === 'tasks/update' && !isObject(inputResponses)) throw invalidParams('inputResponses must be an object');
  const tool = method === 'tasks/get' ? await call.descriptors.approved(call, route) : undefined;
  return publicTask(call, task, await forward(call, route.backend, { taskId, inputResponses }, tool));
}
