import { challengeFlow } from '../jobs/server/flows/auth.ts';
import { messageOf, TargetError } from '../model/errors.ts';
import type { Job, Recording } from '../model/recording.ts';
import { now } from '../model/wire.ts';
import { openTransport } from '../transport/open.ts';
import type { Target, Transport } from '../transport/types.ts';
import { selectEra } from './era.ts';
import { ruleInput } from './facts.ts';
import { type Flow, PHASES } from './flow.ts';
import type { RunOptions } from './options.ts';
import { type Plan, planRun } from './plan.ts';
import { inPool } from './pool.ts';
import { CaseStop, RunState } from './run-state.ts';
import { Sender } from './sender.ts';
import { endSession } from './session.ts';

/** How another job builds on a run. */
export interface Extension {
  job?: Job;
  /** Further cases. */
  flows?: Flow[];
  /** Why the job does not replay a case. */
  leaveOut?: (flow: Flow) => string | undefined;
  /** Why no further case is worth starting. */
  whyGiveUp?: () => string | undefined;
  /** Lets the job see or mark each request. */
  wrap?: (transport: Transport) => Transport;
}

export function targetName(target: Target): string {
  if (target.kind === 'http') return target.url;
  return target.kind === 'stdio' ? target.command.join(' ') : (target.module ?? 'an in-process handler');
}

async function play(run: RunState, flow: Flow): Promise<void> {
  const record = run.caseRecord(flow.name);
  const shares = !run.http && !flow.ownProcess;
  let sender: Sender | undefined;
  try {
    if (run.halted) throw new CaseStop('could-not-run', run.halted);
    sender = new Sender(run, flow.name, shares ? run.main : run.connect(run.http ? run.main.session : undefined));
    await flow.play(sender);
  } catch (error) {
    record.stopped = { outcome: error instanceof CaseStop ? error.outcome : 'harness-error', reason: messageOf(error) };
  } finally {
    await sender?.close();
  }
}

function whyNotHere({ era, transport }: Flow, run: RunState): string | undefined {
  if (era !== 'both' && era !== run.discovered.era) return `it is for the ${era} era`;
  return transport && (transport === 'http') !== run.http
    ? `it is for ${transport === 'http' ? 'HTTP' : transport}`
    : undefined;
}

async function playAll(run: RunState, plan: Plan, { leaveOut, whyGiveUp }: Extension): Promise<void> {
  const chosen = plan.flows.filter((flow) => {
    const reason = whyNotHere(flow, run) ?? leaveOut?.(flow) ?? plan.whyLeftOut(flow);
    run.caseRecord(flow.name).stopped = reason ? { outcome: 'not-applicable', reason } : undefined;
    return !reason;
  });
  for (const phase of PHASES) {
    const flows = chosen.filter((flow) => (flow.phase ?? 'probe') === phase);
    // On stdio, lines that name no request could not be told apart if cases overlapped.
    const alone = !run.http || phase === 'disturb' || phase === 'finish';
    await inPool(flows, alone ? 1 : run.options.concurrency, (flow) => {
      const reason = whyGiveUp?.();
      if (reason) run.halt(reason);
      return play(run, flow);
    });
  }
  const opening = run.discovered.opening?.exchange.case as string;
  await endSession(new Sender(run, opening, run.main));
  const ranOwn = run.exchanges.some((exchange) => plan.own.includes(exchange.case));
  if (run.options.onlyOwnCases && !ranOwn) run.halt('none of your cases applies to this server');
}

async function perform(run: RunState, plan: Plan, extension: Extension): Promise<void> {
  try {
    run.era = await selectEra(run);
    if (run.era.chosen) await playAll(run, plan, extension);
    else if (run.exchanges.at(-1)?.response?.status === 401) await play(run, challengeFlow);
  } catch (error) {
    if (!(error instanceof CaseStop)) throw error;
    run.halt(error.message);
  }
}

/** Replays the cases against a target and records all that happens. Judges nothing. */
export async function replay(options: RunOptions, extension: Extension = {}): Promise<Recording> {
  const { job = 'run', flows = [], wrap = (transport) => transport } = extension;
  const { target, settings, signal, subject, startTimeoutMs } = options;
  const plan = await planRun(options, job, flows);
  const start = now();
  const known = {
    job,
    startedAt: new Date().toISOString(),
    target: { transport: target.kind, name: targetName(target), subject },
    settings,
    casesDigest: plan.digest,
    input: ruleInput(options.facts),
  };

  let transport: Transport;
  try {
    transport = wrap(await openTransport(target, { limits: settings.limits, startTimeoutMs, signal }));
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    const era = { policy: options.era, reason: 'the target did not start' };
    return {
      ...known,
      durationMs: Math.round(now() - start),
      era,
      cases: [],
      exchanges: [],
      notes: [],
      incomplete: error.message,
    };
  }

  const run = new RunState(options, transport);
  const interrupt = (): void => run.halt('the run was interrupted');
  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();
  try {
    await perform(run, plan, extension);
  } finally {
    signal?.removeEventListener('abort', interrupt);
    await transport.close();
  }
  return {
    ...known,
    durationMs: Math.round(now() - start),
    era: run.era,
    cases: [...run.cases.values()],
    exchanges: run.exchanges,
    notes: [...run.notes].sort(),
    incomplete: run.halted,
    targetLog: transport.log() || undefined,
  };
}
