import type { Operation } from '../../../arguments/operation.ts';
import { jsonText } from '../../../model/json.ts';
import { crashIn, succeeded } from '../../../protocol/outcome.ts';
import { type View, viewOf } from '../../../protocol/view.ts';
import { durationOf, isLight, type Message } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { someOf } from '../../../replay/run-state.ts';
import { FAILURES_TO_BLAME, type Sender } from '../../../replay/sender.ts';
import { applied, changesOf, type Varying } from '../handlers/changes.ts';
import { ACCENTED } from '../handlers/edges.ts';
import { argumentsIn, askedIn, handlerName } from '../handlers/fault.ts';
import { counterparts, inTurns, isValid, messageOf, variable } from '../handlers/follow-ups.ts';
import { answerIn, overlapFaults } from '../handlers/overlaps.ts';
import { bearsOut } from '../handlers/refusals.ts';
import { NON_ASCII_CASE } from '../rules/input-encoding.ts';

// A few variations of each call, and the repeats that a failure needs before it is reported. `fuzz` goes further.

const MOST_VARIATIONS = 16;
const MOST_IN_ALL = 120;
/** A slow handler gets only as many variations as fit in this time, and at least two. */
const TIME_EACH_MS = 3_000;

class Trials {
  readonly #followed = new Set<string>();
  readonly #operation: Operation;

  constructor(
    readonly sender: Sender,
    readonly varying: Varying,
    /** A request that succeeded. */
    public good: Message | undefined,
  ) {
    this.#operation = varying.operation;
  }

