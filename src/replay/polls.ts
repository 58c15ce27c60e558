import { isObject } from '../model/json.ts';
import { ErrorCode } from '../protocol/constants.ts';
import { isBreakdown } from '../protocol/refusal.ts';
import type { View } from '../protocol/view.ts';
import { isExpected } from './controls.ts';

/** A server may refuse a poll that comes sooner than the task's interval. This tells such a refusal from others. */
export class Polls {
  /** By task id: when the next poll is due, and how long the server wants between two. */
  readonly #tasks = new Map<unknown, { due: number; intervalMs: number; isNew: boolean }>();

  learn({ method, result, exchange }: View): void {
    // The legacy era wraps a new task, and spells the interval without its unit.
    const task = isObject(result?.task) ? result.task : result;
    const intervalMs = task?.pollIntervalMs ?? task?.pollInterval;
    if (typeof intervalMs === 'number')
      this.#tasks.set(task?.taskId, { due: exchange.endedAt + intervalMs, intervalMs, isNew: method !== 'tasks/get' });
  }

  /** How long to wait before a refused poll is sent again. It is 0 if the poll did not come early. */
  timeToWait(view: View): number {
    const task = view.method === 'tasks/get' ? this.#tasks.get(view.params.taskId) : undefined;
    if (!task || view.result || isBreakdown(view) || isExpected(view) || view.exchange.sentAt >= task.due) return 0;
    // This code says that the task is unknown, and a task must be known as soon as it is made.
    if (task.isNew && view.code === ErrorCode.invalidParams) return 0;
    // The refused poll may have started the interval anew. Timers may fire a little early.
    return task.intervalMs + 5;
  }
}
