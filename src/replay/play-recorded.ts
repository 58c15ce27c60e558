import { boundTo, capturedBy } from '../cases/answers.ts';
import { isNew } from '../cases/follow.ts';
import { mayTick } from '../cases/marks.ts';
import { outcomeOf } from '../cases/select.ts';
import { substituted } from '../cases/variables.ts';
import type { LiveCase, LiveStep } from '../model/case.ts';
import { EXPECTATION_RULE } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import { entriesOf } from '../model/json.ts';
import { now } from '../model/wire.ts';
import type { View } from '../protocol/view.ts';
import { anonymous, identityNamed } from './identities.ts';
import { expecting, type Identity } from './outgoing.ts';
import { outgoingOf, sendStep, Unlisted } from './play-step.ts';
import { CaseStop, type RunState } from './run-state.ts';
import type { Sender } from './sender.ts';
import { adopt, confirm, endSession, openSession } from './session.ts';

/** How often `--update-cases` repeats a read: this often, but after the first two only while there is time. */
const REPEATS = 12;
const REPEATING_MS = 2_000;
const TICK_MS = 1_050;
const REPEATABLE =
  /^(tools\/call|prompts\/get|resources\/read|completion\/complete|server\/discover|(?!tasks).*\/list)$/;

/** The caller of a recorded step. Undefined stands for the first identity, so it is never a fallback. */
function callerOf(run: RunState, { identity, expect }: LiveStep, { steps }: LiveCase): Identity | undefined {
  if (!identity) return undefined;
  const refused = [expect ?? []].flat().some(({ status }) => status === 401 || status === 403);
  const alone = identity === 'anonymous' && !refused && steps.every((step) => step.identity === identity);
  if (!run.http && alone) return undefined;
  if (!run.http)
    throw new CaseStop('not-applicable', `it was recorded as ${identity} over HTTP, and stdio has one caller`);
  // A run without credentials is anonymous already.
  if (identity === 'anonymous' && !run.access && anonymous(run).headers.length === run.options.headers.length)
    return undefined;
  return identityNamed(run, identity);
}

/** In the legacy era each caller speaks in a session that it opened itself, since a session may carry authority. */
class Sessions {
  readonly #open = new Map<string | undefined, Sender>();

  constructor(
    readonly sender: Sender,
    readonly live: LiveCase,
  ) {}

  async of(identity: Identity | undefined, step: LiveStep): Promise<Sender> {
    const { sender, live } = this;
    if (!live.opening) return sender;
    const known = this.#open.get(identity?.name);
    if (known && step.request?.method !== 'initialize') return known;
    const opensItself = step.request?.method === 'initialize';
    // On stdio a session is a process, so the shared one serves if it was opened in the same way.
    const isAlike =
      sender.channel.session?.revision === live.opening.revision && entriesOf(live.opening.capabilities).length === 0;
    if (!sender.run.http && sender.channel.session && isAlike && !opensItself) return sender;
    const own = sender.fork();
    own.channel.session = undefined;
    if (opensItself) return own;
    const mayBeRefused = [step.expect ?? []].flat().some(({ status }) => status === 401 || status === 403);
    const notes = mayBeRefused
      ? { purpose: 'probe' as const }
      : { expect: expecting(EXPECTATION_RULE, { reply: 'result' }) };
    await openSession(own, { ...live.opening, identity, ...notes });
    if (own.channel.session) this.#open.set(identity?.name, own);
    else if (!mayBeRefused) throw new CaseStop('could-not-run', 'no legacy session could be opened');
    return own;
  }

  /** Takes on the session that a replayed `initialize` opened, so that it is ended too. */
  async keep(own: Sender, view: View, identity: Identity | undefined): Promise<void> {
    adopt(own, view, identity);
    if (!own.channel.session) return;
    await confirm(own, { identity });
    this.#open.set(identity?.name, own);
  }

  async end(): Promise<void> {
    for (const own of this.#open.values()) await endSession(own);
  }
}

async function repeatsOf(sender: Sender, step: LiveStep, first: View, identity: Identity | undefined): Promise<View[]> {
  const { options, permits } = sender.run;
  const isPlain = first.reply && (first.result?.resultType ?? 'complete') === 'complete' && !first.result?.task;
  const isSafe =
    REPEATABLE.test(first.method ?? '') && permits.callsNoWriter(first) && first.params.requestState === undefined;
  if (!options.updatesCases || !isPlain || !isSafe) return [];
  const repeats: View[] = [];
  const deadline = now() + REPEATING_MS;
  const repeat = async (): Promise<void> => {
    const outgoing = { ...outgoingOf(step), identity, era: first.exchange.era };
    repeats.push(
      await sender.send({ ...outgoing, expect: undefined, purpose: 'probe', twin: first, needsControl: () => false }),
    );
  };
  while (repeats.length < REPEATS && (repeats.length < 2 || now() < deadline)) await repeat();
  const [answer = {}] = [step.expect ?? []].flat();
  if (mayTick(boundTo(answer, first), outcomeOf(first), repeats.map(outcomeOf))) {
    await sender.run.pause(TICK_MS);
    await repeat();
  }
  return repeats;
}

/** Sends the steps of a recorded transcript again, each as the caller that it was recorded with. */
export async function playRecorded(sender: Sender, live: LiveCase): Promise<void> {
  const { run } = sender;
  const variables: JsonObject = { ...live.supply };
  const sessions = new Sessions(sender, live);
  const unsent: string[] = [];
  /** Returns whether the later steps can follow. */
  const play = async (step: LiveStep): Promise<boolean> => {
    if (step.unsendable) throw new CaseStop('could-not-run', step.unsendable);
    const identity = callerOf(run, step, live);
    const own = await sessions.of(identity, step);
    const view = await sendStep(own, step, { ...outgoingOf(step), identity, era: live.opening && 'legacy' });
    if (step.request?.method === 'initialize') await sessions.keep(own, view, identity);
    const repeats = await repeatsOf(own, step, view, identity);
    const [{ capture = {} } = {}] = [step.expect ?? []].flat();
    Object.assign(variables, capturedBy({ capture, exact: true }, view));
    for (const [name, recorded] of Object.entries(step.tentative ?? {}))
      if (!isNew(capture[name] ?? '', view, repeats)) variables[name] = recorded;
    return Object.keys(capture).every((name) => variables[name] !== undefined);
  };
  try {
    for (const step of live.steps) {
      const goesOn = await play(substituted(step, variables)).catch((error) => {
        if (!(error instanceof CaseStop) || run.halted) throw error;
        if (error instanceof Unlisted) return step.harmless;
        unsent.push(`${step.place}, ${step.label}, was not sent: ${error.message}`);
        return step.harmless;
      });
      if (!goesOn) break;
    }
  } finally {
    await sessions.end();
  }
  if (unsent.length > 0) throw new CaseStop('could-not-run', someOf(unsent));
}

const someOf = ([first, ...others]: string[]): string =>
  `${first}${others.length > 0 ? ` (and ${others.length} more)` : ''}`;
