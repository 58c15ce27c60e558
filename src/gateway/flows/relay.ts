import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { View } from '../../protocol/view.ts';
import type { Live } from '../../replay/attempt.ts';
import { CAPABLE, finishRounds, followTask, taskDraft, taskIdOf } from '../../replay/flows/converse.ts';
import { secondIdentity } from '../../replay/flows/identity.ts';
import { listen } from '../../replay/flows/subscriptions.ts';
import type { Lane } from '../../replay/lane.ts';
import type { Message } from '../../replay/offer.ts';
import { notApplicable } from '../../replay/stage.ts';
import { resourceDescriptor } from '../catalogue.ts';
import { Case, Label } from '../names.ts';
import { asNewClient, type GatewayFlow, type Located, located, probe, queryOf, RELAY_MS } from './probes.ts';

// What takes more than one request and one response.

const UPDATED = 'notifications/resources/updated';
const ANNOUNCE_EVERY_MS = 100;

/** Something that happens once, and can be waited for. */
class Moment {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly reach = (): void => this.#controller.abort();

  async wait(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.signal, ref: false }).catch(() => undefined);
  }
}

const hasMessage = (live: Live, method: string) => (): boolean => live.messages.some((sent) => sent.method === method);

/** Two clients use the same id and progress token at once. Each backend call ends only when both have had progress. */
async function twoStreams(lane: Lane, { name, backend }: Located): Promise<void> {
  const { stage } = lane;
  const id = stage.nextRequestId();
  const seen = [new Moment(), new Moment()];
  await Promise.all(
    seen.map((moment) => {
      const request = { ...probe(stage, name), id };
      backend.script.cues.set(queryOf(request), async (usual) => {
        await Promise.all(seen.map((each) => each.wait(RELAY_MS)));
        return usual;
      });
      const timeoutMs = stage.options.timeoutMs + RELAY_MS;
      return asNewClient(lane, {}, (own) =>
        own.send({ request, meta: { progressToken: id }, label: name, timeoutMs }, async (live) => {
          await live.until(hasMessage(live, 'notifications/progress'));
          if (live.messages.length > 0) moment.reach();
          await live.until(() => live.messages.some((message) => message.method === undefined));
        }),
      );
    }),
  );
}

/** Makes the backend hold a call until it is cancelled or `release` is reached. */
function hold({ backend }: Located, request: Message): Record<'arrival' | 'cancellation' | 'release', Moment> {
  const moments = { arrival: new Moment(), cancellation: new Moment(), release: new Moment() };
  backend.script.cues.set(queryOf(request), async (usual, signal) => {
    moments.arrival.reach();
    const either = AbortSignal.any([signal, moments.release.signal]);
    if (!either.aborted) await once(either, 'abort');
    if (signal.aborted) moments.cancellation.reach();
    return usual;
  });
  return moments;
}

async function cancelCall(lane: Lane, tool: Located): Promise<void> {
  const { stage } = lane;
  const request = probe(stage, tool.name);
  const { arrival, cancellation, release } = hold(tool, request);
  const draft = { request, meta: { progressToken: stage.nextRequestId() }, label: tool.name, unjudged: true } as const;
  try {
    await lane.send(draft, async (live) => {
      await Promise.race([arrival.wait(stage.options.timeoutMs), live.until(() => false)]);
      if (stage.offer.era === 'modern' || live.ended) return;
      await lane.send({ request: { method: 'notifications/cancelled', params: { requestId: live.id } } });
      await cancellation.wait(RELAY_MS);
    });
    if (arrival.signal.aborted && stage.offer.era === 'modern') await cancellation.wait(RELAY_MS);
  } finally {
    release.reach();
  }
}

async function startTask(lane: Lane, request: Message, label: string): Promise<[taskId: string | undefined, View]> {
  const view = await finishRounds(lane, request, await lane.send({ request, meta: CAPABLE, label }), { label });
  return [taskIdOf(view), view];
}

