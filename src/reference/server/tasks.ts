import { randomUUID } from 'node:crypto';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { asRpcError, invalidParams } from '../front/errors.ts';
import type { Caller } from './auth.ts';
import { requireFeatures } from './capabilities.ts';
import { type Changes, TASK_CHANGED } from './changes.ts';
import type { Question } from './questions.ts';

const TTL_MS = 300_000;
const POLL_INTERVAL_MS = 5;

export interface TaskControls {
  /** Aborted when the task is cancelled or has expired. */
  signal: AbortSignal;
  /** Holds the task in `input_required` until `tasks/update` answers `key`. */
  ask<Answer>(key: string, question: Question<Answer>): Promise<Answer>;
}

interface Task {
  taskId: string;
  owner: string;
  createdAt: string;
  lastUpdatedAt: string;
  /** The status, and the members that go with it. */
  state: JsonObject;
  cancellation: AbortController;
  awaited?: { key: string; accept(response: Json): void };
}

/** The Tasks extension. Tasks live in this process's memory and belong to the principal that made them. */
export class Tasks {
  readonly #tasks = new Map<string, Task>();
  readonly #changes: Changes;

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  /** Starts `work` and returns the result that hands the task to the client. */
  start({ principal }: Caller, work: (controls: TaskControls) => Promise<JsonObject>): JsonObject {
    const now = new Date().toISOString();
    const task: Task = {
      taskId: randomUUID(),
      owner: principal,
      createdAt: now,
      lastUpdatedAt: now,
      state: { status: 'working' },
      cancellation: new AbortController(),
    };
    const created = { resultType: 'task', ...describe(task) };
    this.#tasks.set(task.taskId, task);
    setTimeout(() => {
      this.#tasks.delete(task.taskId);
      task.cancellation.abort();
    }, TTL_MS).unref();
    work({ signal: task.cancellation.signal, ask: (key, question) => this.#ask(task, key, question) }).then(
      (result) => this.#move(task, { status: 'completed', result: { resultType: 'complete', ...result } }),
      (thrown) => {
        const error = asRpcError(thrown);
        this.#move(task, { status: 'failed', statusMessage: error.message, error: error.toJSON() });
      },
    );
    return created;
  }

  isOwner({ principal }: Caller, taskId: string): boolean {
    return this.#tasks.get(taskId)?.owner === principal;
  }

  get(params: JsonObject, caller: Caller): JsonObject {
    return describe(this.#find(params, caller));
  }

  update(params: JsonObject, caller: Caller): JsonObject {
    const { awaited } = this.#find(params, caller);
    if (!isObject(params.inputResponses)) throw invalidParams('inputResponses must be an object');
    const response = awaited && params.inputResponses[awaited.key];
    if (response !== undefined) awaited?.accept(response);
    return {};
  }

  cancel(params: JsonObject, caller: Caller): JsonObject {
    const task = this.#find(params, caller);
    this.#move(task, { status: 'cancelled' });
    task.cancellation.abort();
    return {};
  }

  #find(params: JsonObject, { principal }: Caller): Task {
    requireFeatures(params, 'tasks');
    const task = typeof params.taskId === 'string' ? this.#tasks.get(params.taskId) : undefined;
    // Someone else's task looks the same as one that does not exist.
    if (task?.owner !== principal) throw invalidParams('Unknown task');
    return task;
  }

  #ask<Answer>(task: Task, key: string, question: Question<Answer>): Promise<Answer> {
    return new Promise((resolve) => {
      const accept = (response: Json): void => {
        resolve(question.read(response));
        this.#move(task, { status: 'working' });
      };
      this.#move(task, { status: 'input_required', inputRequests: { [key]: question.request } }, { key, accept });
    });
  }

  #move(task: Task, state: JsonObject, awaited?: Task['awaited']): void {
    if (task.state.status !== 'working' && task.state.status !== 'input_required') return;
    Object.assign(task, { state, awaited, lastUpdatedAt: new Date().toISOString() });
    this.#changes.publish(TASK_CHANGED, describe(task));
  }
}

function describe({ taskId, createdAt, lastUpdatedAt, state }: Task): JsonObject {
  return { taskId, ...state, createdAt, lastUpdatedAt, ttlMs: TTL_MS, pollIntervalMs: POLL_INTERVAL_MS };
}
