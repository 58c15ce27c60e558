import type { Era } from '../../model/case.ts';
import { joinEras } from '../../model/eras.ts';
import type { CaseRecord, Recording } from '../../model/recording.ts';
import { refusesEra, viewOf } from '../../protocol/view.ts';
import { INITIALIZE_CASE } from '../../replay/era.ts';
import type { RunOptions } from '../../replay/options.ts';
import type { Suite } from '../../replay/plan.ts';
import { forEra, NONE_APPLIES, replay } from '../../replay/run.ts';
import { issuerFlows } from './flows/issuer.ts';
import { jobRules } from './rules/index.ts';
import { serverSuite } from './suite.ts';

/** A run without the cases that it left to the run of the other era. */
function without(era: Era, run: Recording, other: Recording): Recording {
  return {
    ...run,
    cases: run.cases.filter(({ stopped }) => stopped?.reason !== forEra(era)),
    incomplete: run.incomplete === NONE_APPLIES && other.incomplete !== NONE_APPLIES ? undefined : run.incomplete,
  };
}

/** A run that proved no legacy era. Unless the server answered for itself, that era may have gone untested. */
function unproved(run: Recording): Recording {
  const handshake = run.exchanges.findLast((exchange) => exchange.case === INITIALIZE_CASE);
  const view = handshake && viewOf(handshake);
  const cause = run.incomplete ?? run.era?.reason;
  const stopped: CaseRecord['stopped'] =
    view && (view.result || refusesEra(view))
      ? { outcome: 'not-applicable', reason: `the legacy era is not served: ${cause}` }
      : { outcome: 'could-not-run', reason: `it is not known whether the legacy era is served: ${cause}` };
  const others = run.cases.filter(({ name }) => name !== INITIALIZE_CASE);
  return { ...run, cases: [{ name: INITIALIZE_CASE, stopped }, ...others] };
}

/** Under `--era all`, a run that proved the modern era is followed by one for the legacy era, which gets the first. */
export async function inEachEra(
  options: RunOptions,
  record: (options: RunOptions, first?: Recording) => Promise<Recording>,
): Promise<Recording> {
  const first = await record(options);
  if (options.era !== 'all' || first.era?.chosen !== 'modern') return first;
  if (options.signal?.aborted) return { ...first, incomplete: first.incomplete ?? 'the run was interrupted' };
  const second = await record({ ...options, era: 'legacy' }, first);
  if (!second.era?.chosen) return joinEras(first, unproved(second));
  return joinEras(without('legacy', first, second), without('modern', second, first));
}

export async function replayServer(options: RunOptions): Promise<Recording> {
  const suite = await serverSuite('run', jobRules);
  const whenUnauthorized = [...(suite.whenUnauthorized ?? []), ...issuerFlows];
  const whole = { ...suite, further: issuerFlows, whenUnauthorized };
  return inEachEra(options, (ofEra, first) => {
    if (!first) return replay(ofEra, whole);
    // A legacy recording speaks its own era in either run, and its writes must not be made twice.
    const spoken = new Set(first.exchanges.flatMap((exchange) => (exchange.era === 'legacy' ? exchange.case : [])));
    const isDone = (name: string) => spoken.has(name) && first.ownCases?.names.includes(name);
    // The authorization server is the same in both eras.
    const leaveOut: Suite['leaveOut'] = (flow) =>
      isDone(flow.name) || issuerFlows.includes(flow) ? forEra('modern') : suite.leaveOut?.(flow);
    return replay(ofEra, { ...whole, leaveOut });
  });
}
