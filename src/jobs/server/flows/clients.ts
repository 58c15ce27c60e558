import { isDeepStrictEqual } from 'node:util';
import { isOperation, succeeded } from '../../../protocol/outcome.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { durationOf, isLight, isQuick, type Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { notApplicable, type RunState } from '../../../replay/run-state.ts';
import { FAILURES_TO_BLAME, type Sender } from '../../../replay/sender.ts';
import { endSession, openSession } from '../../../replay/session.ts';
import { areProof, isAlike, type MixUp, mixUpIn, OWN_IDS, SAME_ID } from '../handlers/same-id.ts';
import { ARRIVALS, EARLIER_CLIENT, LATER_CLIENT, NEWCOMER } from '../rules/clients.ts';

// Several clients at once. Each request here is a probe, whose control is another request of the same case.

/** How much longer than usual a reply is waited for. */
const PATIENCE_MS = 2_000;
/** How many of the latest calls are considered for the two that overlap. */
const CANDIDATES = 200;

function ask(sender: Sender, label?: string, usualMs = sender.run.options.timeoutMs): Promise<View> {
  const timeoutMs = Math.min(sender.run.options.timeoutMs, PATIENCE_MS + 4 * usualMs);
  return sender.send({
    request: sender.run.discovered.harmless,
    label,
    purpose: 'probe',
    timeoutMs,
    needsControl: () => false,
  });
}

async function admitSecondClient(sender: Sender): Promise<void> {
  const { run } = sender;
  const before = await ask(sender);
  if (!before.result) notApplicable('the first client is not served');
  let [earlier, faults] = [sender, 0];
  for (; faults < ARRIVALS; faults++) {
    const later = earlier.fork();
    await openSession(later, { label: NEWCOMER, purpose: 'probe' });
    const { result } = await ask(earlier, EARLIER_CLIENT, durationOf(before));
    if (later.channel.session && result) return endSession(later);
    if (!later.channel.session || !(await ask(later, LATER_CLIENT)).result) continue;
    // The other cases go on in the session that is still served.
    run.main.session = later.channel.session;
    earlier = later;
  }
  run.discovered.servesOneClient = true;
}

/** Two requests that do no harm, quickest first. They are the slowest of the quick ones, and so the likeliest to overlap. */
function overlapping({ exchanges, permits, discovered }: RunState): Message[] {
  const served = exchanges
    .filter((exchange) => /^golden-(call-tools|vary-calls|get-prompts|read-resources)/.test(exchange.case))
    .slice(-CANDIDATES)
    .map((exchange) => viewOf(exchange))
    .filter((view) => isOperation(view) && succeeded(view) && permits.callsNoWriter(view))
    .filter((view) => isQuick(view) && isLight(view) && view.params.requestState === undefined)
    .sort(
      (a, b) => Number(b.method === 'tools/call') - Number(a.method === 'tools/call') || durationOf(b) - durationOf(a),
    );
  const lists = discovered.representatives.flatMap(({ view }) =>
    view.method?.endsWith('/list') && isLight(view) ? view : [],
  );
  const [slow = notApplicable('no request that does no harm was served'), ...rest] = [...served, ...lists];
  const other = rest.find((view) => !isAlike(view, slow) && !isDeepStrictEqual(view.result, slow.result));
  return [other ?? slow, slow].map(({ method = '', params: { _meta, ...params } }) => ({ method, params }));
}

async function useSameId(sender: Sender): Promise<void> {
  const { run } = sender;
  if (run.inFlight.concurrency < 2) notApplicable('requests are sent one at a time');
  const requests = overlapping(run);
  const second = sender.fork();
  if (run.discovered.era === 'legacy') {
    if (run.discovered.servesOneClient) notApplicable('the server serves one client at a time');
    await openSession(second, { purpose: 'probe' });
    if (!second.channel.session) notApplicable('the server opened no further session');
  }
  const together = (pair: Message[], label: string, waitMs: number, id?: number): Promise<View[]> =>
    Promise.all(
      pair.map((request, index) =>
        (index === 0 ? sender : second).send(
          { request: { ...request, id: id ?? run.nextRequestId() }, label, purpose: 'probe', once: true },
          (live) => live.until(() => false, waitMs),
        ),
      ),
    );
  const controls: View[] = [];
  const control = async (): Promise<boolean> => {
    controls.push(...(await together(requests, OWN_IDS, run.options.timeoutMs)));
    return controls.every(succeeded);
  };
  const mixUps: MixUp[] = [];
  if (!(await control())) notApplicable('two requests at once are not both served, whatever their ids');
  const waitMs = Math.min(run.options.timeoutMs / 2, PATIENCE_MS + 4 * Math.max(...controls.map(durationOf)));
  // Which client is wronged depends on whose request comes first, so both orders are tried.
  for (const pair of [requests, requests.toReversed()]) {
    for (let round = 0; round < FAILURES_TO_BLAME && !areProof(mixUps); round++) {
      const views = await together(pair, SAME_ID, waitMs, run.nextRequestId());
      const found = views.flatMap((view) => mixUpIn(view, controls) ?? []);
      mixUps.push(...found);
      if (found.length === 0) break;
      if (!(await control())) notApplicable('two requests at once are not always served, whatever their ids');
    }
  }
  await endSession(second);
}

export const clientFlows: Flow[] = [
  {
    name: 'golden-legacy-second-client',
    era: 'legacy',
    transport: 'http',
    rule: 'legacy.second-client',
    // The cases after it open sessions of their own, and must know whether they can.
    phase: 'exercise',
    selfContained: true,
    play: admitSecondClient,
  },
  { name: 'golden-same-id', era: 'both', transport: 'http', rule: 'rpc.own-reply', phase: 'finish', play: useSameId },
];
