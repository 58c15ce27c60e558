import type { Json, JsonObject } from '../model/json.ts';
import { childPath, dig, entriesOf } from '../model/json.ts';
import { MetaKey } from '../protocol/constants.ts';
import type { View } from '../protocol/view.ts';
import type { Message, Served } from './discovered.ts';
import type { ToolFacts } from './facts.ts';
import { FULL_CAPABILITIES, inputResponses } from './input-answers.ts';
import type { Outgoing } from './outgoing.ts';
import { nameIn } from './requests.ts';
import type { RunState } from './run-state.ts';
import { notApplicable, someOf } from './run-state.ts';
import type { Sender } from './sender.ts';

// Carries a request through input rounds and tasks, as an ordinary client would.

export const CAPABLE: JsonObject = { [MetaKey.capabilities]: FULL_CAPABILITIES };

const MAX_ROUNDS = 8;
const MAX_OPERATIONS = 4;
export const NOTHING_ASKED = 'no tool, prompt or resource asked for input';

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

const byName = (served: Served[]): Message[] =>
  served.map(({ request }) => request).sort((a, b) => nameIn(a).localeCompare(nameIn(b)));

/** An input round that the server has begun. */
export interface Round {
  /** The well-formed retry, not yet sent. */
  retry: Outgoing & { request: Message };
  requests: [key: string, request: Json][];
  /** The first elicitation, and the path of its answer in the retry. */
  elicitation?: { key: string; request: Json; path: string };
  state?: string;
  facts: ToolFacts;
}

/**
 * Tries each variant on each request that asks for input, always in a new round, since a state may be good for one
 * use. `play` returns whether the variant applied.
 */
export async function eachRound<T>(
  sender: Sender,
  variants: T[],
  play: (round: Round, variant: T) => Promise<boolean>,
): Promise<void> {
  const { run } = sender;
  let tried = false;
  for (const [index, request] of someOf(byName(run.discovered.asking), NOTHING_ASKED).entries()) {
    const facts = request.method === 'tools/call' ? run.permits.factsOf(request.params.name) : {};
    if (index >= MAX_OPERATIONS && Object.keys(facts).length === 0) continue;
    for (const variant of variants) {
      const twin = await sender.send({ request, meta: CAPABLE, label: nameIn(request) });
      if (!asksForInput(twin)) break;
      const { inputRequests, requestState } = twin.result ?? {};
      const retry = { request: retryOf(run, request, twin), meta: CAPABLE, twin, label: `${nameIn(request)}, retried` };
      const requests = entriesOf(inputRequests);
      const [elicitation] = requests
        .filter(([, asked]) => dig(asked, 'method') === 'elicitation/create')
        .map(([key, asked]) => ({ key, request: asked, path: childPath('params.inputResponses', key) }));
      const state = typeof requestState === 'string' && requestState ? requestState : undefined;
      if (await play({ retry, requests, elicitation, state, facts }, variant)) tried = true;
    }
  }
  if (!tried) notApplicable('no input round lends itself to it');
}

export const taskingCall = ({ discovered }: RunState): Message =>
  byName(discovered.tasking)[0] ?? notApplicable('no call made a task');

/** Makes a new task to work on, and cancels it afterwards. */
export async function withTask(sender: Sender, work: (taskId: string, twin: View) => Promise<unknown>): Promise<void> {
  const request = taskingCall(sender.run);
  const first = await sender.send({ request, meta: CAPABLE, label: nameIn(request) });
  const twin = await finishRounds(sender, request, first);
  const taskId = taskIdOf(twin) ?? notApplicable('the call made no task this time');
  await work(taskId, twin);
  await sender.send(taskRequest('tasks/cancel', taskId));
}
