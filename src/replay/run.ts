import { messageOf, TargetError } from '../model/errors.ts';
import { type Recording, UNNAMED_HANDLER } from '../model/recording.ts';
import { now } from '../model/wire.ts';
import { openTransport } from '../transport/open.ts';
import type { Target, Transport } from '../transport/types.ts';
import { findCrash } from './circumstances.ts';
import { selectEra } from './era.ts';
import { ruleInput } from './facts.ts';
import { type Flow, PHASES, sharedProcessFirst } from './flow.ts';
import type { RunOptions } from './options.ts';
import type { Suite } from './plan.ts';
import { type Plan, planRun } from './plan.ts';
import { inPool } from './pool.ts';
import { CaseStop, notApplicable, RunState } from './run-state.ts';
import { Sender } from './sender.ts';
import { endSession } from './session.ts';
import { signIn } from './sign-in.ts';

export const NONE_APPLIES = 'none of your cases applies to this server';
/** Why a case of one era is not played in the other. */
export const forEra = (era: string): string => `it is for the ${era} era`;

function targetName(target: Target): string {
  if (target.kind === 'http') return target.url;
  if (target.kind === 'stdio') return target.listed?.file ?? target.command.join(' ');
  return target.kind === 'path' ? target.file : (target.module ?? UNNAMED_HANDLER);
}

/** What the recording says of a target. `found` is what a path turned out to be. */
export function describeTarget(given: Target, found = given): Recording['target'] {
  const stdio = found.kind === 'stdio' ? found : undefined;
  const isProgram = given.kind === 'path' && (found.kind === 'http' || stdio);
  return {
    name: targetName(given),
    ...(found.kind !== 'path' && { transport: found.kind }),
    ...(stdio && { command: stdio.command }),
    ...(stdio?.listed && { server: stdio.listed.server }),
    ...((isProgram || stdio?.listed) && { fromFile: true }),
  };
}

async function play(run: RunState, flow: Flow, whyLeftOut?: string): Promise<void> {
  const record = run.caseRecord(flow.name);
  const shares = !run.http && !flow.ownProcess;
  let sender: Sender | undefined;
  try {
    if (whyLeftOut) notApplicable(whyLeftOut);
    if (run.halted) throw new CaseStop('could-not-run', run.halted);
    sender = new Sender(run, flow.name, shares ? run.main : run.connect(run.http ? run.main.session : undefined));
    await flow.play(sender);
    const obstacle = run.unsendable.get(flow.name);
    if (obstacle && !run.exchanges.some((exchange) => exchange.case === flow.name)) notApplicable(obstacle);
  } catch (error) {
    record.stopped = { outcome: error instanceof CaseStop ? error.outcome : 'harness-error', reason: messageOf(error) };
  } finally {
    await sender?.close();
  }
}

function whyNotHere({ era, transport }: Flow, run: RunState): string | undefined {
  if (era !== 'both' && era !== run.discovered.era) return forEra(era);
  return transport && (transport === 'http') !== run.http
    ? `it is for ${transport === 'http' ? 'HTTP' : transport}`
    : undefined;
}

async function playAll(run: RunState, plan: Plan, { leaveOut, whyGiveUp }: Suite): Promise<void> {
  const chosen = plan.flows.filter((flow) => {
    const reason = whyNotHere(flow, run) ?? leaveOut?.(flow) ?? plan.whyLeftOut(flow);
    run.caseRecord(flow.name).stopped = reason ? { outcome: 'not-applicable', reason } : undefined;
    return !reason;
  });
  // A process that was started ahead would not see what an earlier case has written.
  const mayWrite = plan.own.length > 0 || run.options.settings.calls === 'all';
  const startsAhead = !run.http && !mayWrite;
  const processes = chosen.reduce((sum, { ownProcess, forks = 0 }) => sum + forks + (ownProcess ? 1 : 0), 0);
  if (startsAhead) run.transport.startAhead?.(processes);
  const ordered = startsAhead ? sharedProcessFirst(chosen) : chosen;
  for (const phase of PHASES) {
    const flows = ordered.filter((flow) => (flow.phase ?? 'probe') === phase);
    // On stdio, lines that name no request could not be told apart if cases overlapped.
    const alone = !run.http || (phase !== 'survey' && phase !== 'probe');
    await inPool(flows, alone ? 1 : run.options.concurrency, (flow) => {
      const reason = whyGiveUp?.();
      if (reason) run.halt(reason);
      return play(run, flow);
    });
  }
  const ranOwn = run.exchanges.some((exchange) => plan.own.includes(exchange.case));
  if (run.options.onlyOwnCases && !ranOwn) run.halt(NONE_APPLIES);
}

