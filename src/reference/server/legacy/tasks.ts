import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { invalidParams, RpcError } from '../../front/errors.ts';

const TTL_MS = 300_000;
const POLL_INTERVAL_MS = 5;

export const TASKS_CAPABILITY = { list: {}, cancel: {}, requests: { tools: { call: {} } } };
/** The one tool that may be called as a task. */
export const TASK_TOOL = 'report';

interface Task {
  state: JsonObject;
  outcome: Promise<JsonObject>;
  cancellation: AbortController;
}

/** The tasks of one session, as they are built into the last legacy revision. */
export class LegacyTasks {
  readonly #tasks = new Map<unknown, Task>();

  /** Starts `work`, and returns the result that hands the task to the client. */
  start(work: (signal: AbortSignal) => Promise<JsonObject>): JsonObject {
    const [taskId, now, cancellation] = [randomUUID(), new Date().toISOString(), new AbortController()];
    const state = {
      taskId,
      status: 'working',
      createdAt: now,
      lastUpdatedAt: now,
      ttl: TTL_MS,
      pollInterval: POLL_INTERVAL_MS,
    };
    const task = { state, cancellation, outcome: work(cancellation.signal) };
    task.outcome.then(
      ({ isError }) => end(task, isError ? 'failed' : 'completed'),
      () => end(task, 'failed'),
    );
    this.#tasks.set(taskId, task);
    setTimeout(() => this.#tasks.delete(taskId), TTL_MS).unref();
    return { task: state };
  }

  async serve(method: string, { taskId, cursor }: JsonObject): Promise<JsonObject> {
    if (method === 'tasks/list') {
      if (cursor !== undefined) throw invalidParams('Invalid cursor');
      return { tasks: [...this.#tasks.values()].map(({ state }) => state) };
    }
    if (!/^tasks\/(get|result|cancel)$/.test(method)) throw new RpcError(ErrorCode.methodNotFound, 'No such method');
    const task = this.#tasks.get(taskId);
    if (!task) throw invalidParams('Unknown task');
    if (method === 'tasks/result')
      return { ...(await task.outcome), _meta: { 'io.modelcontextprotocol/related-task': { taskId } } };
    if (method === 'tasks/cancel') {
      if (task.state.status !== 'working') throw invalidParams('The task has ended');
      cancel(task);
    }
    return task.state;
  }

  cancelAll(): void {
    for (const task of this.#tasks.values()) cancel(task);
  }
}

function end(task: Task, status: string): void {
  if (task.state.status === 'working') task.state = { ...task.state, status, lastUpdatedAt: new Date().toISOString() };
}

function cancel(task: Task): void {
  end(task, 'cancelled');
  task.cancellation.abort();
}
