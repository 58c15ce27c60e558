import { digestOfCases } from '../cases/digest.ts';
import { selectCases } from '../cases/selection.ts';
import { builtinCases } from '../jobs/server/builtin.ts';
import { FLOWS } from '../jobs/server/flows/index.ts';
import { loadJudge } from '../judge/judge.ts';
import type { LiveCase } from '../model/case.ts';
import type { Job } from '../model/recording.ts';
import { DISCOVER_CASE, INITIALIZE_CASE } from './era.ts';
import type { Flow } from './flow.ts';
import type { RunOptions } from './options.ts';
import { flowOf } from './play-case.ts';

export interface Plan {
  flows: Flow[];
  /** The names of the user's own cases. */
  own: string[];
  digest: string;
  /** Why a case is not replayed, whatever the target. */
  whyLeftOut(flow: Flow): string | undefined;
}

async function ownCases({ cases, settings }: RunOptions, rules: string[], taken: string[]): Promise<LiveCase[]> {
  if (cases.length === 0) return [];
  const { loadTranscripts } = await import('../cases/load.ts');
  const { asRegressionCase } = await import('../cases/regression.ts');
  return loadTranscripts(cases, new Set(rules), { maxBytes: settings.limits.transcriptBytes, taken }).map(
    (transcript) => ('live' in transcript ? transcript.live : asRegressionCase(transcript.recorded)),
  );
}

/** Loads and selects the cases. Every mistake in them is found here, before anything is sent. */
export async function planRun(options: RunOptions, job: Job, extra: Flow[]): Promise<Plan> {
  const { settings } = options;
  const { rules } = await loadJudge(job);
  const written = await builtinCases();
  const standard = [...FLOWS, ...written.map((live) => flowOf(live, true)), ...extra];
  const opening: Pick<Flow, 'name' | 'rule'>[] = [{ name: DISCOVER_CASE }, { name: INITIALIZE_CASE }];
  const own = await ownCases(
    options,
    [...rules.keys()],
    [...opening, ...standard].map(({ name }) => name),
  );
  const ownFlows = own.map((live) => flowOf(live, false));
  const flows = [...standard, ...ownFlows];

  const deselected = selectCases(settings, options.onlyOwnCases ? ownFlows : [...opening, ...flows], [...rules.keys()]);
  const unwanted = (flow: Flow): string | undefined =>
    options.onlyOwnCases && !ownFlows.includes(flow) ? 'only your own cases were asked for' : deselected(flow);
  const needsExercise = flows.some((flow) => !unwanted(flow) && !flow.selfContained && flow.phase !== 'survey');
  return {
    flows,
    own: own.map(({ name }) => name),
    digest: digestOfCases([...FLOWS.map(({ name }) => name), ...written, ...extra.map(({ name }) => name), ...own]),
    whyLeftOut(flow) {
      const rule = rules.get(flow.rule ?? '');
      if (rule?.level === 'POLICY' && !rule.always && settings.profile !== 'hardened')
        return 'it runs under --profile hardened';
      const reason = unwanted(flow);
      // Other cases build on what these find.
      const needed =
        flow.phase === 'survey' || (flow.phase === 'exercise' && needsExercise && !reason?.includes('--skip'));
      return needed ? undefined : reason;
    },
  };
}
