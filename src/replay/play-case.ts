import { capturedBy } from '../cases/answers.ts';
import { fill } from '../cases/variables.ts';
import type { LiveCase, LiveStep } from '../model/case.ts';
import { entriesOf, type JsonObject } from '../model/json.ts';
import type { View } from '../protocol/view.ts';
import type { Flow } from './flow.ts';
import { actAs, identityNamed, obtainToken, overHttp } from './identities.ts';
import { expectsRefusal, type Item, SOURCES } from './items.ts';
import type { Outgoing } from './outgoing.ts';
import { outgoingOf, sendStep, Unlisted } from './play-step.ts';
import { CaseStop, NotPermitted, notApplicable, type RunState } from './run-state.ts';
import type { Sender } from './sender.ts';
import { openSession } from './session.ts';

function has({ discovered, permits, main }: RunState, trait: string): boolean {
  const special: Record<string, boolean> = {
    tasks: discovered.hasTasks,
    calls: permits.calls !== 'none',
    'modern-only': discovered.modernOnly,
    session: main.session?.id !== undefined,
  };
  return special[trait] ?? (trait === main.session?.revision || discovered.advertises(trait));
}

function checkRequirements(run: RunState, requires: string[]): void {
  for (const requirement of requires) {
    const trait = requirement.replace(/^no /, '');
    // "no tools" cannot be confirmed of a server that stated no capabilities at all.
    const unknown = trait !== requirement && !run.discovered.capabilities;
    if (unknown || has(run, trait) !== (trait === requirement)) notApplicable(`it requires: ${requirement}`);
  }
}

async function playStep(sender: Sender, step: LiveStep, item: Item | undefined): Promise<View> {
  const { run } = sender;
  const { request } = step;
  const { headers, meta, twin } = item?.shared ?? {};
  const served = item?.twin ?? run.discovered.servedBy(String(request?.method))[0]?.view ?? run.discovered.opening;
  const outgoing: Outgoing = {
    ...outgoingOf(step),
    headers: { ...headers, ...step.headers },
    meta: { ...meta, ...step.meta },
    identity: step.identity && overHttp(run, identityNamed(run, step.identity)),
    label: [item?.label, step.label].filter(Boolean).join(item?.separator ?? ', ') || undefined,
    twin: twin ?? (expectsRefusal(step) ? served : undefined),
  };
  const send = (on: Sender) => sendStep(on, step, outgoing);
  return step.connection ? actAs(sender, outgoing.identity, send) : send(sender);
}

/** Returns whether any step applied to the item. */
async function playSteps(sender: Sender, live: LiveCase, item: Item | undefined, builtIn: boolean): Promise<boolean> {
  const variables: JsonObject = { item: item?.values };
  let applied = false;
  /** The judge will fail the case, and its later steps would lack a value. */
  let failed = false;
  const open: Promise<void>[] = [];
  const play = async (step: LiveStep): Promise<void> => {
    try {
      if (step.delayMs) await sender.run.pause(step.delayMs);
      const values = capturedBy(step, await playStep(sender, step, item));
      Object.assign(variables, values);
      const [missing] = Object.entries(values).find(([, value]) => value === undefined) ?? [];
      if (missing && builtIn) throw new CaseStop('could-not-run', `the reply has nothing to capture as ${missing}`);
      failed ||= missing !== undefined;
    } catch (error) {
      if (error instanceof Unlisted) failed = true;
      // A built-in step that alters a tool's name may hit another tool's, and is then left out. A user's step never is.
      else if (!(error instanceof NotPermitted && builtIn)) throw error;
    }
  };
  for (const template of live.steps) {
    if (!template.overlaps) await Promise.all(open.splice(0));
    if (failed) break;
    const step = fill(template, variables);
    if (!step && item) continue;
    if (!step) throw new CaseStop('could-not-run', 'a step uses a part of a capture that the reply did not have');
    if (
      entriesOf(step.when).some(([member, value]) => item?.values[member] !== value) ||
      item?.allows?.(step) === false
    )
      continue;
    applied = true;
    open.push(play(step));
  }
  await Promise.all(open);
  return applied;
}

/** Makes a case from a file playable. */
export function flowOf(live: LiveCase, builtIn: boolean): Flow {
  const { name, era, transport, each, steps } = live;
  const rules = new Set(steps.map(({ rule }) => rule));
  return {
    name,
    era,
    transport,
    rule: rules.size === 1 ? steps[0]?.rule : undefined,
    // A user's case that repeats over what our own cases find must wait for them.
    phase: builtIn ? 'probe' : !each ? 'own' : 'disturb',
    ownProcess: live.connection === 'new',
    late: live.requires.some((requirement) => requirement.endsWith('modern-only')),
    selfContained: !each || ['simplest-request', 'tool', 'prompt', 'resource', 'paged-list'].includes(each),
    async play(sender) {
      const { run } = sender;
      checkRequirements(run, live.requires);
      for (const { identity } of steps) if (identity) await obtainToken(run, identity);
      if (live.recorded) return (await import('./play-recorded.ts')).playRecorded(sender, live);
      // Missing credentials are reported before a source sends anything.
      for (const { identity } of steps) if (identity) identityNamed(run, identity);
      const play = async (item?: Item, chosen = steps): Promise<boolean> => {
        if (run.discovered.era === 'legacy' && !sender.channel.session) await openSession(sender);
        return playSteps(sender, { ...live, steps: chosen }, item, builtIn);
      };
      return each ? SOURCES[each](sender, play, live) : play();
    },
  };
}