  send(request: Message): Promise<View> {
    return this.sender.send({ request, label: this.#operation.name });
  }

  /** Repeats a call while it fails in the same way, and then shows that the handler still serves another. */
  async #repeat(failed: View, times: number, isAlike: (view: View) => boolean, control = this.good): Promise<void> {
    const { _meta, ...params } = failed.params;
    const request = { method: this.#operation.method, params };
    for (let sent = 0; sent < times; sent++) if (!isAlike(await this.send(request))) return;
    if (control && times > 1) await this.send(control);
  }

  /** Sends what a rule needs in order to judge this reply. Each kind of failure is followed up once. */
  async followUp(view: View): Promise<void> {
    const isNew = (kind: string): boolean => this.#followed.size < this.#followed.add(kind).size;
    const crash = crashIn(view);
    if (crash) {
      const times = crash.opaque ? FAILURES_TO_BLAME - 1 : 1;
      if (isNew(crash.words)) await this.#repeat(view, times, (again) => crashIn(again) !== undefined);
    } else if (!view.reply && ['reset', 'timeout'].includes(view.exchange.end)) {
      if (isNew('no reply')) await this.#repeat(view, 1, () => true);
    }
    for (const [suspicion, values] of counterparts(this.varying, view)) {
      if (!isNew(jsonText([suspicion, values[suspicion.path[0] ?? '']]))) continue;
      const other = messageOf(this.#operation, values);
      if (bearsOut(suspicion, view, await this.send(other)))
        return this.#repeat(view, FAILURES_TO_BLAME - 1, (again) => !succeeded(again), other);
    }
  }

  async overlap(one: Message, other: Message): Promise<void> {
    const calls: View[] = [];
    for (let round = 0; round < FAILURES_TO_BLAME; round++) {
      for (const request of inTurns(one, other)) calls.push(await this.send(request));
      const pair = await Promise.all([one, other].map((request) => this.send(request)));
      calls.push(...pair);
      const isMixed = overlapFaults({ calls }).some(({ view }) => pair.includes(view));
      if (!isMixed && !pair.some((view) => crashIn(view))) return;
    }
  }
}

async function vary(sender: Sender, varying: Varying, earlier: View[], most: number): Promise<void> {
  const { operation } = varying;
  const first = earlier.find(succeeded);
  const base = sender.run.arguments.best(operation);
  const trials = new Trials(sender, varying, first && base && messageOf(operation, base));
  for (const view of earlier) await trials.followUp(view);
  if (
    !base ||
    operation.effect === 'destroy' ||
    earlier.some((view) => !view.reply) ||
    !isLight(...earlier.slice(0, 1))
  )
    return;

  let time = Math.max(0, ...(first ? [first] : earlier).map(durationOf));
  const changes = changesOf(varying, base).filter(({ kind }) => kind !== 'edge');
  const bare = applied(base, ...changes.filter(({ value, within }) => value === undefined && within.length === 0));
  const present = changes.filter(({ value }) => value !== undefined);
  const asked = new Set(earlier.map(askedIn));
  // One request for each answer, since a mix-up shows only between calls whose answers differ.
  const served = new Map(first && trials.good ? [[answerIn(first), trials.good]] : []);
  let sent = 0;
  for (const values of [bare, undefined, ...present.map((change) => applied(base, change))]) {
    const request = messageOf(operation, values);
    const key = askedIn(request);
    if (sent >= Math.min(most, Math.max(2, TIME_EACH_MS / time)) || asked.has(key) || !isValid(varying, values))
      continue;
    asked.add(key);
    sent++;
    const view = await trials.send(request);
    await trials.followUp(view);
    if (!view.reply) return;
    if (earlier.length === 0) time ||= durationOf(view);
    if (succeeded(view)) trials.good ??= request;
    if (succeeded(view) && values && !served.has(answerIn(view))) served.set(answerIn(view), request);
  }
  const [one, other] = served.values();
  if (one && other) await trials.overlap(one, other);
}

const escaped = (text: string): string =>
  text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const varyFlows: Flow[] = [
  {
    name: NON_ASCII_CASE,
    era: 'both',
    transport: 'stdio',
    rule: 'stdio.reads-utf8',
    phase: 'disturb',
    async play(sender) {
      const { run } = sender;
      const calls = variable(run).flatMap((varying) => {
        const base = !varying.operation.mayWrite && run.discovered.successes(varying.operation.name)[0]?.view;
        const change = base && changesOf(varying, argumentsIn(base)).find(({ value }) => value === ACCENTED);
        return base && change ? [messageOf(varying.operation, applied(argumentsIn(base), change))] : [];
      });
      const request = calls[0] ?? run.discovered.simplest;
      const raw = { request, meta: { 'com.example/note': ACCENTED }, purpose: 'probe' } as const;
      const view = await sender.send(raw);
      if (view.result) return;
      const body = escaped(jsonText({ ...view.request, id: run.nextRequestId() }));
      if ((await sender.send({ body, purpose: 'probe' })).result) await sender.send(raw);
    },
  },
  {
    name: 'golden-vary-calls',
    era: 'both',
    // With --calls all it changes records, so it waits for the other cases. Those that destroy come after it.
    phase: 'finish',
    async play(sender) {
      const { run } = sender;
      const exercised = run.exchanges
        .filter((exchange) => /^golden-(call-tools(-again)?|get-prompts|read-resources)$/.test(exchange.case))
        .map((exchange) => viewOf(exchange, run.exchanges))
        .filter(({ params }) => params.requestState === undefined && params.inputResponses === undefined);
      const all = variable(run).map((varying) => {
        const { method, name } = varying.operation;
        return { varying, earlier: exercised.filter((view) => view.method === method && handlerName(view) === name) };
      });
      const called = all.filter(({ varying, earlier }) => earlier.length > 0 || varying.operation.effect === 'change');
      const listed = exercised.filter(
        (view) => view.method === 'resources/read' && crashIn(view) && handlerName(view) === view.params.uri,
      );
      for (const { params } of listed.slice(0, MOST_VARIATIONS))
        for (let sent = 1; sent < FAILURES_TO_BLAME; sent++)
          await sender.send({ request: { method: 'resources/read', params: { uri: params.uri } } });
      if (listed.length === 0) someOf(called, 'no tool, prompt or template may be called again');
      const most = Math.max(2, Math.min(MOST_VARIATIONS, Math.floor(MOST_IN_ALL / called.length)));
      for (const { varying, earlier } of called) await vary(sender, varying, earlier, most);
    },
  },
];
