import pLimit from 'p-limit';
import { digestOfCases } from '../../cases/digest.ts';
import { selectCases } from '../../cases/selection.ts';
import { ruleIdsOf } from '../../judge/define.ts';
import { groupBy } from '../../model/collections.ts';
import { UsageError } from '../../model/errors.ts';
import { packagePath } from '../../model/package.ts';
import type { EraPolicy, Recording, Settings } from '../../model/recording.ts';
import { now } from '../../model/wire.ts';
import type { Role } from './config.ts';
import { playOAuth } from './oauth/play.ts';
import { OAUTH_SCENARIOS } from './oauth/scenarios.ts';
import type { Pairing, Venue } from './pairing.ts';
import { PAYLOAD_CASES, playPayloads } from './payloads/play.ts';
import type { Probe } from './probe.ts';
import { jobRules } from './rules/index.ts';
import { loadScenarios } from './scenario.ts';
import { playSharing, sharingKey } from './sharing.ts';

export interface ClientOptions {
  probes: Probe[];
  settings: Settings;
  role: Role;
  era: EraPolicy;
  cases: string[];
  onlyOwnCases?: boolean;
  timeoutMs: number;
  concurrency: number;
  /** The run adds the secrets that it makes up. */
  secrets: string[];
  signal?: AbortSignal;
  onProgress?: (counts: { cases: number; exchanges: number }) => void;
}

/** A probe that fails this often before it has worked once is not started again. */
const FALSE_STARTS = 3;

function whyNotStarted(probe: Probe, pairings: Pairing[], signal?: AbortSignal): string | undefined {
  if (signal?.aborted) return 'the run was interrupted';
  const tried = pairings.filter((pairing) => pairing.probe === probe && pairing.observed);
  const hopeless = tried.length >= FALSE_STARTS && tried.every(({ stopped }) => stopped?.outcome === 'could-not-run');
  return hopeless ? `not started, since in every earlier scenario ${tried[0]?.stopped?.reason}` : undefined;
}

/** The selected pairings that have a probe and a key in common. */
function groupsOf<P extends Pairing>(pairings: P[], keyOf: (pairing: P) => string): P[][] {
  const selected = pairings.filter(({ stopped }) => !stopped);
  return [...groupBy(selected, (pairing) => `${pairing.probe.name} ${keyOf(pairing)}`).values()];
}

/** Runs every probe against every scenario. */
export async function probeClients(options: ClientOptions): Promise<Recording> {
  const { probes, settings, role, era, cases, onlyOwnCases, timeoutMs, concurrency, signal } = options;
  if (onlyOwnCases && cases.length === 0) throw new UsageError('--only-cases needs your own scenarios: give --cases');
  const rules = ruleIdsOf(jobRules);
  const paths = onlyOwnCases ? cases : [packagePath('scenarios'), ...cases];
  const scenarios = loadScenarios(paths, new Set(rules), settings.limits.transcriptBytes);
  const paired = <S extends Pairing['scenario']>(all: S[]): Pairing<S>[] =>
    all.flatMap((scenario) =>
      probes.map((probe) => {
        const name = probes.length > 1 ? `${scenario.name}@${probe.name}` : scenario.name;
        return { name, probe, scenario, exchanges: [] };
      }),
    );
  // A scenario of the user's keeps its name when a later release gives that name to a case of its own.
  const builtIn = <S extends Pairing['scenario']>(all: S[]): S[] =>
    onlyOwnCases ? [] : all.filter(({ name }) => !scenarios.some((scenario) => scenario.name === name));
  const scripted = paired(scenarios);
  const payloads = paired(builtIn(PAYLOAD_CASES));
  const signIns = paired(builtIn(OAUTH_SCENARIOS));
  const pairings: Pairing[] = [...scripted, ...payloads, ...signIns];
  const whyLeftOut = selectCases(settings, pairings, rules);
  for (const pairing of pairings) {
    const otherEra = era === 'legacy' && pairing.scenario.era === 'modern';
    const reason = otherEra ? 'left out by --era legacy' : whyLeftOut(pairing);
    if (reason) pairing.stopped = { outcome: 'not-applicable', reason };
  }

  const [startedAt, start] = [new Date().toISOString(), now()];
  const commands = probes.map(({ command }) => [command].flat().join(' '));
  const casesDigest = digestOfCases(scenarios);
  const recordingOf = (played: Pairing[]): Recording => ({
    job: 'client',
    startedAt,
    durationMs: Math.round(now() - start),
    target: {
      transport: 'http',
      name: probes.length > 1 ? probes.map(({ name }) => name).join(', ') : commands.join(),
    },
    settings,
    casesDigest,
    cases: played.map(({ name, stopped, observed }) => ({ name, stopped, observed })),
    exchanges: played
      .flatMap(({ name, exchanges }) => exchanges.map((exchange) => ({ case: name, ...exchange })))
      .map((exchange, id) => ({ id, ...exchange })),
    notes: [],
    targetLog: played.find(({ log, stopped }) => log && stopped?.outcome === 'could-not-run')?.log,
    input: { role, era, probes: probes.map(({ name }, index) => ({ name, command: commands[index] })) },
  });

  const inTurn = pLimit(concurrency);
  const venue: Venue = {
    options: { timeoutMs, limits: settings.limits, signal },
    secrets: options.secrets,
    recordingOf,
    turn: (group, work) =>
      inTurn(async () => {
        const reason = whyNotStarted((group[0] as Pairing).probe, pairings, signal);
        if (reason) for (const pairing of group) pairing.stopped = { outcome: 'could-not-run', reason };
        else await work();
        const done = pairings.filter(({ stopped, observed }) => stopped || observed);
        options.onProgress?.({ cases: done.length, exchanges: done.flatMap(({ exchanges }) => exchanges).length });
      }),
  };
  const endings = await Promise.allSettled([
    ...groupsOf(scripted, ({ scenario }) => sharingKey(scenario)).map((group) => playSharing(group, venue)),
    ...groupsOf(payloads, ({ scenario }) => (scenario.family === 'broken' ? 'broken' : scenario.era)).map((group) =>
      playPayloads(group, venue),
    ),
    ...groupsOf(signIns, () => '').map((group) => playOAuth(group, venue)),
  ]);
  for (const ending of endings) if (ending.status === 'rejected') throw ending.reason;
  return recordingOf(pairings);
}
