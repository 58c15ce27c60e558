import type { Operation } from '../../../arguments/operation.ts';
import { requestOf } from '../../../arguments/operation.ts';
import { isSuccess } from '../../../arguments/results.ts';
import { dig, objectsOf } from '../../../model/json.ts';
import type { Expectation } from '../../../model/recording.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import { templateVariables } from '../../../protocol/uri-template.ts';
import { completeResult, notificationsOf, type View } from '../../../protocol/view.ts';
import { asksForInput, CAPABLE, finishRounds, taskIdOf } from '../../../replay/converse.ts';
import type { Message, Served } from '../../../replay/discovered.ts';
import { isLight } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { inPool } from '../../../replay/pool.ts';
import {
  callableTools,
  givenArguments,
  listedReads,
  nameIn,
  promptsOf,
  readableTemplates,
  sampled,
  templatesOf,
} from '../../../replay/requests.ts';
import { notApplicable, type RunState, someOf } from '../../../replay/run-state.ts';
import { FAILURES_TO_BLAME, type Sender } from '../../../replay/sender.ts';
import { TOOLS_CASE } from '../rules/coverage.ts';
import { isCheap, noteObstacles } from './find-arguments.ts';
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

/** Sends a request without capabilities. */
async function sendBare(sender: Sender, request: Message, label: string, position: number): Promise<View> {
  // Progress tokens alternate between strings and numbers, and none is used twice.
  const serial = sender.run.nextRequestId();
  const meta = { progressToken: position % 2 === 0 ? `progress-${serial}` : serial };
  const view = await sender.send({ request, meta, label, expect: ANSWERED });
  if (view.status === 401 || view.status === 403)
    sender.run.notes.add(`${label} was not tested: the server answered HTTP ${view.status}`);
  return view;
}

/** Works through the items: over HTTP several at once, each on a connection of its own. The results keep their order. */
async function forEach<T, R>(
  sender: Sender,
  items: T[],
  work: (own: Sender, item: T, position: number) => Promise<R>,
): Promise<R[]> {
  const { http, options } = sender.run;
  const results: R[] = [];
  await inPool([...items.entries()], http ? options.concurrency : 1, async ([position, item]) => {
    const own = http && items.length > 1 ? sender.fork() : sender;
    try {
      results[position] = await work(own, item, position);
    } finally {
      if (own !== sender) await own.close();
    }
  });
  return results;
}

/**
 * Hands the requests to the later cases, and repeats them with capabilities. On stdio a log message names no request,
 * so all requests without a log level have gone first: any log then was unasked for.
 */
async function followUp(sender: Sender, answered: Served[]): Promise<void> {
  const { discovered, permits } = sender.run;
  // What only `--calls all` permits is not repeated for the protocol's sake, since a second write may be refused.
  const isOnce = ({ request: { method, params } }: Served): boolean =>
    method === 'tools/call' && permits.needsFlag(params.name as string);
  const wantsMore = ({ view }: Served): boolean =>
    view.code === ErrorCode.missingCapability || (view.result !== undefined && !completeResult(view));
  discovered.served.push(...answered.filter((one) => one.view.result && !isOnce(one)));
  const repeated = answered.filter(
    (one) =>
      one.view.modern &&
      one.view.reply !== undefined &&
      one.view.method !== 'completion/complete' &&
      isLight(one.view) &&
      (!isOnce(one) || wantsMore(one)),
  );
  await forEach(sender, repeated, (own, { request, view }) => withCapabilities(own, request, view));
}

/** Sends requests that need no arguments, and adds what they return to the pool. */
async function sendAll(sender: Sender, requests: Message[]): Promise<Served[]> {
  const answered = await forEach(sender, requests, async (own, request, position) => ({
    request,
    view: await sendBare(own, request, nameIn(request), position),
  }));
  for (const { view } of answered) sender.run.arguments.learnFrom(view);
  return answered;
}

