import type { Exchange, Recording } from '../../model/recording.ts';
import type { Flow } from '../../replay/flow.ts';
import type { RunOptions } from '../../replay/options.ts';
import { replay } from '../../replay/run.ts';
import { inEachEra } from '../server/run.ts';
import { serverSuite } from '../server/suite.ts';
import { type Exploration, explore } from './explore.ts';
import type { Failure } from './failures.ts';
import { CALLS_CASE } from './player.ts';
import { jobRules } from './rules.ts';

/** The cases that list what the server offers, and that fill the pool of values. */
const prepares = ({ phase, name, selfContained }: Flow): boolean =>
  (phase === 'survey' || (phase === 'exercise' && !selfContained)) && name.startsWith('golden-');

/** Only some exchanges, numbered afresh, with every reference between them following. */
function renumbered(exchanges: Exchange[]): Exchange[] {
  const ids = new Map(exchanges.map(({ id }, index) => [id, index]));
  const moved = (id: number | undefined): number | undefined => ids.get(id ?? -1);
  return exchanges.map((exchange, id) => ({
    ...exchange,
    id,
    twin: moved(exchange.twin),
    resumed: exchange.resumed?.flatMap((one) => moved(one) ?? []),
    argumentSources: exchange.argumentSources?.map((origin) => ({ ...origin, exchange: moved(origin.exchange) })),
  }));
}

async function fuzzEra(options: RunOptions, exploration: Exploration): Promise<Recording> {
  const flow: Flow = { name: CALLS_CASE, era: 'both', phase: 'finish', play: (sender) => explore(sender, exploration) };
  const suite = await serverSuite('fuzz', jobRules);
  const own = [...suite.flows.filter(prepares), flow];
  // One request at a time, so that their order depends on the seed alone.
  const recording = await replay({ ...options, concurrency: 1 }, { ...suite, flows: own, cases: [] });
  const { kept } = exploration;
  const exchanges = recording.exchanges.filter(
    ({ id, case: name }) => kept.size === 0 || kept.has(id) || !name.startsWith('fuzz-'),
  );
  // The other cases only prepare, so one that found nothing to do is not worth a line in the report.
  const cases = recording.cases.filter(
    ({ name, stopped, observed }) =>
      name === CALLS_CASE ||
      observed ||
      stopped?.outcome !== 'not-applicable' ||
      !suite.flows.some((one) => one.name === name) ||
      exchanges.some((exchange) => exchange.case === name),
  );
  return { ...recording, cases, exchanges: renumbered(exchanges) };
}

export async function fuzzServer(
  options: RunOptions,
  seed: number,
  seconds: number,
): Promise<{ recording: Recording; failures: Failure[] }> {
  const failures: Failure[] = [];
  const recording = await inEachEra(options, async (ofEra) => {
    const exploration: Exploration = { seed, seconds, rules: jobRules, kept: new Set(), failures: [] };
    const recorded = await fuzzEra(ofEra, exploration);
    // A bug that both eras show is saved once.
    const fresh = exploration.failures.filter(({ key }) => !failures.some((known) => known.key === key));
    for (const failure of fresh) {
      const isTaken = failures.some(({ name }) => name === failure.name);
      failures.push(isTaken ? { ...failure, name: `${failure.name}-legacy` } : failure);
    }
    return recorded;
  });
  return { recording, failures };
}
