import type { JsonObject } from '../../../model/json.ts';
import { now } from '../../../model/wire.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { TERMINAL_STATUSES } from '../../../protocol/shapes/tasks.ts';
import type { View } from '../../../protocol/view.ts';
import type { Message } from '../../../replay/discovered.ts';
import { FULL_CAPABILITIES, inputResponses } from '../../../replay/input-answers.ts';
import type { RunState } from '../../../replay/run-state.ts';
import { expecting, type Outgoing, type Sender } from '../../../replay/sender.ts';

// Carries a request through input rounds and tasks, as an ordinary client would.

export const CAPABLE: JsonObject = { [MetaKey.capabilities]: FULL_CAPABILITIES };

const MAX_ROUNDS = 8;
/** How long a task is followed before it is cancelled. */
const TASK_PATIENCE_MS = 3_000;

export const asksForInput = ({ result }: View): boolean => result?.resultType === 'input_required';

export function taskIdOf({ result }: View): string | undefined {
  return result?.resultType === 'task' && typeof result.taskId === 'string' ? result.taskId : undefined;
}

/** Answers to what a result asks. Only a read-only operation gets a made-up consent. */
export function answersFor({ permits, options }: RunState, request: Message, { result }: View): JsonObject {
  const { method, params } = request;
  const facts = method === 'tools/call' ? permits.factsOf(params.name) : options.facts.prompts?.[params.name as string];
  return inputResponses(result?.inputRequests, permits.callsNoWriter(request), facts?.answers);
}

/** The request again, with answers and with the state exactly as it was issued. */
export function retryOf(run: RunState, request: Message, asked: View): Message {
  const { inputRequests, requestState } = asked.result ?? {};
  const answers = inputRequests === undefined ? undefined : answersFor(run, request, asked);
  return { ...request, params: { ...request.params, inputResponses: answers, requestState } };
}

export function taskRequest(method: string, taskId: string, params: JsonObject = {}): Outgoing {
  return { request: { method, params: { taskId, ...params } }, meta: CAPABLE, label: method };
}

/** Returns the poll that found the task finished, if one did. */
export async function followTask(sender: Sender, request: Message, taskId: string): Promise<View | undefined> {
  const poll = taskRequest('tasks/get', taskId);
  const deadline = now() + TASK_PATIENCE_MS;
  let view = await sender.send({ ...poll, expect: expecting('tasks.durable', { reply: 'result' }) });
  for (let polls = 0; view.result && now() < deadline; polls++) {
    const { status, pollIntervalMs } = view.result;
    if (TERMINAL_STATUSES.includes(status as string)) {
      await sender.send(poll);
      return view;
    }
    if (status === 'input_required') {
      const update = taskRequest('tasks/update', taskId, { inputResponses: answersFor(sender.run, request, view) });
      await sender.send(update);
    }
    const interval = typeof pollIntervalMs === 'number' ? pollIntervalMs : 0;
    await sender.run.pause(Math.min(Math.max(interval, 2 ** polls), 1_000));
    view = await sender.send(poll);
  }
  if (view.result) await sender.send(taskRequest('tasks/cancel', taskId));
  return undefined;
}

/** Answers each input round, and returns the first reply that asks for nothing. */
export async function finishRounds(
  sender: Sender,
  request: Message,
  first: View,
  outgoing: Outgoing = {},
): Promise<View> {
  let view = first;
  for (let round = 0; asksForInput(view) && round < MAX_ROUNDS; round++) {
    view = await sender.send({ meta: CAPABLE, ...outgoing, request: retryOf(sender.run, request, view) });
  }
  return view;
}
