import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { View } from '../../../protocol/view.ts';
import type { Live } from '../../../replay/attempt.ts';
import { CAPABLE, finishRounds, taskIdOf, taskRequest } from '../../../replay/converse.ts';
import type { Message } from '../../../replay/discovered.ts';
import { secondIdentity } from '../../../replay/identities.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { followTask } from '../../server/flows/follow-task.ts';
import { listen } from '../../server/flows/subscriptions.ts';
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
async function twoStreams(sender: Sender, { name, backend }: Located): Promise<void> {
  const { run } = sender;
  const id = run.nextRequestId();
  const seen = [new Moment(), new Moment()];
  await Promise.all(
    seen.map((moment) => {
      const request = { ...probe(run, name), id };
      backend.script.cues.set(queryOf(request), async (usual) => {
        await Promise.all(seen.map((each) => each.wait(RELAY_MS)));
        return usual;
      });
      const timeoutMs = run.options.timeoutMs + RELAY_MS;
      return asNewClient(sender, {}, (own) =>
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

async function cancelCall(sender: Sender, tool: Located): Promise<void> {
  const { run } = sender;
  const request = probe(run, tool.name);
  const { arrival, cancellation, release } = hold(tool, request);
  const outgoing = {
    request,
    meta: { progressToken: run.nextRequestId() },
    label: tool.name,
    purpose: 'probe',
  } as const;
  try {
    await sender.send(outgoing, async (live) => {
      await Promise.race([arrival.wait(run.options.timeoutMs), live.until(() => false)]);
      if (run.discovered.era === 'modern' || live.ended) return;
      await sender.send({ request: { method: 'notifications/cancelled', params: { requestId: live.id } } });
      await cancellation.wait(RELAY_MS);
    });
    if (arrival.signal.aborted && run.discovered.era === 'modern') await cancellation.wait(RELAY_MS);
  } finally {
    release.reach();
  }
}

async function startTask(sender: Sender, request: Message, label: string): Promise<[taskId: string | undefined, View]> {
  const view = await finishRounds(sender, request, await sender.send({ request, meta: CAPABLE, label }), { label });
  return [taskIdOf(view), view];
}

/** Starts a task that does not end by itself, and cancels it after `work`. */
async function withOpenTask(sender: Sender, tool: Located, work?: (taskId: string, twin: View) => Promise<void>) {
  const request = probe(sender.run, tool.name);
  const { release } = hold(tool, request);
  // A gateway that makes no task of it waits for the result.
  const patience = setTimeout(release.reach, RELAY_MS);
  const [taskId, twin] = await startTask(sender, request, Label.cancelling).finally(() => clearTimeout(patience));
  if (taskId === undefined) return;
  await work?.(taskId, twin);
  await sender.send({ ...taskRequest('tasks/cancel', taskId), label: Label.cancelling });
}

export const relayFlows: GatewayFlow[] = [
  {
    name: Case.stream,
    rule: 'gateway.stream-relayed',
    play: (sender, rig) => Promise.all(located(sender.run, rig, 'stream').map((tool) => twoStreams(sender, tool))),
  },
  {
    name: Case.cancel,
    rule: 'gateway.cancel-relayed',
    phase: 'disturb',
    play: (sender, rig) =>
      Promise.all(
        located(sender.run, rig, 'stream').map((tool) => asNewClient(sender, {}, (own) => cancelCall(own, tool))),
      ),
  },
  {
    name: Case.subscription,
    era: 'modern',
    rule: 'gateway.subscription-routed',
    phase: 'disturb',
    async play(sender, rig) {
      if (!sender.run.discovered.advertises('resources', 'subscribe'))
        notApplicable('the gateway does not advertise resources.subscribe');
      for (const { name, backend } of located(sender.run, rig, 'note', 'resources/list')) {
        const others = rig.backends.filter((other) => other !== backend);
        await listen(sender, { resourceSubscriptions: [name] }, { label: backend.name }, async (live) => {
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
    async play(sender, rig) {
      const { run } = sender;
      const meta = run.discovered.era === 'modern' ? CAPABLE : undefined;
      for (const { name } of located(run, rig, 'ask')) {
        await asNewClient(sender, { capabilities: { elicitation: {} } }, async (own) => {
          const request = probe(run, name);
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
    async play(sender, rig) {
      const { run } = sender;
      if (!run.discovered.hasTasks) notApplicable('the gateway does not advertise tasks');
      for (const tool of located(run, rig, 'task')) {
        const request = probe(run, tool.name);
        const [taskId] = await startTask(sender, request, Label.finishing);
        if (taskId === undefined) continue;
        await followTask(sender.fork(), request, taskId);
        await withOpenTask(sender, tool);
      }
    },
  },
  {
    name: Case.foreignTask,
    era: 'modern',
    rule: 'gateway.task-private',
    async play(sender, rig) {
      const { run } = sender;
      if (!run.discovered.hasTasks) notApplicable('the gateway does not advertise tasks');
      const identity = secondIdentity(run);
      await withOpenTask(sender, located(run, rig, 'task')[0], async (taskId) => {
        const twin = await sender.send(taskRequest('tasks/get', taskId));
        const inputResponses = { confirmed: { action: 'decline' } };
        for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
          const outgoing = taskRequest(method, taskId, method === 'tasks/update' ? { inputResponses } : {});
          await sender.send({ ...outgoing, identity, twin, label: Label.fault });
        }
      });
    },
  },
];
