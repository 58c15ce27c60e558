import { ErrorCode, MetaKey } from '../../protocol/constants.ts';
import { dig, objectsOf } from '../../protocol/json.ts';
import { notificationsOf, type View } from '../../protocol/view.ts';
import { templateVariables } from '../../schema/uri-template.ts';
import type { Flow } from '../flow.ts';
import { nameIn } from '../items.ts';
import { expecting, FAILURES_TO_BLAME, type Lane } from '../lane.ts';
import { isLight, isQuick, type Message } from '../offer.ts';
import { inPool } from '../pool.ts';
import { promptRequests, resourceRequests, sampled, templatesOf, toolRequests } from '../requests.ts';
import { type Stage, someOf } from '../stage.ts';
import { asksForInput, CAPABLE, finishRounds, followTask, taskIdOf } from './converse.ts';

export const ANSWERED = expecting(
  'rpc.request-answered',
  { reply: 'any' },
  { status: [401, 403], because: 'the caller may not be entitled to it' },
  { reply: 'stream', because: 'how a stream ends has rules of its own' },
);

/** What a request without capabilities may get, now that one with them has shown what the server wants. */
function checkRefusal(bare: View, rule: string): void {
  const allowed = rule === 'tasks.required-error' ? [] : [ErrorCode.invalidParams];
  bare.exchange.expect = expecting(rule, { reply: 'result' }, { error: [ErrorCode.missingCapability, ...allowed] });
}

const mayBeChance = ({ code }: View): boolean => code !== undefined && code !== ErrorCode.missingCapability;

/** Sends the bare request again, and goes on while it repeats an error that may be chance. */
async function sendAgain(lane: Lane, request: Message, bare: View): Promise<View> {
  for (let sent = 2; ; sent++) {
    const again = await lane.send({ request, label: `${nameIn(request)} once more` });
    if (!mayBeChance(bare) || again.code !== bare.code || sent === FAILURES_TO_BLAME) return again;
  }
}

/** Sends a request with every capability and a log level, then again without: neither may carry over. */
async function withCapabilities(lane: Lane, request: Message, bare: View): Promise<void> {
  const { offer, permits } = lane.stage;
  const label = nameIn(request);
  const meta = { ...CAPABLE, [MetaKey.logLevel]: 'debug' };
  const first = await lane.send({ request, meta, label: `${label} with every capability`, expect: ANSWERED });
  if (asksForInput(first)) offer.asking.push({ request, view: first });
  const last = await finishRounds(lane, request, first, { label: `${label} with answers`, expect: ANSWERED });
  const taskId = taskIdOf(last);
  if (taskId !== undefined) offer.tasking.push({ request, view: last });
  const finished = taskId === undefined ? undefined : await followTask(lane, request, taskId);

  const logged = notificationsOf(first, 'notifications/message').length > 0;
  const needsMore = last !== first || taskId !== undefined;
  // An error that capabilities do not cure, or that does not repeat, is not for want of one.
  const failsAnyway = bare.code !== undefined && bare.code === (last.code ?? dig(finished?.result, 'error', 'code'));
  const mayLackCapability = needsMore && !failsAnyway;
  const isReadOnly = permits.callsNoWriter(request);
  // A tool that may write is repeated only while it fails, so it succeeds no more often than otherwise.
  const isRepeated = isReadOnly ? logged || needsMore : mayLackCapability && mayBeChance(bare);
  const again = isRepeated ? await sendAgain(lane, request, bare) : bare;
  if (isReadOnly && logged)
    await lane.send({ request, meta: { [MetaKey.logLevel]: 'emergency' }, label: `${label} with few logs` });

  if (mayLackCapability && bare.code === again.code)
    checkRefusal(bare, last === first ? 'tasks.required-error' : 'capability.missing-error');
}

async function exercise(lane: Lane, request: Message, position: number): Promise<View> {
  const { offer, notes } = lane.stage;
  const label = nameIn(request);
  // Tokens of both JSON types, each used once.
  const serial = lane.stage.nextRequestId();
  const meta = { progressToken: position % 2 === 0 ? `progress-${serial}` : serial };
  const view = await lane.send({ request, meta, label, expect: ANSWERED });
  if (view.status === 401 || view.status === 403)
    notes.add(`${label} was not tested: the server answered HTTP ${view.status}`);
  if (view.result) offer.served.push({ request, view });
  return view;
}

const isWorthRepeating = (view: View): boolean =>
  view.modern && view.reply !== undefined && view.method !== 'completion/complete' && isQuick(view) && isLight(view);

async function exerciseAll(lane: Lane, requests: Message[]): Promise<void> {
  const { http, options } = lane.stage;
  if (http) {
    return inPool([...requests.entries()], options.concurrency, async ([position, request]) => {
      const own = lane.fork();
      try {
        const bare = await exercise(own, request, position);
        if (isWorthRepeating(bare)) await withCapabilities(own, request, bare);
      } finally {
        await own.close();
      }
    });
  }
  // On stdio a log is provably unasked for only while no request has asked for one.
  const sent: [Message, View][] = [];
  for (const [position, request] of requests.entries()) sent.push([request, await exercise(lane, request, position)]);
  for (const [request, bare] of sent) if (isWorthRepeating(bare)) await withCapabilities(lane, request, bare);
}

function completionRequests(stage: Stage): Message[] {
  const ofPrompts = stage.offer
    .items('prompts/list')
    .flatMap(({ name, arguments: declared }) =>
      objectsOf(declared).map((argument) => [{ type: 'ref/prompt', name }, argument.name] as const),
    );
  const ofTemplates = templatesOf(stage).flatMap((uri) =>
    templateVariables(uri).map((name) => [{ type: 'ref/resource', uri }, name] as const),
  );
  const targets = sampled(stage, [...ofPrompts, ...ofTemplates], 'arguments to complete');
  return targets.map(([ref, name]) => ({
    method: 'completion/complete',
    params: { ref, argument: { name, value: '' } },
  }));
}

async function complete(lane: Lane, requests: Message[]): Promise<void> {
  if (lane.stage.offer.advertises('completions')) return exerciseAll(lane, requests);
  // Any argument may show that completions are offered without being advertised, unless the first is refused.
  const { result } = await exercise(lane, requests[0] as Message, 0);
  if (result) await exerciseAll(lane, requests.slice(1));
}

function exercising(
  name: string,
  requestsOf: (stage: Stage) => Message[],
  otherwise: string,
  play = exerciseAll,
): Flow {
  return {
    name,
    era: 'both',
    phase: 'exercise',
    play: async (lane) => play(lane, someOf(requestsOf(lane.stage), otherwise)),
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