/** Starts a task that does not end by itself, and cancels it after `work`. */
async function withOpenTask(lane: Lane, tool: Located, work?: (taskId: string, twin: View) => Promise<void>) {
  const request = probe(lane.stage, tool.name);
  const { release } = hold(tool, request);
  // A gateway that makes no task of it waits for the result.
  const patience = setTimeout(release.reach, RELAY_MS);
  const [taskId, twin] = await startTask(lane, request, Label.cancelling).finally(() => clearTimeout(patience));
  if (taskId === undefined) return;
  await work?.(taskId, twin);
  await lane.send({ ...taskDraft('tasks/cancel', taskId), label: Label.cancelling });
}

export const relayFlows: GatewayFlow[] = [
  {
    name: Case.stream,
    rule: 'gateway.stream-relayed',
    play: (lane, rig) => Promise.all(located(lane.stage, rig, 'stream').map((tool) => twoStreams(lane, tool))),
  },
  {
    name: Case.cancel,
    rule: 'gateway.cancel-relayed',
    phase: 'disturb',
    play: (lane, rig) =>
      Promise.all(
        located(lane.stage, rig, 'stream').map((tool) => asNewClient(lane, {}, (own) => cancelCall(own, tool))),
      ),
  },
  {
    name: Case.subscription,
    era: 'modern',
    rule: 'gateway.subscription-routed',
    phase: 'disturb',
    async play(lane, rig) {
      if (!lane.stage.offer.advertises('resources', 'subscribe'))
        notApplicable('the gateway does not advertise resources.subscribe');
      for (const { name, backend } of located(lane.stage, rig, 'note', 'resources/list')) {
        const others = rig.backends.filter((other) => other !== backend);
        await listen(lane, { resourceSubscriptions: [name] }, { label: backend.name }, async (live) => {
          const arrived = hasMessage(live, UPDATED);
          // Announced again and again, since the gateway may subscribe after it has acknowledged.
          for (let waited = 0; waited < RELAY_MS && !arrived() && !live.ended; waited += ANNOUNCE_EVERY_MS) {
            for (const { script } of [...others, backend])
              script.changes.publish(UPDATED, { uri: resourceDescriptor(script.name).uri });
            await live.until(arrived, ANNOUNCE_EVERY_MS);
          }
        });
      }
    },
  },
  {
    name: Case.round,
    async play(lane, rig) {
      const { stage } = lane;
      const meta = stage.offer.era === 'modern' ? CAPABLE : undefined;
      for (const { name } of located(stage, rig, 'ask')) {
        await asNewClient(lane, { capabilities: { elicitation: {} } }, async (own) => {
          const request = probe(stage, name);
          const asked = await own.send({ request, meta, label: name });
          // Any connection must do for the retry.
          await finishRounds(own.fork(), request, asked, { label: name });
        });
      }
    },
  },
  {
    name: Case.task,
    era: 'modern',
    async play(lane, rig) {
      const { stage } = lane;
      if (!stage.offer.hasTasks) notApplicable('the gateway does not advertise tasks');
      for (const tool of located(stage, rig, 'task')) {
        const request = probe(stage, tool.name);
        const [taskId] = await startTask(lane, request, Label.finishing);
        if (taskId === undefined) continue;
        await followTask(lane.fork(), request, taskId);
        await withOpenTask(lane, tool);
      }
    },
  },
  {
    name: Case.foreignTask,
    era: 'modern',
    rule: 'gateway.task-private',
    async play(lane, rig) {
      const { stage } = lane;
      if (!stage.offer.hasTasks) notApplicable('the gateway does not advertise tasks');
      const identity = secondIdentity(stage);
      await withOpenTask(lane, located(stage, rig, 'task')[0], async (taskId) => {
        const twin = await lane.send(taskDraft('tasks/get', taskId));
        const inputResponses = { confirmed: { action: 'decline' } };
        for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
          const draft = taskDraft(method, taskId, method === 'tasks/update' ? { inputResponses } : {});
          await lane.send({ ...draft, identity, twin, label: Label.fault });
        }
      });
    },
  },
];
