import type { Expectation } from '../../../model/recording.ts';
import { now } from '../../../model/wire.ts';
import { TERMINAL_STATUSES } from '../../../protocol/shapes/tasks.ts';
import type { View } from '../../../protocol/view.ts';
import { answersFor, taskRequest } from '../../../replay/converse.ts';
import type { Message } from '../../../replay/discovered.ts';
import { expecting } from '../../../replay/outgoing.ts';
import type { Sender } from '../../../replay/sender.ts';

/** How long a task is followed before it is cancelled. */
export const TASK_PATIENCE_MS = 3_000;

/** Polls a task and answers what it asks, as a client would. Returns the poll that found it finished, if one did. */
export async function followTask(
  sender: Sender,
  request: Message,
  taskId: string,
  onceFinished?: Expectation,
): Promise<View | undefined> {
  const poll = taskRequest('tasks/get', taskId);
  const deadline = now() + TASK_PATIENCE_MS;
  let view = await sender.send({ ...poll, expect: expecting('tasks.durable', { reply: 'result' }) });
  for (let polls = 0; view.result && now() < deadline; polls++) {
    const { status, pollIntervalMs } = view.result;
    if (TERMINAL_STATUSES.includes(status as string)) {
      await sender.send({ ...poll, expect: onceFinished });
      return view;
    }
    if (status === 'input_required') {
      const update = taskRequest('tasks/update', taskId, { inputResponses: answersFor(sender.run, request, view) });
      await sender.send(update);
    }
    const interval = typeof pollIntervalMs === 'number' ? pollIntervalMs : 0;
    await sender.run.pause(Math.min(Math.max(interval, 2 ** Math.min(polls, 10)), TASK_PATIENCE_MS));
    view = await sender.send(poll);
  }
  if (view.result) await sender.send(taskRequest('tasks/cancel', taskId));
  return undefined;
}
