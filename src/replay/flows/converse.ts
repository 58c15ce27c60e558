import { MetaKey } from '../../protocol/constants.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { TERMINAL_STATUSES } from '../../protocol/shapes/tasks.ts';
import type { View } from '../../protocol/view.ts';
import { now } from '../../transport/types.ts';
import { FULL_CAPABILITIES, inputResponses } from '../input-answers.ts';
import { type Draft, expecting, type Lane } from '../lane.ts';
import type { Message } from '../offer.ts';
import type { Stage } from '../stage.ts';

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
export function answersFor({ permits, options }: Stage, request: Message, { result }: View): JsonObject {
  const { method, params } = request;
  const facts = method === 'tools/call' ? permits.factsOf(params.name) : options.facts.prompts?.[params.name as string];
  return inputResponses(result?.inputRequests, permits.callsNoWriter(request), facts?.answers);
}

/** The request again, with answers and with the state exactly as it was issued. */
export function retryOf(stage: Stage, request: Message, asked: View): Message {
  const { inputRequests, requestState } = asked.result ?? {};
  const answers = inputRequests === undefined ? undefined : answersFor(stage, request, asked);
  return { ...request, params: { ...request.params, inputResponses: answers, requestState } };
}

export function taskDraft(method: string, taskId: string, params: JsonObject = {}): Draft {
  return { request: { method, params: { taskId, ...params } }, meta: CAPABLE, label: method };
}

/** Returns the poll that found the task finished, if one did. */
export async function followTask(lane: Lane, request: Message, taskId: string): Promise<View | undefined> {
  const poll = taskDraft('tasks/get', taskId);
  const deadline = now() + TASK_PATIENCE_MS;
  let view = await lane.send({ ...poll, expect: expecting('tasks.durable', { reply: 'result' }) });
  for (let polls = 0; view.result && now() < deadline; polls++) {
    const { status, pollIntervalMs } = view.result;
    if (TERMINAL_STATUSES.includes(status as string)) {
      await lane.send(poll);
      return view;
    }
    if (status === 'input_required') {
      const update = taskDraft('tasks/update', taskId, { inputResponses: answersFor(lane.stage, request, view) });
      await lane.send(update);
    }
    const interval = typeof pollIntervalMs === 'number' ? pollIntervalMs : 0;
    await lane.stage.pause(Math.min(Math.max(interval, 2 ** polls), 1_000));
    view = await lane.send(poll);
  }
  if (view.result) await lane.send(taskDraft('tasks/cancel', taskId));
  return undefined;
}

/** Answers each input round, and returns the first reply that asks for nothing. */
export async function finishRounds(lane: Lane, request: Message, first: View, draft: Draft = {}): Promise<View> {
  let view = first;
  for (let round = 0; asksForInput(view) && round < MAX_ROUNDS; round++) {
    view = await lane.send({ meta: CAPABLE, ...draft, request: retryOf(lane.stage, request, view) });
  }
  return view;
}