/** Seeks a real result from each operation. Returns its first success, or else the refusal that other cases can best use. */
async function seek(sender: Sender, operations: Operation[]): Promise<Served[]> {
  const { run } = sender;
  const best = new Map<Operation, Served>();
  const worth = ({ view }: Served): number => Number(isSuccess(view)) + Number(view.result !== undefined);
  let calls = 0;
  await run.seeker.seek(operations, {
    given: (operation) => givenArguments(run, operation),
    isCheap,
    async send(attempts) {
      const answered = await forEach(sender, attempts, async (own, { operation, values }) => {
        const request = requestOf(operation, values);
        return { operation, request, view: await sendBare(own, request, operation.name, calls++) };
      });
      for (const { operation, ...served } of answered) {
        const known = best.get(operation);
        if (isSuccess(served.view)) run.discovered.succeeded.push(served);
        if (!known || worth(served) > worth(known)) best.set(operation, served);
      }
      return answered.map(({ view }) => view);
    },
  });
  return [...best.values()];
}

/** Under `--calls all`, what changes or destroys waits until no other case needs the records. */
function isLate({ permits }: RunState, { name, effect }: Operation): boolean {
  const isForOtherCases = Object.keys(permits.factsOf(name)).some((fact) => fact !== 'call' && fact !== 'arguments');
  return permits.calls === 'all' && (effect === 'change' || effect === 'destroy') && !isForOtherCases;
}

async function callTools(sender: Sender): Promise<void> {
  const { run } = sender;
  const callable = callableTools(run);
  for (const page of run.discovered.listings.get('resources/list')?.pages ?? []) run.arguments.learnFrom(page);
  noteObstacles(sender, callable);
  someOf(
    callable,
    'no tool may be called: none is marked readOnlyHint without destructiveHint or has call: true in the config, or --calls is none',
  );
  await followUp(
    sender,
    await seek(
      sender,
      callable.filter((tool) => !isLate(run, tool)),
    ),
  );
}

/** Goes on with operations that were tried before. A new success takes the place of the refusal that was served. */
async function seekAgain(sender: Sender, operations: Operation[], otherwise: string): Promise<void> {
  const { served } = sender.run.discovered;
  const isSame = (one: Served, other: Served): boolean =>
    one.request.method === other.request.method && nameIn(one.request) === nameIn(other.request);
  const answered = someOf(await seek(sender, operations), otherwise);
  const news = answered.filter((one) => {
    const earlier = served.findIndex((other) => isSame(one, other));
    if (earlier < 0) return true;
    return isSuccess(one.view) && !isSuccess((served[earlier] as Served).view) && served.splice(earlier, 1).length > 0;
  });
  await followUp(sender, news);
}

async function readResources(sender: Sender): Promise<void> {
  const [listed, templates] = [listedReads(sender.run), readableTemplates(sender.run)];
  someOf([...listed, ...templates], 'the server lists no resources');
  await followUp(sender, [...(await sendAll(sender, listed)), ...(await seek(sender, templates))]);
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

async function complete(sender: Sender): Promise<void> {
  const requests = someOf(completionRequests(sender.run), 'no prompt or resource template has an argument');
  // Where completions are not advertised, the others are tried only if the server answers the first anyway.
  const count = sender.run.discovered.advertises('completions') ? requests.length : 1;
  const first = await sendAll(sender, requests.slice(0, count));
  await followUp(sender, first[0]?.view.result ? [...first, ...(await sendAll(sender, requests.slice(count)))] : first);
}

const exercising = (name: string, play: Flow['play']): Flow => ({ name, era: 'both', phase: 'exercise', play });

/** They run in this order, since each may give values to those after it. */
export const exerciseFlows: Flow[] = [
  exercising('golden-complete', complete),
  exercising(TOOLS_CASE, callTools),
  exercising('golden-read-resources', readResources),
  exercising('golden-get-prompts', async (sender) =>
    followUp(sender, await seek(sender, someOf(promptsOf(sender.run), 'the server lists no prompts'))),
  ),
  exercising('golden-call-tools-again', (sender) => {
    const tried = callableTools(sender.run).filter((tool) => sender.run.seeker.wasTried(tool));
    return seekAgain(sender, tried, 'no resource or prompt gave a value for a tool that had refused');
  }),
  {
    name: 'golden-call-write-tools',
    era: 'both',
    phase: 'finish',
    play(sender) {
      const { run } = sender;
      if (run.permits.calls !== 'all') notApplicable('it needs --calls all');
      // Skipping the first case of calls skips these too.
      if (run.caseRecord(TOOLS_CASE).stopped) notApplicable(`${TOOLS_CASE} did not run to its end`);
      return seekAgain(sender, callableTools(run), 'no tool seems to change or destroy anything');
    },
  },
];
