import type { Offer } from '../../../arguments/knowledge.ts';
import type { Operation } from '../../../arguments/operation.ts';
import { toolOperation } from '../../../arguments/operation.ts';
import type { Slot } from '../../../arguments/slots.ts';
import { isReference } from '../../../arguments/slots.ts';
import { isTextName } from '../../../arguments/words.ts';
import { whyDoubtful } from '../../../judge/views.ts';
import type { Recording } from '../../../model/recording.ts';
import { now } from '../../../model/wire.ts';
import { LISTS } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { isLight } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import type { RunOptions } from '../../../replay/options.ts';
import type { Outgoing } from '../../../replay/outgoing.ts';
import { callableTools, givenArguments, toolRequest } from '../../../replay/requests.ts';
import { replay } from '../../../replay/run.ts';
import { CaseStop, type RunState } from '../../../replay/run-state.ts';
import { Sender } from '../../../replay/sender.ts';
import { findArguments, noteObstacles } from '../../server/flows/find-arguments.ts';
import { serverSuite } from '../../server/suite.ts';
import { milliseconds } from '../time.ts';
import type { Declared } from './declare.ts';
import { roomKeeper } from './room.ts';
import { jobRules } from './rules.ts';
import { GUESSED, SAMPLE_CASE, WINDOW_CASE, whyUnserved } from './samples.ts';

export type OnSample = (progress: { taken: number; unserved: number; elapsedMs: number }) => void;

/** So many samples in a row without any reply, or with a failed control, end a window that can no longer pass. */
const SILENT_SAMPLES = 5;
const LEFT_OUT = 'health only samples';

const isListing = ({ phase, name }: Flow): boolean => phase === 'survey' && name.startsWith('golden-');

function readings({ discovered }: RunState): Outgoing[] {
  const lists = (['tools/list', 'prompts/list', 'resources/list'] as const).filter(
    (method) =>
      discovered.advertises(LISTS[method].capability) &&
      isLight(...(discovered.listings.get(method)?.pages.slice(0, 1) ?? [])),
  );
  return [...lists, discovered.simplest.method].map((method) => ({ request: { method, params: {} }, label: method }));
}

/** A call is repeated many times, so a tool that is permitted but not read-only is left alone. */
async function calls(sender: Sender, chosen: string[] | undefined): Promise<Outgoing[]> {
  const { run } = sender;
  const { permits } = run;
  const named = (name: string): Operation => {
    const tool = run.discovered.item('tools/list', name);
    if (tool && permits.isReadOnly(name) && permits.mayCall(name) && toolRequest(run, name))
      return toolOperation(tool, true);
    throw new CaseStop('could-not-run', `health.tools names ${name}, which is no callable read-only tool`);
  };
  const tools = chosen?.map(named) ?? callableTools(run).filter(({ mayWrite }) => !mayWrite);
  noteObstacles(sender, tools, chosen && 'not-chosen');
  // Free text and numbers can be made up. Any other made-up string probably names nothing.
  const isDoubtful = ([slot, { likely, value }]: [Slot, Offer]): boolean =>
    !likely && (isReference(slot) || (typeof value === 'string' && !isTextName(slot.words)));
  const needsValues = (tool: Operation): boolean =>
    !givenArguments(run, tool) && run.arguments.propose(tool)?.choices.some(isDoubtful) === true;
  if (tools.some(needsValues)) await findArguments(sender, tools);
  const requests = tools.flatMap(({ name }) => toolRequest(run, name) ?? []);
  if (requests.length === 0) run.notes.add('no tool was called: the samples only discover and list');
  return requests.map((request) => {
    const { name } = request.params;
    return { request, label: `tools/call ${name}${permits.factsOf(name).arguments ? '' : GUESSED}` };
  });
}

/** Readings and calls take turns. */
function requestFor(index: number, kinds: Outgoing[][]): Outgoing {
  const requests = kinds[index % kinds.length] as Outgoing[];
  const outgoing = requests[Math.floor(index / kinds.length) % requests.length] as Outgoing;
  const isCall = outgoing.label?.startsWith('tools/call');
  return {
    ...outgoing,
    meta: isCall ? { progressToken: `sample-${index}` } : undefined,
    once: true,
  };
}

async function sample(first: Sender, { bounds, rate, tools }: Declared, onSample?: OnSample): Promise<void> {
  const { run } = first;
  const kinds = [readings(run), await calls(first, tools)].filter((requests) => requests.length > 0);
  const least = milliseconds(bounds.duration);
  const spacing = least / Math.max(bounds.samples - 1, 1);
  let [taken, unserved, silent, doubted, elapsedMs, due] = [0, 0, 0, 0, 0, 0];
  // A tool may decline generated arguments all the time, and one control is enough for that.
  const needsControl = (view: View): boolean => whyUnserved(view) !== undefined || !run.controls.isUsual(view);
  const makeRoom = roomKeeper(run);
  let start: number | undefined;
  while (taken < bounds.samples || elapsedMs < least) {
    while (now() < due && !run.halted) await run.pause(Math.min(due - now(), 60_000));
    if (run.halted) return;
    // A new connection, because a request that fails on a used one is sent again unseen.
    const { name } = run.caseRecord(`${SAMPLE_CASE}${taken + 1}`);
    const sender = new Sender(run, name, run.connect(run.main.session));
    const view = await sender.send({ ...requestFor(taken++, kinds), needsControl }).finally(() => sender.close());

    const { sentAt, endedAt, response } = view.exchange;
    start ??= sentAt;
    elapsedMs = endedAt - start;
    due = Math.max(start + taken * spacing, sentAt + 1000 / rate);
    if (whyUnserved(view)) unserved++;
    silent = response ? 0 : silent + 1;
    doubted = whyDoubtful(view, run) ? doubted + 1 : 0;
    if (doubted >= SILENT_SAMPLES) run.halt(whyDoubtful(view, run) as string);
    makeRoom(view);
    onSample?.({ taken, unserved, elapsedMs });
    if (silent >= SILENT_SAMPLES && unserved / bounds.samples > bounds.maxErrorRate)
      run.halt('the target stopped answering');
  }
}

/** Learns what the target offers, then samples it for the declared window. */
export async function observe(options: RunOptions, declared: Declared, onSample?: OnSample): Promise<Recording> {
  const window: Flow = {
    name: WINDOW_CASE,
    era: 'both',
    selfContained: true,
    play: (sender) => sample(sender, declared, onSample),
  };
  const recording = await replay(
    { ...options, cases: [], onlyOwnCases: false, concurrency: 1 },
    {
      ...(await serverSuite('health', jobRules)),
      further: [window],
      countsBreakdowns: true,
      leaveOut: (flow) => (flow === window || isListing(flow) ? undefined : LEFT_OUT),
    },
  );
  const ran = new Set([WINDOW_CASE, ...recording.exchanges.map((exchange) => exchange.case)]);
  const cases = recording.cases.filter(({ name }) => ran.has(name));
  return { ...recording, cases, input: { ...recording.input, window: declared } };
}
