// Starting the probe takes most of a run's time, so scenarios whose servers look alike are played to one process.
// That can only pass a scenario. Any other result may be the doing of an earlier one, so it is played again alone.
import { judgeOf } from '../../judge/judge.ts';
import { jsonText } from '../../model/json.ts';
import { readTrip } from '../../protocol/view.ts';
import type { Call } from './observed.ts';
import { observedIn, type Pairing, playAlone, type Venue } from './pairing.ts';
import { callText, runProbe } from './probe.ts';
import { jobRules } from './rules/index.ts';
import type { Scenario } from './scenario.ts';
import { Script } from './scripted/script.ts';
import { openServer, type Played, perform } from './scripted/server.ts';
import { capabilitiesOf, toolError } from './scripted/stock.ts';

/** Follows the calls of each scenario, and tells the server to go on to the next. */
const END = { method: 'tools/call', params: { name: 'end_of_scenario', arguments: {} } } satisfies Call;

/** Equal for scenarios that may share a process. */
export function sharingKey(scenario: Scenario): string {
  const { name, era, endpoint, steps, shares } = scenario;
  const connectsAsUsual = era === 'modern' && steps.every((step) => readTrip(step).method !== 'server/discover');
  return shares && connectsAsUsual ? jsonText([endpoint, capabilitiesOf(scenario)]) : name;
}

/** What became of each scenario that the probe began. One that it did not finish has no `observed`. */
async function playTogether(pairings: Pairing<Scenario>[], { options }: Venue): Promise<Pairing<Scenario>[]> {
  const attempts = pairings.map((pairing) => ({ ...pairing, exchanges: [] as Played[] }));
  const { probe, scenario: first } = pairings[0] as Pairing<Scenario>;
  const scripts = pairings.map(({ scenario }) => new Script(scenario));
  const calls = pairings.flatMap(({ scenario }) => [...scenario.calls, END]).map(callText);
  let ended = 0;
  const server = await openServer({
    endpoint: first.endpoint,
    requests: calls.length + pairings.flatMap(({ scenario }) => scenario.steps).length,
    bytes: calls.join().length,
    answer(arrival, origin) {
      const at = Math.min(ended, pairings.length - 1);
      const asked = readTrip(arrival.trip);
      if (asked.params.name !== END.params.name)
        return perform(
          (scripts[at] as Script).cue(arrival.trip.request, origin),
          arrival,
          attempts[at]?.exchanges ?? [],
        );
      ended++;
      return perform({ era: first.era, response: toolError(asked) }, arrival, []);
    },
  });
  const patienceMs = options.timeoutMs / 4;
  const { lines, fault } = await runProbe(probe, { calls }, server, { ...options, patienceMs }).finally(server.close);
  // A fault after the last line belongs to no one scenario, and a missing END leaves the server a scenario behind.
  const inStep = lines.length < calls.length || (!fault && ended === pairings.length);
  return attempts.slice(0, inStep ? ended + 1 : undefined).map((attempt, index) => {
    const own = lines.splice(0, attempt.scenario.calls.length + 1);
    const isFinished = inStep && index < ended && own.length > attempt.scenario.calls.length;
    return isFinished ? { ...attempt, observed: observedIn(attempt, own.slice(0, -1)) } : attempt;
  });
}

export async function playSharing(pairings: Pairing<Scenario>[], venue: Venue): Promise<void> {
  if (pairings.length > 1) {
    await venue.turn(pairings, async () => {
      const attempts = await playTogether(pairings, venue);
      const judge = judgeOf(jobRules);
      const recording = venue.recordingOf(attempts.filter(({ observed }) => observed));
      const { results, findings } = judge.conclude(recording, judge.examine(recording));
      for (const [index, attempt] of attempts.entries()) {
        const passed = results.some(({ name, outcome }) => name === attempt.name && outcome === 'passed');
        if (passed && findings.every((finding) => finding.case !== attempt.name))
          Object.assign(pairings[index] as Pairing, attempt);
      }
    });
  }
  const open = pairings.filter(({ observed, stopped }) => !observed && !stopped);
  await Promise.all(open.map((pairing) => playAlone(pairing, venue)));
}
