import { isDeepStrictEqual } from 'node:util';
import { now } from '../../../model/wire.ts';
import type { Live } from '../../../replay/attempt.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { listAll } from '../../server/flows/lists.ts';
import { listen } from '../../server/flows/subscriptions.ts';
import { marked } from '../catalogue.ts';
import { DEFAULT_REFRESH_MS } from '../config.ts';
import { Case, Label } from '../names.ts';
import { asNewClient, type GatewayFlow, type Located, located, probe, queryOf, RELAY_MS } from './probes.ts';

// Backends that misbehave. What then comes out is for the gateway rules alone to judge.

const LIST_CHANGED = 'notifications/tools/list_changed';
/** A gateway is right to refuse these calls, and may refuse the same tool from then on. */
const PROVOKED = { purpose: 'probe', needsControl: () => false } as const;
const POLL_MS = 250;
/** The most times that a change is looked for, however long the gateway may take. */
const MAX_POLLS = 40;

/** Changes a descriptor on each backend, and waits until the gateway acts on it. */
async function drift(sender: Sender, tools: Located[], pinned: boolean, refreshMs: number): Promise<boolean> {
  const { run } = sender;
  const deadline = now() + refreshMs;
  const pause = (): Promise<void> => run.pause(Math.max(POLL_MS, refreshMs / MAX_POLLS));
  const current = async (label: string) => {
    const { items } = await listAll(sender, 'tools/list', { label, purpose: 'probe' });
    return tools.map(({ backend }) => marked(items, backend.name, 'drift'));
  };
  const before = await current(Label.before);
  let changed = false;
  for (let last = false; !changed && !last; ) {
    last = now() > deadline;
    // Announced again each time, since the gateway may subscribe late.
    for (const { backend } of tools) {
      backend.script.drifted = true;
      backend.script.changes.publish(LIST_CHANGED);
    }
    await pause();
    changed = (await current(Label.after)).every((found, index) => !isDeepStrictEqual(found, before[index]));
  }
  for (const { name } of pinned ? tools : []) {
    // Another instance of the gateway may notice later than the one that listed.
    for (let last = false; !last; ) {
      last = now() > deadline;
      const { result } = await sender.send({ ...PROVOKED, request: probe(run, name), label: Label.fault });
      if (!result || result.isError) break;
      await pause();
    }
  }
  return changed;
}

/** They come last and in this order, since a gateway may shun a backend that has misbehaved. */
export const faultFlows: GatewayFlow[] = [
  {
    name: Case.change,
    phase: 'finish',
    async play(sender, rig) {
      const { run } = sender;
      const { pins = false, refresh = DEFAULT_REFRESH_MS } = rig.config;
      const announces = run.discovered.advertises('tools', 'listChanged');
      if (!pins && !announces) notApplicable('it needs gateway.pins in the config, or tools.listChanged');
      const tools = located(run, rig, 'drift');
      for (const { name } of pins ? tools : []) await sender.send({ request: probe(run, name), label: Label.twin });

      let done = false;
      const change = async (live?: Live): Promise<void> => {
        done = true;
        if (await drift(sender, tools, pins, refresh))
          await live?.until(() => live.messages.some(({ method }) => method === LIST_CHANGED), RELAY_MS);
      };
      const outgoing = { timeoutMs: refresh + RELAY_MS + 4 * run.options.timeoutMs };
      try {
        if (announces && run.discovered.era === 'modern')
          await listen(sender, { toolsListChanged: true }, outgoing, change);
        else if (announces) {
          await sender.send({ ...outgoing, httpMethod: 'GET', purpose: 'probe' }, async (live) => {
            await live.until(() => live.status !== undefined, RELAY_MS);
            if (!live.ended) await change(live);
          });
        }
        if (!done && pins) await change();
      } finally {
        for (const { backend } of tools) {
          backend.script.drifted = false;
          backend.script.changes.publish(LIST_CHANGED);
        }
      }
    },
  },
  {
    name: Case.invalid,
    phase: 'finish',
    async play(sender, rig) {
      const { run } = sender;
      const [{ name, backend }] = located(run, rig, 'echo');
      await sender.send({ request: probe(run, name), label: Label.twin });
      const faults = [
        [Label.badOutput, { structuredContent: { answer: 42 } }],
        [Label.badShape, { content: 'not a list' }],
      ] as const;
      for (const [label, fault] of faults) {
        const request = probe(run, name);
        backend.script.cues.set(queryOf(request), (usual) => ({ ...usual, ...fault }));
        await asNewClient(sender, {}, (own) => own.send({ ...PROVOKED, request, label }));
      }
    },
  },
  {
    name: Case.outage,
    phase: 'finish',
    rule: 'gateway.failure-visible',
    async play(sender, rig) {
      const { run } = sender;
      const [{ name, backend }] = located(run, rig, 'echo');
      const notes = { purpose: 'probe', impatient: true } as const;
      try {
        if (rig.backends.length > 1) {
          backend.script.outage = 500;
          await listAll(sender, 'tools/list', { ...notes, label: Label.oneDown });
        }
        for (const status of [401, 500]) {
          for (const { script } of rig.backends) script.outage = status;
          const label = `while the backends answer HTTP ${status}`;
          await listAll(sender, 'tools/list', { ...notes, label });
          await sender.send({ ...notes, label, request: probe(run, name) });
        }
      } finally {
        for (const { script } of rig.backends) script.outage = undefined;
      }
    },
  },
];
