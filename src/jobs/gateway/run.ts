import { setTimeout as sleep } from 'node:timers/promises';
import { directViews } from '../../judge/views.ts';
import { TargetError } from '../../model/errors.ts';
import type { Recording } from '../../model/recording.ts';
import { now } from '../../model/wire.ts';
import { listingsIn } from '../../protocol/listing.ts';
import type { RunOptions } from '../../replay/options.ts';
import { planRun } from '../../replay/plan.ts';
import { replay, targetName } from '../../replay/run.ts';
import { openTransport } from '../../transport/open.ts';
import type { Transport } from '../../transport/types.ts';
import { Backends } from './backend/index.ts';
import { marked } from './catalogue.ts';
import { DEFAULT_WAIT_MS, type GatewayConfig } from './config.ts';
import { gatewayFlows } from './flows/index.ts';
import { TRAFFIC_CASE } from './names.ts';

const LONGEST_PAUSE_MS = 1_000;

/** Lists the tools until those of every backend are there: a gateway may start, connect or poll after we do. */
async function awaitGateway(options: RunOptions, backends: Backends, waitMs: number) {
  const deadline = now() + waitMs;
  const settings = { ...options.settings, only: [], skip: [] };
  const brief = { ...options, settings, cases: [], onlyOwnCases: false };
  for (let pause = 100; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const recording = await replay(brief, {
      job: 'gateway',
      leaveOut: ({ name }) => (name === 'golden-list-tools' ? undefined : 'no backend was reached'),
    });
    const tools = listingsIn(directViews(recording)).flatMap(({ items }) => items);
    const shown = backends.all.filter(({ name }) => marked(tools, name).length > 0).length;
    // A gateway that is up and refuses us will go on doing so.
    const status = recording.exchanges.at(-1)?.response?.status ?? 500;
    const refused = !recording.era?.chosen && status < 500;
    if (shown === backends.all.length || refused || now() > deadline || options.signal?.aborted)
      return { recording, usable: recording.era?.chosen !== undefined && (shown > 0 || backends.reached) };
    await sleep(pause);
  }
}

async function exercise(options: RunOptions, config: GatewayConfig, backends: Backends): Promise<Recording> {
  const flows = gatewayFlows({ backends: backends.all, config });
  // Finds mistakes in the choice of cases before anything is started.
  const plan = await planRun(options, 'gateway', flows);
  const { target, settings, startTimeoutMs, signal, subject } = options;
  let started: Transport;
  try {
    started = await openTransport(target, { limits: settings.limits, startTimeoutMs, signal });
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    return {
      job: 'gateway',
      startedAt: new Date().toISOString(),
      durationMs: 0,
      target: { transport: target.kind, name: targetName(target), subject },
      settings,
      era: { policy: options.era, reason: 'the target did not start' },
      casesDigest: plan.digest,
      cases: [],
      exchanges: [],
      notes: [],
      incomplete: error.message,
    };
  }
  try {
    const running = { ...options, target: { ...target, start: undefined } };
    const first = await awaitGateway(running, backends, config.wait ?? DEFAULT_WAIT_MS);
    const recording = first.usable ? await replay(running, { job: 'gateway', flows }) : first.recording;
    return { ...recording, targetLog: started.log() || undefined };
  } finally {
    await started.close();
  }
}

/** Hosts the backends, replays the cases against the gateway, and records both of its sides. Judges nothing. */
export async function replayGateway(options: RunOptions, config: GatewayConfig): Promise<Recording> {
  const settings = { ...options.settings, intermediary: true as const };
  const backends = await Backends.open(config, settings.limits);
  try {
    const recording = await exercise({ ...options, settings }, config, backends);
    const { cases, exchanges, input, incomplete } = recording;
    const { pins, roles } = config;
    return {
      ...recording,
      cases:
        cases.some(({ name }) => name === TRAFFIC_CASE) || !backends.reached
          ? cases
          : [...cases, { name: TRAFFIC_CASE }],
      exchanges: [...exchanges, ...backends.recorded(exchanges.length)],
      input: { ...input, backends: backends.all.map(({ name, url }) => ({ name, url })), pinned: pins, roles },
      incomplete: incomplete ?? backends.overflow,
    };
  } finally {
    await backends.close();
  }
}
