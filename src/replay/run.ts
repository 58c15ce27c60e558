import { messageOf, TargetError } from '../errors.ts';
import type { Job, Recording } from '../evidence/types.ts';
import { openTransport } from '../transport/open.ts';
import { now, type Target, type Transport } from '../transport/types.ts';
import { selectEra } from './era.ts';
import { ruleInput } from './facts.ts';
import { type Flow, PHASES } from './flow.ts';
import { challengeFlow } from './flows/auth.ts';
import { Lane } from './lane.ts';
import type { RunOptions } from './options.ts';
import { type Plan, planRun } from './plan.ts';
import { inPool } from './pool.ts';
import { endSession } from './session.ts';
import { CaseStop, Stage } from './stage.ts';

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
  /** Is given a way to read the recording while the cases run. */
  follow?: (soFar: () => Recording) => void;
}

export function targetName(target: Target): string {
  if (target.kind === 'http') return target.url;
  return target.kind === 'stdio' ? target.command.join(' ') : (target.module ?? 'an in-process handler');
}

async function play(stage: Stage, flow: Flow): Promise<void> {
  const record = stage.caseRecord(flow.name);
  const shares = !stage.http && !flow.ownProcess;
  let lane: Lane | undefined;
  try {
    if (stage.halted) throw new CaseStop('could-not-run', stage.halted);
    lane = new Lane(stage, flow.name, shares ? stage.main : stage.connect(stage.http ? stage.main.session : undefined));
    await flow.play(lane);
  } catch (error) {
    record.stopped = { outcome: error instanceof CaseStop ? error.outcome : 'harness-error', reason: messageOf(error) };
  } finally {
    await lane?.close();
  }
}

function whyNotHere({ era, transport }: Flow, stage: Stage): string | undefined {
  if (era !== 'both' && era !== stage.offer.era) return `it is for the ${era} era`;
  return transport && (transport === 'http') !== stage.http
    ? `it is for ${transport === 'http' ? 'HTTP' : transport}`
    : undefined;
}

async function playAll(stage: Stage, plan: Plan, { leaveOut, whyGiveUp }: Extension): Promise<void> {
  const chosen = plan.flows.filter((flow) => {
    const reason = whyNotHere(flow, stage) ?? leaveOut?.(flow) ?? plan.whyLeftOut(flow);
    stage.caseRecord(flow.name).stopped = reason ? { outcome: 'not-applicable', reason } : undefined;
    return !reason;
  });
  for (const phase of PHASES) {
    const flows = chosen.filter((flow) => (flow.phase ?? 'probe') === phase);
    // On stdio, lines that name no request could not be told apart if cases overlapped.
    const alone = !stage.http || phase === 'disturb' || phase === 'finish';
    await inPool(flows, alone ? 1 : stage.options.concurrency, (flow) => {
      const reason = whyGiveUp?.();
      if (reason) stage.halt(reason);
      return play(stage, flow);
    });
  }
  const opening = stage.offer.opening?.exchange.case as string;
  await endSession(new Lane(stage, opening, stage.main));
  const ranOwn = stage.exchanges.some((exchange) => plan.own.includes(exchange.case));
  if (stage.options.onlyOwnCases && !ranOwn) stage.halt('none of your cases applies to this server');
}

async function perform(stage: Stage, plan: Plan, extension: Extension): Promise<void> {
  try {
    stage.era = await selectEra(stage);
    if (stage.era.chosen) await playAll(stage, plan, extension);
    else if (stage.exchanges.at(-1)?.response?.status === 401) await play(stage, challengeFlow);
  } catch (error) {
    if (!(error instanceof CaseStop)) throw error;
    stage.halt(error.message);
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

  const stage = new Stage(options, transport);
  const interrupt = (): void => stage.halt('the run was interrupted');
  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();
  const soFar = (): Recording => ({
    ...known,
    durationMs: Math.round(now() - start),
    era: stage.era,
    cases: [...stage.cases.values()],
    exchanges: stage.exchanges,
    notes: [...stage.notes].sort(),
    incomplete: stage.halted,
    targetLog: transport.log() || undefined,
  });
  extension.follow?.(soFar);
  try {
    await perform(stage, plan, extension);
  } finally {
    signal?.removeEventListener('abort', interrupt);
    await transport.close();
  }
  return soFar();
}
