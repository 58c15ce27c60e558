import { setTimeout as sleep } from 'node:timers/promises';
import { directViews } from '../../judge/views.ts';
import type { Recording } from '../../model/recording.ts';
import { now } from '../../model/wire.ts';
import { listingsIn } from '../../protocol/listing.ts';
import type { RunOptions } from '../../replay/options.ts';
import type { Suite } from '../../replay/plan.ts';
import { replay, withTarget } from '../../replay/run.ts';
import { serverSuite } from '../server/suite.ts';
import { Backends } from './backend/index.ts';
import { marked } from './catalogue.ts';
import { DEFAULT_WAIT_MS, type GatewayConfig } from './config.ts';
import { gatewayFlows } from './flows/index.ts';
import { TRAFFIC_CASE } from './names.ts';
import { jobRules } from './rules/index.ts';

const LONGEST_PAUSE_MS = 1_000;

/** Lists the tools until those of every backend are there: a gateway may start, connect or poll after we do. */
async function awaitGateway(options: RunOptions, suite: Suite, backends: Backends, waitMs: number) {
  const deadline = now() + waitMs;
  const settings = { ...options.settings, only: [], skip: [] };
  const brief = { ...options, settings, cases: [], onlyOwnCases: false };
  for (let pause = 100; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const recording = await replay(brief, {
      ...suite,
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
  const common = await serverSuite('gateway', jobRules);
  const suite = { ...common, further: gatewayFlows({ backends: backends.all, config }) };
  return withTarget(options, suite, async () => {
    const running = { ...options, target: { ...options.target, start: undefined } };
    const first = await awaitGateway(running, common, backends, config.wait ?? DEFAULT_WAIT_MS);
    return first.usable ? replay(running, suite) : first.recording;
  });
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
