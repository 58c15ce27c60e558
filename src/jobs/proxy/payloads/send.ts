import { abridgeTrip } from '../../../corpus/abridge.ts';
import { BATCHES } from '../../../corpus/batches.ts';
import { FAMILIES, type Family } from '../../../corpus/entry.ts';
import { CORPUS, isLegalIn, type Payload, PLAIN_PAYLOADS } from '../../../corpus/index.ts';
import { type JsonObject, jsonText } from '../../../model/json.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { compose } from '../../../replay/compose.ts';
import { sizeOf } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import type { Outgoing } from '../../../replay/outgoing.ts';
import { inPool } from '../../../replay/pool.ts';
import { CaseStop, notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { type Delivery, type Fate, fateOf, isStep, type Step } from './fate.ts';
import { type Carrying, caseOf, controlLabel, payloadLabelled, ruleOf } from './labels.ts';

/** Each costs a whole timeout. */
const MOST_HANGS = 5;
/** Besides the largest. Small bodies often take another path through the code than large ones do. */
const ALWAYS_SENT = ['5-kib', '17-kib', '65-kib'];

/** How one job gets a payload through its intermediary. */
export interface Courier {
  job: Carrying;
  /** Whether payloads can take this one's route at all. */
  carries(sender: Sender, plain: Payload): boolean;
  deliver(sender: Sender, payload: Payload, label: string): Promise<Delivery>;
  /** A list would get in the way of other payloads. */
  listsAlone?: true;
  /** Why no payload may have got through. */
  hint: string;
}

/** Sends a request for the payload rules alone, and keeps only the abridged form of it and its reply. */
export async function sendAbridged(sender: Sender, outgoing: Outgoing): Promise<View> {
  const { run } = sender;
  const first = run.exchanges.length;
  // A plain payload is the control of an awkward one, and has the usual control itself.
  const isPlain = payloadLabelled(outgoing.label)?.family === 'plain';
  const view = await sender.send({ ...outgoing, purpose: 'probe', needsControl: () => isPlain });
  const size = sizeOf(view);
  for (const exchange of run.exchanges.slice(first))
    if (exchange.connection === sender.channel.number) abridgeTrip(exchange);
  const abridged = viewOf(view.exchange, run.exchanges);
  run.tally.bytes -= size - sizeOf(abridged);
  return abridged;
}

/** A call of a tool. A payload that is its arguments joins the `others`, spelt as it is in the corpus. */
export function callWith({ run }: Sender, { part, json }: Payload, name: string, others: JsonObject = {}): Outgoing {
  const request = { id: run.nextRequestId(), method: 'tools/call', params: { name, arguments: others } };
  if (part !== 'arguments') return { request };
  const { era, demanded: capabilities } = run.discovered;
  const { body } = compose(
    { request },
    { era, capabilities, http: false, id: 0, headers: [], inputSchemaOf: () => null },
  );
  const members = [jsonText(others), json()].map((object) => object.slice(1, -1)).filter(Boolean);
  return { request, body: body.replace(`"arguments":${jsonText(others)}`, () => `"arguments":{${members}}`) };
}

const isOn =
  ({ route }: Payload, family: Family) =>
  (payload: Payload): boolean =>
    payload.family === family && payload.route === route;

/** The way of requests, or of results or lists in one carrier, and what is known of it from one case to the next. */
class Route {
  #plain?: Delivery;
  #isOpen = false;
  /** Once a size has failed: the largest that passed. */
  #room = Number.POSITIVE_INFINITY;

  constructor(
    readonly plain: Payload,
    readonly courier: Courier,
    readonly tally: { hangs: number },
  ) {}

  /** Sends a family's payloads one after another. Returns whether the route could be used. */
  async play(sender: Sender, family: Family): Promise<boolean> {
    const { plain, courier } = this;
    if (!this.#plain && courier.carries(sender, plain)) {
      this.#plain = await courier.deliver(sender, plain, plain.name);
      this.#isOpen = fateOf(this.#plain).is === 'intact';
    }
    if (!this.#plain || !this.#isOpen) return false;
    const { front, back } = this.#plain;
    // Framing concerns only the side that writes it.
    const sides = family === 'framing' ? [back] : [back, front[0]];
    const isDue = (payload: Payload): boolean =>
      isOn(plain, family)(payload) && sides.every((side) => side && isLegalIn(payload, side.revision));
    let payloads = CORPUS.filter(isDue);
    const batch = BATCHES.find(isDue);
    if (batch && (await this.#send(sender, batch)).is === 'intact')
      payloads = payloads.filter((payload) => !batch.members.includes(payload));
    const room = (): number => Math.min(this.#room, sender.run.options.settings.limits.responseBytes / 2);
    await this.#climb(
      sender,
      payloads.filter(isStep).filter(({ bytes }) => bytes <= room()),
    );
    for (const payload of payloads)
      if (!isStep(payload) && (payload.bytes ?? 0) <= room()) await this.#send(sender, payload);
    return true;
  }

  /** Finds the smallest size that fails. The steps between two that are always sent are needed only for that. */
  async #climb(sender: Sender, steps: Step[]): Promise<void> {
    let passed = 0;
    const passes = async (step: Step): Promise<boolean> => {
      const isIntact = (await this.#send(sender, step)).is === 'intact';
      if (isIntact) passed = step.bytes;
      return isIntact;
    };
    for (const step of steps.filter((each) => ALWAYS_SENT.includes(each.entry) || each === steps.at(-1))) {
      if (await passes(step)) continue;
      for (const lower of steps.filter(({ bytes }) => bytes > passed && bytes < step.bytes))
        if (!(await passes(lower))) break;
      this.#room = passed;
      return;
    }
  }

  async #send(sender: Sender, payload: Payload): Promise<Fate> {
    const { courier, plain, tally } = this;
    if (tally.hangs >= MOST_HANGS) throw new CaseStop('could-not-run', `${MOST_HANGS} payloads got no answer in time`);
    const delivery = await courier.deliver(sender, payload, payload.name);
    const fate = fateOf(delivery);
    if (delivery.front.some(({ exchange }) => exchange.end === 'timeout')) tally.hangs++;
    if (fate.is !== 'lost' && fate.is !== 'over-limit') return fate;
    this.#isOpen = fateOf(await courier.deliver(sender, plain, controlLabel(payload))).is === 'intact';
    if (this.#isOpen) return fate;
    throw new CaseStop('could-not-run', `after ${payload.name}, not even a plain payload got through`);
  }
}

/** One case for each family. They run alone, since a payload may upset what it passes through. */
export function payloadFlows(courier: Courier): Flow[] {
  const tally = { hangs: 0 };
  const routes = PLAIN_PAYLOADS.map((plain) => new Route(plain, courier, tally));
  return FAMILIES.map((family) => ({
    name: caseOf(courier.job, family),
    rule: ruleOf(courier.job, family),
    era: 'both',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      const due = routes.filter(({ plain }) => CORPUS.some(isOn(plain, family)));
      const used: boolean[] = [];
      const play = async (route: Route) => used.push(await route.play(sender.fork(), family));
      // Large payloads would take too much memory together.
      const together = due.filter(({ plain }) => family !== 'size' && !(plain.part === 'tools' && courier.listsAlone));
      await inPool(together, sender.run.options.concurrency, play);
      await inPool(
        due.filter((route) => !together.includes(route)),
        1,
        play,
      );
      if (!used.includes(true)) notApplicable(`no plain payload got through: ${courier.hint}`);
    },
  }));
}
