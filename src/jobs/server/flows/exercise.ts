import { dig, objectsOf } from '../../../model/json.ts';
import type { Expectation } from '../../../model/recording.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import { templateVariables } from '../../../protocol/uri-template.ts';
import { notificationsOf, type View } from '../../../protocol/view.ts';
import { asksForInput, CAPABLE, finishRounds, taskIdOf } from '../../../replay/converse.ts';
import { isLight, isQuick, type Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { inPool } from '../../../replay/pool.ts';
import {
  nameIn,
  promptRequests,
  resourceRequests,
  sampled,
  templatesOf,
  toolRequests,
} from '../../../replay/requests.ts';
import { type RunState, someOf } from '../../../replay/run-state.ts';
import { FAILURES_TO_BLAME, type Sender } from '../../../replay/sender.ts';
import { followTask } from './follow-task.ts';

export const ANSWERED = expecting(
  'rpc.request-answered',
  { reply: 'any' },
  { status: [401, 403], because: 'the caller may not be entitled to it' },
  { reply: 'stream', because: 'how a stream ends has rules of its own' },
);

/** What a request without capabilities may get, once one with them has shown that it makes a task or asks for input. */
const NEEDS_TASKS = expecting('tasks.required-error', { reply: 'result' }, { error: [ErrorCode.missingCapability] });
const NEEDS_INPUT = expecting(
  'capability.missing-error',
  { reply: 'result' },
  { error: [ErrorCode.missingCapability, ErrorCode.invalidParams] },
);

const mayBeChance = ({ code }: View): boolean => code !== undefined && code !== ErrorCode.missingCapability;

/** Repeats the request without capabilities: once, or up to `FAILURES_TO_BLAME` times while it gets the same error. */
async function sendAgain(sender: Sender, request: Message, bare: View, expect?: Expectation): Promise<void> {
  const label = expect ? nameIn(request) : `${nameIn(request)} once more`;
  for (let sent = 2; ; sent++) {
    const again = await sender.send({ request, label, expect });
    if (!mayBeChance(bare) || again.code !== bare.code || sent === FAILURES_TO_BLAME) return;
  }
}

/** Sends a request with every capability and a log level, then again without, to see that the server forgot both. */
async function withCapabilities(sender: Sender, request: Message, bare: View): Promise<void> {
  const { discovered, permits } = sender.run;
  const label = nameIn(request);
  const meta = { ...CAPABLE, [MetaKey.logLevel]: 'debug' };
  const first = await sender.send({ request, meta, label: `${label} with every capability`, expect: ANSWERED });
  if (asksForInput(first)) discovered.asking.push({ request, view: first });
  const last = await finishRounds(sender, request, first, { label: `${label} with answers`, expect: ANSWERED });
  const taskId = taskIdOf(last);
  if (taskId !== undefined) discovered.tasking.push({ request, view: last });
  const finished = taskId === undefined ? undefined : await followTask(sender, request, taskId);

  const logged = notificationsOf(first, 'notifications/message').length > 0;
  const needsMore = last !== first || taskId !== undefined;
  // An error is blamed on a missing capability only if it repeats, and goes away when capabilities are declared.
  const failsAnyway = bare.code !== undefined && bare.code === (last.code ?? dig(finished?.result, 'error', 'code'));
  const mayLackCapability = needsMore && !failsAnyway;
  const isReadOnly = permits.callsNoWriter(request);
  // A tool that may write is called again only after a failure, so that repeating it causes no extra write.
  const isRepeated = isReadOnly ? logged || needsMore : mayLackCapability && bare.code !== undefined;
  const expect = last === first ? NEEDS_TASKS : NEEDS_INPUT;
  if (isRepeated) await sendAgain(sender, request, bare, mayLackCapability ? expect : undefined);
  if (isReadOnly && logged)
    await sender.send({ request, meta: { [MetaKey.logLevel]: 'emergency' }, label: `${label} with few logs` });
}

async function exercise(sender: Sender, request: Message, position: number): Promise<View> {
  const { discovered, notes } = sender.run;
  const label = nameIn(request);
  // Progress tokens alternate between strings and numbers, and none is used twice.
  const serial = sender.run.nextRequestId();
  const meta = { progressToken: position % 2 === 0 ? `progress-${serial}` : serial };
  const view = await sender.send({ request, meta, label, expect: ANSWERED });
  if (view.status === 401 || view.status === 403)
    notes.add(`${label} was not tested: the server answered HTTP ${view.status}`);
  if (view.result) discovered.served.push({ request, view });
  return view;
}

const isWorthRepeating = (view: View): boolean =>
  view.modern && view.reply !== undefined && view.method !== 'completion/complete' && isQuick(view) && isLight(view);

async function exerciseAll(sender: Sender, requests: Message[]): Promise<void> {
  const { http, options } = sender.run;
  if (http) {
    return inPool([...requests.entries()], options.concurrency, async ([position, request]) => {
      const own = sender.fork();
      try {
        const bare = await exercise(own, request, position);
        if (isWorthRepeating(bare)) await withCapabilities(own, request, bare);
      } finally {
        await own.close();
      }
    });
  }
  // On stdio a log message names no request. So all requests without a log level go first: any log then is unasked for.
  const sent: [Message, View][] = [];
  for (const [position, request] of requests.entries()) sent.push([request, await exercise(sender, request, position)]);
  for (const [request, bare] of sent) if (isWorthRepeating(bare)) await withCapabilities(sender, request, bare);
}

function completionRequests(run: RunState): Message[] {
  const ofPrompts = run.discovered
    .items('prompts/list')
    .flatMap(({ name, arguments: declared }) =>
      objectsOf(declared).map((argument) => [{ type: 'ref/prompt', name }, argument.name] as const),
    );
  const ofTemplates = templatesOf(run).flatMap((uri) =>
    templateVariables(uri).map((name) => [{ type: 'ref/resource', uri }, name] as const),
  );
  const targets = sampled(run, [...ofPrompts, ...ofTemplates], 'arguments to complete');
  return targets.map(([ref, name]) => ({
    method: 'completion/complete',
    params: { ref, argument: { name, value: '' } },
  }));
}

async function complete(sender: Sender, requests: Message[]): Promise<void> {
  if (sender.run.discovered.advertises('completions')) return exerciseAll(sender, requests);
  // Completions are not advertised. If the server answers the first request anyway, the others are tried too.
  const { result } = await exercise(sender, requests[0] as Message, 0);
  if (result) await exerciseAll(sender, requests.slice(1));
}

function exercising(
  name: string,
  requestsOf: (run: RunState) => Message[],
  otherwise: string,
  play = exerciseAll,
): Flow {
  return {
    name,
    era: 'both',
    phase: 'exercise',
    play: async (sender) => play(sender, someOf(requestsOf(sender.run), otherwise)),
  };
}

export const exerciseFlows: Flow[] = [
  exercising(
    'golden-call-tools',
    toolRequests,
    'no tool may be called: none is marked readOnlyHint without destructiveHint, or named under "tools" in the config, or --calls is none',
  ),
  exercising('golden-get-prompts', promptRequests, 'the server lists no prompts'),
  exercising('golden-read-resources', resourceRequests, 'the server lists no resources'),
  exercising('golden-complete', completionRequests, 'no prompt or resource template has an argument', complete),
];
