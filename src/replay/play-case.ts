import { eventsMatch } from '../cases/answers.ts';
import { fill } from '../cases/variables.ts';
import type { Answer, LiveCase, LiveStep } from '../model/case.ts';
import { dig, type JsonObject, splitPath } from '../model/json.ts';
import { now } from '../model/wire.ts';
import { headerValue } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';
import type { Watch } from './attempt.ts';
import type { Flow } from './flow.ts';
import { ITEMS, type Item } from './items.ts';
import { CaseStop, NotPermitted, notApplicable, type RunState } from './run-state.ts';
import { expecting, type Outgoing, type Sender } from './sender.ts';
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
    // Without capabilities nothing is known to be missing.
    const unknown = trait !== requirement && !run.discovered.capabilities;
    if (unknown || has(run, trait) !== (trait === requirement)) notApplicable(`it requires: ${requirement}`);
  }
}

const isRefusal = ({ error, reply, status }: Answer): boolean =>
  error !== undefined || reply === 'refusal' || /^[45]/.test(String(status));

/** A subscription never ends by itself: listen until it has shown what the case looks for. */
function watchOf({ request }: LiveStep, anyOf: Answer[]): Watch | undefined {
  if (request?.method !== 'subscriptions/listen') return undefined;
  const wanted = anyOf.flatMap(({ events }) => (events ? [events] : []));
  return (live) =>
    live.until(() =>
      wanted.length > 0 ? wanted.some((events) => eventsMatch(events, live.messages)) : live.messages.length > 0,
    );
}

function capture(view: View, paths: Record<string, string>, variables: JsonObject): void {
  for (const [name, path] of Object.entries(paths)) {
    const header = /^headers\.(.+)/.exec(path)?.[1];
    variables[name] = header
      ? headerValue(view.exchange.response?.headers, header)
      : dig(view.reply, ...splitPath(path));
    if (variables[name] === undefined)
      throw new CaseStop('could-not-run', `the reply has no ${path} to capture as ${name}`);
  }
}

async function pollUntilSettled(sender: Sender, outgoing: Outgoing): Promise<View> {
  const deadline = now() + sender.run.options.timeoutMs;
  for (let polls = 0; ; polls++) {
    const view = await sender.send(outgoing);
    if (view.result?.status !== 'working') return view;
    view.exchange.expect = undefined;
    if (now() > deadline) throw new CaseStop('could-not-run', 'a task was still at work after the timeout');
    await sender.run.pause(Math.min(Math.max(Number(view.result.pollIntervalMs) || 0, 2 ** polls), 1_000));
  }
}

async function playSteps(sender: Sender, live: LiveCase, item: Item | undefined, builtIn: boolean): Promise<void> {
  const { discovered } = sender.run;
  const variables: JsonObject = { item: item?.values };
  for (const template of live.steps) {
    const step = fill(template, variables);
    if (!step && item) continue;
    if (!step) throw new CaseStop('could-not-run', 'a step uses a part of a capture that the reply did not have');
    const { rule = 'case.expectation', expect, capture: paths = {}, label, settles, ...stimulus } = step;
    const anyOf = [expect ?? []].flat();
    const served = item?.twin ?? discovered.servedBy(String(step.request?.method))[0]?.view ?? discovered.opening;
    try {
      const outgoing: Outgoing = {
        ...stimulus,
        era: live.opening && 'legacy',
        label: [item?.label, label].filter(Boolean).join(', ') || undefined,
        expect: expect && { rule, anyOf },
        twin: anyOf[0] && isRefusal(anyOf[0]) ? served : undefined,
      };
      const view = await (settles ? pollUntilSettled(sender, outgoing) : sender.send(outgoing, watchOf(step, anyOf)));
      capture(view, paths, variables);
    } catch (error) {
      // A near miss of one name can be the name of another tool. A user's own case is never dropped in silence.
      if (!(error instanceof NotPermitted && builtIn)) throw error;
    }
  }
}

async function playInOwnSession(sender: Sender, live: LiveCase): Promise<void> {
  await openSession(sender, { ...live.opening, expect: expecting('case.expectation', { reply: 'result' }) });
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
    selfContained: !each || ['simplest-request', 'tool', 'prompt', 'resource'].includes(each),
    async play(sender) {
      const { run } = sender;
      checkRequirements(run, live.requires);
      if (live.opening) return playInOwnSession(sender, live);
      const items = each ? ITEMS[each](run) : [undefined];
      if (items.length === 0) notApplicable(`the server offers no ${each?.replace('-', ' ')} to repeat it over`);
      if (run.discovered.era === 'legacy' && !sender.channel.session) await openSession(sender);
      for (const item of items) await playSteps(sender, live, item, builtIn);
    },
  };
}
