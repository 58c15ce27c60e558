import type { Recording } from '../../evidence/types.ts';
import { LISTS } from '../../protocol/constants.ts';
import type { Flow } from '../../replay/flow.ts';
import { type Draft, Lane } from '../../replay/lane.ts';
import { isLight, type Message } from '../../replay/offer.ts';
import type { RunOptions } from '../../replay/options.ts';
import { toolRequest, toolRequests } from '../../replay/requests.ts';
import { replay } from '../../replay/run.ts';
import { CaseStop, type Stage } from '../../replay/stage.ts';
import { now } from '../../transport/types.ts';
import { milliseconds } from '../time.ts';
import type { Declared } from './declare.ts';
import { GUESSED, SAMPLE_CASE, WINDOW_CASE, whyUnserved } from './samples.ts';

export type OnSample = (progress: { taken: number; unserved: number; elapsedMs: number }) => void;

/** So many samples in a row without any reply end a window that can no longer pass. */
const SILENT_SAMPLES = 5;
const LEFT_OUT = 'health only samples';

const isListing = ({ phase, name }: Flow): boolean => phase === 'survey' && name.startsWith('golden-');

function readings({ offer }: Stage): Draft[] {
  const lists = (['tools/list', 'prompts/list', 'resources/list'] as const).filter(
    (method) =>
      offer.advertises(LISTS[method].capability) && isLight(...(offer.listings.get(method)?.pages.slice(0, 1) ?? [])),
  );
  return [...lists, offer.simplest.method].map((method) => ({ request: { method, params: {} }, label: method }));
}

/** A call is repeated many times, so a tool that is permitted but not read-only is left alone. */
function calls(stage: Stage, chosen: string[] | undefined): Draft[] {
  const { permits } = stage;
  const named = (name: string): Message => {
    const request = permits.isReadOnly(name) && permits.mayCall(name) && toolRequest(stage, name);
    if (request) return request;
    throw new CaseStop('could-not-run', `health.tools names ${name}, which is no callable read-only tool`);
  };
  const requests = chosen?.map(named) ?? toolRequests(stage).filter(({ params }) => permits.isReadOnly(params.name));
  if (requests.length === 0) stage.notes.add('no tool was called: the samples only discover and list');
  return requests.map((request) => {
    const { name } = request.params;
    return { request, label: `tools/call ${name}${permits.factsOf(name).arguments ? '' : GUESSED}` };
  });
}

/** Readings and calls take turns. */
function draftFor(index: number, kinds: Draft[][]): Draft {
  const drafts = kinds[index % kinds.length] as Draft[];
  const draft = drafts[Math.floor(index / kinds.length) % drafts.length] as Draft;
  const isCall = draft.label?.startsWith('tools/call');
  return { ...draft, meta: isCall ? { progressToken: `sample-${index}` } : undefined, once: true };
}

async function sample(stage: Stage, { bounds, rate, tools }: Declared, onSample?: OnSample): Promise<void> {
  const kinds = [readings(stage), calls(stage, tools)].filter((drafts) => drafts.length > 0);
  const least = milliseconds(bounds.duration);
  const spacing = least / Math.max(bounds.samples - 1, 1);
  let [taken, unserved, silent, elapsedMs, due] = [0, 0, 0, 0, 0];
  let start: number | undefined;
  while (taken < bounds.samples || elapsedMs < least) {
    while (now() < due && !stage.halted) await stage.pause(Math.min(due - now(), 60_000));
    if (stage.halted) return;
    // A new connection, because a request that fails on a used one is sent again unseen.
    const { name } = stage.caseRecord(`${SAMPLE_CASE}${taken + 1}`);
    const lane = new Lane(stage, name, stage.connect(stage.main.session));
    const view = await lane.send(draftFor(taken++, kinds)).finally(() => lane.close());

    const { sentAt, endedAt, response } = view.exchange;
    start ??= sentAt;
    elapsedMs = endedAt - start;
    due = Math.max(start + taken * spacing, sentAt + 1000 / rate);
    if (whyUnserved(view)) unserved++;
    silent = response ? 0 : silent + 1;
    onSample?.({ taken, unserved, elapsedMs });
    if (silent >= SILENT_SAMPLES && unserved / bounds.samples > bounds.maxErrorRate)
      stage.halt('the target stopped answering');
  }
}

/** Learns what the target offers, then samples it for the declared window. */
export async function observe(options: RunOptions, declared: Declared, onSample?: OnSample): Promise<Recording> {
  const window: Flow = {
    name: WINDOW_CASE,
    era: 'both',
    selfContained: true,
    play: ({ stage }) => sample(stage, declared, onSample),
  };
  const recording = await replay(
    { ...options, cases: [], onlyOwnCases: false, concurrency: 1 },
    {
      job: 'health',
      flows: [window],
      leaveOut: (flow) => (flow === window || isListing(flow) ? undefined : LEFT_OUT),
    },
  );
  const ran = new Set([WINDOW_CASE, ...recording.exchanges.map((exchange) => exchange.case)]);
  const cases = recording.cases.filter(({ name }) => ran.has(name));
  return { ...recording, cases, input: { ...recording.input, window: declared } };
}
