import type { Era } from '../../model/case.ts';
import { jsonText } from '../../model/json.ts';
import type { CaseRecord, Recording } from '../../model/recording.ts';
import { readTrip } from '../../protocol/view.ts';
import { type Observed, TURNED_AWAY } from './observed.ts';
import { callText, outputsOf, type Probe, type ProbeOptions, type ProbeRun, runProbe } from './probe.ts';
import type { Scenario } from './scenario.ts';
import { Script } from './scripted/script.ts';
import { openServer, type Played, perform } from './scripted/server.ts';

/** One probe in one scenario: a case of the run. Playing it fills in the rest. */
export interface Pairing<S = { name: string; era?: Era }> {
  name: string;
  probe: Probe;
  scenario: S;
  exchanges: Played[];
  stopped?: CaseRecord['stopped'];
  observed?: Observed;
  log?: string;
}

/** What the run gives to whatever plays its pairings. */
export interface Venue {
  options: ProbeOptions;
  /** Takes the values that must be kept out of the evidence. */
  secrets: string[];
  /** Does the work once a process may be started. If the probe is not to be started again, it stops the pairings. */
  turn(pairings: Pairing[], work: () => Promise<void>): Promise<void>;
  recordingOf(pairings: Pairing[]): Recording;
}

export const couldNotRun = ({ log }: ProbeRun, fault: string): CaseRecord['stopped'] => ({
  outcome: 'could-not-run',
  reason: log.explain(`the probe ${fault}.`),
});

export function whyStopped(run: ProbeRun, exchanges: Played[], era: Era): CaseRecord['stopped'] {
  const refused =
    exchanges.some(({ label }) => label === TURNED_AWAY) && !exchanges.some((trip) => readTrip(trip).result);
  if (run.fault && !(refused && run.quit)) return couldNotRun(run, run.fault);
  const spoken = exchanges.filter(({ link }) => !link);
  if (spoken.length === 0) return couldNotRun(run, 'sent nothing to the URL in its last argument');
  if (!spoken.some((exchange) => exchange.era === era))
    return { outcome: 'not-applicable', reason: `the client did not speak the ${era} protocol` };
  if (run.fault)
    return { outcome: 'not-applicable', reason: `the server refused the client, and the probe ${run.fault}` };
  return undefined;
}

export function observedIn({ probe, scenario }: Pairing<Scenario>, lines: string[] | undefined): Observed {
  const { name, era, calls } = scenario;
  return { probe: probe.name, scenario: name, era, calls, outputs: lines && outputsOf(lines) };
}

/** Plays a scenario with a server and a process of its own. */
export function playAlone(pairing: Pairing<Scenario>, { turn, options }: Venue): Promise<void> {
  return turn([pairing], async () => {
    const { probe, scenario, exchanges } = pairing;
    const script = new Script(scenario);
    const server = await openServer({
      endpoint: scenario.endpoint,
      requests: scenario.steps.length,
      bytes: jsonText(scenario.calls).length,
      answer: (arrival, origin) => perform(script.cue(arrival.trip.request, origin), arrival, exchanges),
    });
    const run = await runProbe(probe, { calls: scenario.calls.map(callText) }, server, options).finally(server.close);
    pairing.stopped = whyStopped(run, exchanges, scenario.era);
    const kept = !run.fault && pairing.stopped?.outcome !== 'could-not-run';
    pairing.observed = observedIn(pairing, kept ? run.lines : undefined);
    pairing.log = run.log.text;
  });
}
