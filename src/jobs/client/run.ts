import { digestOfCases } from '../../cases/digest.ts';
import { selectCases } from '../../cases/selection.ts';
import { ruleIdsOf } from '../../judge/define.ts';
import { UsageError } from '../../model/errors.ts';
import { packagePath } from '../../model/package.ts';
import type { CaseRecord, EraPolicy, Recording, Settings } from '../../model/recording.ts';
import { now } from '../../model/wire.ts';
import { readTrip } from '../../protocol/view.ts';
import { inPool } from '../../replay/pool.ts';
import type { Role } from './config.ts';
import { type Observed, TURNED_AWAY } from './observed.ts';
import { type Probe, type ProbeRun, runProbe } from './probe.ts';
import { jobRules } from './rules/index.ts';
import { loadScenarios, type Scenario } from './scenario.ts';
import { openScriptedServer, type Played } from './scripted/server.ts';

export interface ClientOptions {
  probes: Probe[];
  settings: Settings;
  role: Role;
  era: EraPolicy;
  cases: string[];
  onlyOwnCases?: boolean;
  timeoutMs: number;
  concurrency: number;
  signal?: AbortSignal;
  onProgress?: (counts: { cases: number; exchanges: number }) => void;
}

/** A probe that fails this often before it has worked once is not started again. */
const FALSE_STARTS = 3;

interface Pairing {
  name: string;
  probe: Probe;
  scenario: Scenario;
  stopped?: CaseRecord['stopped'];
  run?: ProbeRun;
  exchanges: Played[];
}

function whyStopped(run: ProbeRun, exchanges: Played[], { era }: Scenario): CaseRecord['stopped'] {
  const refused =
    exchanges.some(({ label }) => label === TURNED_AWAY) && !exchanges.some((trip) => readTrip(trip).result);
  const couldNotRun = (fault: string) =>
    ({ outcome: 'could-not-run', reason: run.log.explain(`the probe ${fault}.`) }) as const;
  if ('fault' in run && !(refused && run.quit)) return couldNotRun(run.fault);
  const spoken = exchanges.filter(({ link }) => !link);
  if (spoken.length === 0) return couldNotRun('sent nothing to the URL in its last argument');
  if (!spoken.some((exchange) => exchange.era === era))
    return { outcome: 'not-applicable', reason: `the client did not speak the ${era} protocol` };
  if ('fault' in run)
    return { outcome: 'not-applicable', reason: `the server refused the client, and the probe ${run.fault}` };
  return undefined;
}

async function play(pairing: Pairing, { timeoutMs, settings, signal }: ClientOptions): Promise<void> {
  const { probe, scenario } = pairing;
  const scripted = await openScriptedServer(scenario);
  const run = await runProbe(probe, scenario.calls, scripted, { timeoutMs, limits: settings.limits, signal }).finally(
    scripted.close,
  );
  Object.assign(pairing, {
    run,
    exchanges: scripted.exchanges,
    stopped: whyStopped(run, scripted.exchanges, scenario),
  });
}

function whyNotStarted(probe: Probe, pairings: Pairing[], signal?: AbortSignal): string | undefined {
  if (signal?.aborted) return 'the run was interrupted';
  const tried = pairings.filter((pairing) => pairing.probe === probe && pairing.run);
  const hopeless = tried.length >= FALSE_STARTS && tried.every(({ stopped }) => stopped?.outcome === 'could-not-run');
  return hopeless ? 'not started, since the probe could not run any earlier scenario' : undefined;
}

function recordOf({ name, probe, scenario, stopped, run }: Pairing): CaseRecord {
  const observed: Observed | undefined = run && {
    probe: probe.name,
    scenario: scenario.name,
    era: scenario.era,
    calls: scenario.calls,
    outputs: 'outputs' in run && stopped?.outcome !== 'could-not-run' ? run.outputs : undefined,
  };
  return { name, stopped, observed };
}

/** Runs every probe against every scenario, each time with a server and a process of its own. */
export async function probeClients(options: ClientOptions): Promise<Recording> {
  const { probes, settings, role, era, cases, onlyOwnCases, signal } = options;
  if (onlyOwnCases && cases.length === 0) throw new UsageError('--only-cases needs your own scenarios: give --cases');
  const rules = ruleIdsOf(jobRules);
  const paths = onlyOwnCases ? cases : [packagePath('scenarios'), ...cases];
  const scenarios = loadScenarios(paths, new Set(rules), settings.limits.transcriptBytes);
  const pairings = scenarios.flatMap((scenario) =>
    probes.map((probe): Pairing => {
      const name = probes.length > 1 ? `${scenario.name}@${probe.name}` : scenario.name;
      return { name, probe, scenario, exchanges: [] };
    }),
  );
  const whyLeftOut = selectCases(settings, pairings, rules);
  const [startedAt, start] = [new Date().toISOString(), now()];
  const counts = { cases: 0, exchanges: 0 };

  await inPool(pairings, options.concurrency, async (pairing) => {
    const otherEra = era === 'legacy' && pairing.scenario.era === 'modern';
    const leftOut = otherEra ? 'left out by --era legacy' : whyLeftOut(pairing);
    const notStarted = whyNotStarted(pairing.probe, pairings, signal);
    if (leftOut) pairing.stopped = { outcome: 'not-applicable', reason: leftOut };
    else if (notStarted) pairing.stopped = { outcome: 'could-not-run', reason: notStarted };
    else await play(pairing, options);
    counts.cases++;
    counts.exchanges += pairing.exchanges.length;
    options.onProgress?.(counts);
  });

  const commands = probes.map(({ command }) => [command].flat().join(' '));
  return {
    job: 'client',
    startedAt,
    durationMs: Math.round(now() - start),
    target: {
      transport: 'http',
      name: probes.length > 1 ? probes.map(({ name }) => name).join(', ') : commands.join(),
    },
    settings,
    casesDigest: digestOfCases(scenarios),
    cases: pairings.map(recordOf),
    exchanges: pairings
      .flatMap(({ name, exchanges }) => exchanges.map((played) => ({ case: name, ...played })))
      .map((exchange, id) => ({ id, ...exchange })),
    notes: [],
    targetLog: pairings.find(({ run, stopped }) => run?.log.text && stopped?.outcome === 'could-not-run')?.run?.log
      .text,
    input: { role, era, probes: probes.map(({ name }, index) => ({ name, command: commands[index] })) },
  };
}
