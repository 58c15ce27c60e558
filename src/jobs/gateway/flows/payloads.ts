import { BROKEN_REPLIES, type Payload } from '../../../corpus/index.ts';
import { now } from '../../../model/wire.ts';
import { nextCursor } from '../../../protocol/listing.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import type { Outgoing } from '../../../replay/outgoing.ts';
import { inPool } from '../../../replay/pool.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { type Delivery, fateOf } from '../../proxy/payloads/fate.ts';
import { type Courier, callWith, sendAbridged } from '../../proxy/payloads/send.ts';
import type { Backend } from '../backend/index.ts';
import type { PayloadCue } from '../backend/payloads.ts';
import { Case, Label } from '../names.ts';
import { type GatewayFlow, type Located, listed, probe, queryOf, RELAY_MS, type Rig } from './probes.ts';

const LIST_CHANGED = 'notifications/tools/list_changed';
/** How long a gateway that keeps its list may take to show a new tool, unless the config says. */
const REFRESH_MS = 1_000;
const POLL_MS = 100;

async function whileCued<T>(backends: Backend[], cue: PayloadCue, work: () => Promise<T>): Promise<T> {
  for (const { script } of backends) script.payloads.add(cue);
  return work().finally(() => {
    for (const { script } of backends) script.payloads.delete(cue);
  });
}

async function listPages(sender: Sender, outgoing: Outgoing): Promise<View[]> {
  const pages: View[] = [];
  const seen = new Set<string | undefined>();
  const { pages: most } = sender.run.options.settings.limits;
  for (let cursor: string | undefined; !seen.has(cursor) && pages.length < most; cursor = nextCursor(pages.at(-1))) {
    seen.add(cursor);
    pages.push(await sendAbridged(sender, { ...outgoing, request: { method: 'tools/list', params: { cursor } } }));
  }
  return pages;
}

function deliveryOf({ payload, served }: PayloadCue, front: View[]): Delivery {
  return { payload, front, back: served && viewOf(served), isGateway: true };
}

async function call(
  sender: Sender,
  { backend, name }: Located,
  payload: Payload,
  outgoing: Outgoing,
): Promise<Delivery> {
  const query = queryOf(probe(sender.run, name));
  const cue = { payload, label: outgoing.label as string, query };
  const request = { ...callWith(sender, payload, name, { query }), ...outgoing };
  return deliveryOf(cue, [await whileCued([backend], cue, () => sendAbridged(sender, request))]);
}

/** The last backend, since that is the one which may be legacy. */
function payloadTool({ run }: Sender, rig: Rig): Located | undefined {
  const found = listed(run, rig, 'payload').at(-1);
  if (found) run.permits.trust(found.name);
  return found && run.permits.mayCall(found.name) ? found : undefined;
}

export function gatewayCourier(rig: Rig): Courier {
  const { backends, config } = rig;
  const backend = backends.at(-1) as Backend;
  /** Unknown until the first plain list. `late` is a gateway that keeps its list, and fetches it again when told. */
  let shows: 'at once' | 'late' | 'never' | undefined = config.pins ? 'never' : undefined;

  const list = async (sender: Sender, cue: PayloadCue): Promise<Delivery> => {
    const deadline = now() + (config.refresh ?? REFRESH_MS);
    for (let tries = 0; ; tries++) {
      if (shows === 'late' || tries > 0) backend.script.changes.publish(LIST_CHANGED);
      if (tries > 0) await sender.run.pause(POLL_MS);
      const delivery = deliveryOf(cue, await listPages(sender, { label: cue.label }));
      const { is } = fateOf(delivery);
      const isShown = is === 'intact' || is === 'changed';
      const isOver = isShown || now() > deadline;
      if (isOver) shows ??= !isShown ? 'never' : tries === 0 ? 'at once' : 'late';
      if (isOver || (shows === 'at once' && is !== 'untried')) return delivery;
    }
  };

  return {
    job: 'gateway',
    // A gateway may list a backend's tools for each call.
    listsAlone: true,
    hint: "calls need the backends' payload tool, and lists a gateway that shows a new tool without a pin",
    carries: (sender, { part }) => (part === 'tools' ? shows !== 'never' : payloadTool(sender, rig) !== undefined),
    async deliver(sender, payload, label) {
      if (payload.part !== 'tools') return call(sender, payloadTool(sender, rig) as Located, payload, { label });
      const cue = { payload, label };
      const delivery = await whileCued([backend], cue, () => list(sender, cue));
      if (shows !== 'at once') backend.script.changes.publish(LIST_CHANGED);
      return delivery;
    },
  };
}

/** After all else, since a gateway may shun such a backend for long. */
export const brokenReplyFlow: GatewayFlow = {
  name: Case.broken,
  rule: 'gateway.broken-reply',
  phase: 'finish',
  async play(sender, rig) {
    const { backends } = rig;
    const outgoing = { once: true, timeoutMs: Math.min(2 * RELAY_MS, sender.run.options.timeoutMs) } as const;
    const tool = payloadTool(sender, rig);
    const calls = BROKEN_REPLIES.filter(({ part }) => part === 'result');
    const deliveries: Delivery[] = [];
    if (tool) {
      await inPool(calls, sender.run.options.concurrency, async (payload) =>
        deliveries.push(await call(sender.fork(), tool, payload, { ...outgoing, label: payload.name })),
      );
    }
    const list = async (payload: Payload, broken: Backend[], label: string): Promise<void> => {
      const cue = { payload, label };
      deliveries.push(deliveryOf(cue, await whileCued(broken, cue, () => listPages(sender, { ...outgoing, label }))));
    };
    const lists = BROKEN_REPLIES.filter(({ part }) => part === 'tools');
    const cutShort = lists.find(({ entry }) => entry === 'json-cut-short') as Payload;
    if (backends.length > 1) await list(cutShort, backends.slice(1), `${cutShort.name}, ${Label.oneDown}`);
    for (const payload of lists) {
      await list(payload, backends, payload.name);
      // Each further one might cost the same wait.
      if (deliveries.at(-1)?.front.at(-1)?.exchange.end === 'timeout') break;
    }
    if (!deliveries.some(({ back }) => back)) notApplicable('the gateway asked no backend');
  },
};
