import { ErrorCode } from '../protocol/constants.ts';
import { isBreakdown, isServed } from '../protocol/refusal.ts';
import { describeReply, isToolError, type View, viewOf } from '../protocol/view.ts';
import type { Watch } from './attempt.ts';
import { expecting, type Outgoing } from './outgoing.ts';
import type { Channel, RunState, Session } from './run-state.ts';
import { openSession } from './session.ts';

// After a failure, finds out whether the target still serves what it served before. If it does not, a token, a quota,
// a firewall or a restart may be the cause, and the judge blames nothing on that request.

/** The part of a `Sender` that a control needs. */
export interface ControlSender {
  run: RunState;
  channel: Channel;
  fork(): ControlSender;
  /** A sender on which the case under test has left no trace. */
  aside(session?: Session): ControlSender;
  send(outgoing: Outgoing, watch?: Watch): Promise<View>;
}

/** An operation that is expected to give a result is tried again if it fails by chance. */
const CONTROL = { purpose: 'control', expect: expecting('rpc.request-answered', { reply: 'result' }) } as const;
const AGAIN = 'a request that was served before';

/** Whether a server that has never served its simplest request has at least answered it. */
function lacksSimplest({ controls, discovered }: RunState, { code, modern, reply }: View): boolean {
  if (controls.hasServed(discovered.simplest.method)) return false;
  return modern ? reply !== undefined : code === ErrorCode.methodNotFound;
}

/** Names the tool call after which the server gave no more replies, if it was one. */
function suspectIn({ exchanges }: RunState): string {
  const lastAnswered = exchanges.findLastIndex(({ end }) => end === 'complete');
  const [answered, next] = exchanges.slice(Math.max(lastAnswered, 0)).map((exchange) => viewOf(exchange));
  const suspect = next?.method === 'tools/call' && next.exchange.end !== 'unreachable' ? next : answered;
  if (suspect?.method !== 'tools/call') return '';
  return `; the suspect is the call of ${suspect.params.name} in exchange ${suspect.exchange.id}`;
}

/** Ends the run if the target no longer serves even its simplest request, instead of failing once for each case. */
export async function checkLife(sender: ControlSender): Promise<void> {
  const { run } = sender;
  const ask = async (): Promise<void> => {
    const view = await sender.aside().send({ ...CONTROL, request: run.discovered.simplest, label: 'sign of life' });
    const { response, end, endDetail } = view.exchange;
    if (isServed(view) || lacksSimplest(run, view)) return;
    if (end === 'complete' || response?.status !== undefined)
      run.halt(`the target stopped serving: ${AGAIN} now gets ${describeReply(view)}`);
    else if (run.http) run.halt(`the target stopped answering: ${endDetail ?? end}${suspectIn(run)}`);
  };
  if (run.halted) return;
  run.lifeCheck ??= ask().finally(() => {
    run.lifeCheck = undefined;
  });
  await run.lifeCheck;
}

/** Sends the request on which the server died to a new process. Only a second death shows that it is the cause. */
async function repeatFatal(sender: ControlSender, { exchange }: View, outgoing: Outgoing, watched: boolean) {
  const own = sender.fork();
  const { session } = sender.channel;
  const notes = { purpose: 'control', label: 'restart' } as const;
  const { result } = await (session
    ? openSession(own, { ...notes, revision: session.revision, identity: session.identity })
    : own.send({ ...notes, request: sender.run.discovered.simplest }));
  if (!result) return;
  const watch: Watch = (live) => live.until(() => live.messages.length > 0);
  const again = { ...outgoing, ...notes, label: 'the same request again', once: true } as const;
  const { exchange: control } = await own.send(again, watched ? watch : undefined);
  control.repeats = exchange.id;
  exchange.control = control.id;
  // The try that followed found no server, so this one is the test after all.
  exchange.retried = undefined;
}

/** Once a run has ended because an HTTP server of ours died, finds out whether a request that was open killed it. */
export async function findCrash(run: RunState): Promise<void> {
  const { halted, transport, options } = run;
  if (!halted) return;
  for (const repeat of run.cutOff) {
    if (options.signal?.aborted) break;
    run.halted = undefined;
    // A server that does not start again leaves the request in doubt.
    await transport
      .restart?.()
      .then(repeat)
      .catch(() => undefined);
  }
  run.halted = halted;
}

/** A refusal may mean that the server has dropped the session, so the control goes there too if it is still in use. */
function sessionFor(failure: View, { channel: { session }, run }: ControlSender): Session | undefined {
  const isInUse = session?.confirmed && run.openSessions.has(session.id as string);
  return run.http && isInUse && !isBreakdown(failure) ? session : run.main.session;
}

async function repeatServed(sender: ControlSender, failure: View, once?: true): Promise<View | undefined> {
  const { run } = sender;
  const session = sessionFor(failure, sender);
  const control = run.controls.nearest(failure, session ? 'legacy' : 'modern');
  if (!control && !session) return undefined;
  // Before a legacy server has served anything, a ping stands in.
  const outgoing = control?.outgoing ?? { era: 'legacy', request: { method: 'ping' } };
  // A session belongs to the caller who opened it.
  const identity = session ? session.identity : outgoing.identity;
  const view = await sender.aside(session).send({ ...outgoing, ...CONTROL, identity, once, label: AGAIN });
  if (control) control.failed = !isServed(view) || isToolError(view);
  return control || view.code !== ErrorCode.methodNotFound ? view : undefined;
}

/** Follows the last of `tries` with a control, and notes that on each of them. */
export async function sendControl(sender: ControlSender, tries: View[], outgoing: Outgoing, watched: boolean) {
  const { run } = sender;
  const last = tries.at(-1) as View;
  // If nothing listened for the last try, the server died during an earlier one.
  const failure =
    (last.exchange.end === 'unreachable' && tries.find(({ exchange }) => exchange.end === 'reset')) || last;
  const note = (control: View['exchange']['control']): void => {
    for (const { exchange } of tries) exchange.control = control;
  };
  const isCutOff = failure.exchange.end === 'reset';
  const mayRepeat = run.permits.callsNoWriter(failure);
  if (isCutOff && !run.http && !mayRepeat) return;
  note('unsent');
  const repeat = () => repeatFatal(sender, failure, outgoing, watched);
  if (isCutOff && !run.http) return repeat();
  if (isCutOff && mayRepeat && run.transport.restart) run.cutOff.add(repeat);
  const control = await repeatServed(sender, failure, outgoing.once);
  note(control?.exchange.id);
  if (control && isServed(control)) {
    run.controls.vouchFor(failure);
    run.cutOff.delete(repeat);
  } else if (!outgoing.once && (control || isBreakdown(failure))) await checkLife(sender);
}
