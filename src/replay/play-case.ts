import { eventsMatch } from '../cases/answers.ts';
import { captured } from '../cases/captures.ts';
import { fill } from '../cases/variables.ts';
import type { Answer, Capture, LiveCase, LiveStep } from '../model/case.ts';
import { EXPECTATION_RULE } from '../model/evidence.ts';
import { entriesOf, type JsonObject } from '../model/json.ts';
import { now } from '../model/wire.ts';
import type { View } from '../protocol/view.ts';
import type { Watch } from './attempt.ts';
import type { Flow } from './flow.ts';
import { actAs, identityNamed, overHttp } from './identities.ts';
import { expectsRefusal, type Item, SOURCES } from './items.ts';
import { expecting, type Outgoing } from './outgoing.ts';
import { CaseStop, NotPermitted, notApplicable, type RunState } from './run-state.ts';
import type { Sender } from './sender.ts';
import { endSession, openSession } from './session.ts';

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

/** A subscription never ends by itself: listen until it has shown what the case looks for. */
function watchOf({ request }: LiveStep, anyOf: Answer[]): Watch | undefined {
  if (request?.method !== 'subscriptions/listen') return undefined;
  const wanted = anyOf.flatMap(({ events }) => (events ? [events] : []));
  return (live) =>
    live.until(() =>
      wanted.length > 0 ? wanted.some((events) => eventsMatch(events, live.messages)) : live.messages.length > 0,
    );
}

function capture(view: View, captures: Record<string, Capture>, variables: JsonObject): void {
  for (const [name, source] of Object.entries(captures)) {
    variables[name] = captured(view, source);
    const what = typeof source === 'string' ? source : `match in ${source.path}`;
    if (variables[name] === undefined)
      throw new CaseStop('could-not-run', `the reply has no ${what} to capture as ${name}`);
  }
}

async function pollUntilSettled(sender: Sender, outgoing: Outgoing): Promise<View> {
  const deadline = now() + sender.run.options.timeoutMs;
  for (let polls = 0; ; polls++) {
    const view = await sender.send(outgoing);
    if (view.result?.status !== 'working') return view;
    view.exchange.retried = true;
    if (now() > deadline) throw new CaseStop('could-not-run', 'a task was still at work after the timeout');
    await sender.run.pause(Math.min(Math.max(Number(view.result.pollIntervalMs) || 0, 2 ** polls), 1_000));
  }
}

async function playStep(sender: Sender, step: LiveStep, live: LiveCase, item: Item | undefined): Promise<View> {
  const { run } = sender;
  const { rule = EXPECTATION_RULE, expect, request } = step;
  const anyOf = [expect ?? []].flat();
  const { headers, meta, twin } = item?.shared ?? {};
  const served = item?.twin ?? run.discovered.servedBy(String(request?.method))[0]?.view ?? run.discovered.opening;
  const outgoing: Outgoing = {
    ...step,
    headers: { ...headers, ...step.headers },
    meta: { ...meta, ...step.meta },
    identity: step.identity && overHttp(run, identityNamed(run, step.identity)),
    era: live.opening && 'legacy',
    label: [item?.label, step.label].filter(Boolean).join(item?.separator ?? ', ') || undefined,
    expect: expect && { rule, anyOf },
    twin: twin ?? (expectsRefusal(step) ? served : undefined),
  };
  const send = (on: Sender) =>
    step.settles ? pollUntilSettled(on, outgoing) : on.send(outgoing, watchOf(step, anyOf));
  return step.connection ? actAs(sender, outgoing.identity, send) : send(sender);
}

/** Returns whether any step applied to the item. */
async function playSteps(sender: Sender, live: LiveCase, item: Item | undefined, builtIn: boolean): Promise<boolean> {
  const variables: JsonObject = { item: item?.values };
  let applied = false;
  const open: Promise<void>[] = [];
  const play = async (step: LiveStep): Promise<void> => {
    try {
      if (step.delayMs) await sender.run.pause(step.delayMs);
      capture(await playStep(sender, step, live, item), step.capture ?? {}, variables);
    } catch (error) {
      // A built-in step that alters a tool's name may hit another tool's, and is then left out. A user's step never is.
      if (!(error instanceof NotPermitted && builtIn)) throw error;
    }
  };
  for (const template of live.steps) {
    if (!template.overlaps) await Promise.all(open.splice(0));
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

async function playInOwnSession(sender: Sender, live: LiveCase): Promise<void> {
  await openSession(sender, { ...live.opening, expect: expecting(EXPECTATION_RULE, { reply: 'result' }) });
  if (!sender.channel.session) throw new CaseStop('could-not-run', 'no legacy session could be opened');
  await playSteps(sender, live, undefined, false).finally(() => endSession(sender));
}

/** Makes a case from a file playable. */
export function flowOf(live: LiveCase, builtIn: boolean): Flow {
  const { name, era, transport, each, steps } = live;
  const rules = new Set(steps.map(({ rule }) => rule));
  const ownProcess = live.connection === 'new' || live.opening !== undefined;
  return {
    name,
    era,
    transport,
    rule: rules.size === 1 ? steps[0]?.rule : undefined,
    // A user's cases may change the server's state and depend on their order.
    phase: builtIn ? 'probe' : 'disturb',
    ownProcess,
    selfContained: !each || ['simplest-request', 'tool', 'prompt', 'resource', 'paged-list'].includes(each),
    async play(sender) {
      const { run } = sender;
      checkRequirements(run, live.requires);
      if (live.opening) return playInOwnSession(sender, live);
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
