import { isDeepStrictEqual } from 'node:util';
import type { Live } from '../../replay/attempt.ts';
import { listAll } from '../../replay/flows/lists.ts';
import { listen } from '../../replay/flows/subscriptions.ts';
import type { Lane } from '../../replay/lane.ts';
import { notApplicable } from '../../replay/stage.ts';
import { now } from '../../transport/types.ts';
import { marked } from '../catalogue.ts';
import { DEFAULT_REFRESH_MS } from '../config.ts';
import { Case, Label } from '../names.ts';
import { asNewClient, type GatewayFlow, type Located, located, probe, queryOf, RELAY_MS } from './probes.ts';

// Backends that misbehave. What then comes out is for the gateway rules alone to judge.

const LIST_CHANGED = 'notifications/tools/list_changed';
const POLL_MS = 250;
/** The most times that a change is looked for, however long the gateway may take. */
const MAX_POLLS = 40;

/** Changes a descriptor on each backend, and waits until the gateway acts on it. */
async function drift(lane: Lane, tools: Located[], pinned: boolean, refreshMs: number): Promise<boolean> {
  const { stage } = lane;
  const deadline = now() + refreshMs;
  const pause = (): Promise<void> => stage.pause(Math.max(POLL_MS, refreshMs / MAX_POLLS));
  const current = async (label: string) => {
    const { items } = await listAll(lane, 'tools/list', { label, unjudged: true });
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
      const { result } = await lane.send({ request: probe(stage, name), label: Label.fault, unjudged: true });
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
    async play(lane, rig) {
      const { stage } = lane;
      const { pins = false, refresh = DEFAULT_REFRESH_MS } = rig.config;
      const announces = stage.offer.advertises('tools', 'listChanged');
      if (!pins && !announces) notApplicable('it needs gateway.pins in the config, or tools.listChanged');
      const tools = located(stage, rig, 'drift');
      for (const { name } of pins ? tools : []) await lane.send({ request: probe(stage, name), label: Label.twin });

      let done = false;
      const change = async (live?: Live): Promise<void> => {
        done = true;
        if (await drift(lane, tools, pins, refresh))
          await live?.until(() => live.messages.some(({ method }) => method === LIST_CHANGED), RELAY_MS);
      };
      const draft = { timeoutMs: refresh + RELAY_MS + 4 * stage.options.timeoutMs };
      try {
        if (announces && stage.offer.era === 'modern') await listen(lane, { toolsListChanged: true }, draft, change);
        else if (announces) {
          await lane.send({ ...draft, httpMethod: 'GET', unjudged: true }, async (live) => {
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
    async play(lane, rig) {
      const { stage } = lane;
      const [{ name, backend }] = located(stage, rig, 'echo');
      await lane.send({ request: probe(stage, name), label: Label.twin });
      const faults = [
        [Label.badOutput, { structuredContent: { answer: 42 } }],
        [Label.badShape, { content: 'not a list' }],
      ] as const;
      for (const [label, fault] of faults) {
        const request = probe(stage, name);
        backend.script.cues.set(queryOf(request), (usual) => ({ ...usual, ...fault }));
        await asNewClient(lane, {}, (own) => own.send({ request, label, unjudged: true }));
      }
    },
  },
  {
    name: Case.outage,
    phase: 'finish',
    rule: 'gateway.failure-visible',
    async play(lane, rig) {
      const { stage } = lane;
      const [{ name, backend }] = located(stage, rig, 'echo');
      const notes = { unjudged: true, impatient: true } as const;
      try {
        if (rig.backends.length > 1) {
          backend.script.outage = 500;
          await listAll(lane, 'tools/list', { ...notes, label: Label.oneDown });
        }
        for (const status of [401, 500]) {
          for (const { script } of rig.backends) script.outage = status;
          const label = `while the backends answer HTTP ${status}`;
          await listAll(lane, 'tools/list', { ...notes, label });
          await lane.send({ ...notes, label, request: probe(stage, name) });
        }
      } finally {
        for (const { script } of rig.backends) script.outage = undefined;
      }
    },
  },
];