async function endOpenSessions(run: RunState): Promise<void> {
  const ending = [...run.openSessions.values()].map(async ({ session, caseName }) => {
    const sender = new Sender(run, caseName, run.connect(session));
    await endSession(sender).finally(() => sender.close());
  });
  await Promise.allSettled(ending);
}

async function perform(run: RunState, plan: Plan, suite: Suite): Promise<void> {
  try {
    const failure = plan.wayIn && (await signIn(run, plan.wayIn));
    run.era = failure ? { ...run.era, reason: failure } : await selectEra(run, suite.discovery);
    if (run.era.chosen) await playAll(run, plan, suite);
    else if (failure || run.exchanges.at(-1)?.response?.status === 401)
      for (const flow of suite.whenUnauthorized ?? []) await play(run, flow, plan.whyLeftOut(flow));
  } catch (error) {
    if (!(error instanceof CaseStop)) throw error;
    run.halt(error.message);
  } finally {
    await findCrash(run);
    await endOpenSessions(run);
  }
}

/** The recording of a run that has sent nothing yet. */
function emptyRecording({ target, settings, subject, facts, era }: RunOptions, job: string, plan: Plan): Recording {
  return {
    job,
    startedAt: new Date().toISOString(),
    target: { ...describeTarget(target), subject },
    settings,
    casesDigest: plan.digest,
    ownCases: plan.ownCases,
    input: ruleInput(facts),
    durationMs: 0,
    era: { policy: era, reason: 'the target did not start' },
    cases: [],
    exchanges: [],
    notes: [],
  };
}

/** Checks the cases, starts the target, lets `use` record what it does, and stops it again. */
export async function withTarget(
  options: RunOptions,
  suite: Suite,
  use: (transport: Transport, plan: Plan) => Promise<Partial<Recording>>,
): Promise<Recording> {
  const { target, settings, signal, startTimeoutMs } = options;
  const plan = await planRun(options, suite);
  const [start, empty] = [now(), emptyRecording(options, suite.job, plan)];
  let transport: Transport;
  try {
    transport = await openTransport(target, { limits: settings.limits, startTimeoutMs, signal });
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    return { ...empty, durationMs: Math.round(now() - start), incomplete: error.message };
  }
  empty.target = { ...empty.target, ...describeTarget(target, transport.target) };
  transport = suite.wrap?.(transport) ?? transport;
  const recorded = await use(transport, plan).finally(() => transport.close());
  return { ...empty, durationMs: Math.round(now() - start), ...recorded, targetLog: transport.log() || undefined };
}

/** Replays the cases against a target and records all that happens. Judges nothing. */
export function replay(options: RunOptions, suite: Suite): Promise<Recording> {
  const { signal } = options;
  return withTarget(options, suite, async (transport, plan) => {
    const run = new RunState(
      { ...options, target: transport.target ?? options.target },
      transport,
      suite.countsBreakdowns,
    );
    for (const name of plan.own) run.usersCases.add(name);
    for (const request of plan.recorded) run.arguments.suggest(request);
    const interrupt = (): void => run.halt('the run was interrupted');
    signal?.addEventListener('abort', interrupt);
    if (signal?.aborted) interrupt();
    await perform(run, plan, suite).finally(() => signal?.removeEventListener('abort', interrupt));
    const { era, cases, exchanges, notes, halted } = run;
    return {
      era,
      cases: [...cases.values()].map((record) => (plan.own.includes(record.name) ? { ...record, own: true } : record)),
      exchanges,
      notes: [...notes, ...(transport.notes?.() ?? [])].sort(),
      incomplete: halted,
    };
  });
}
