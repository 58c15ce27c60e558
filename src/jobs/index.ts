import type { Rule, RuleSet } from '../judge/define.ts';
import type { Judgement } from '../model/evidence.ts';
import type { Job, Recording } from '../model/recording.ts';

export interface JobRules {
  sets: RuleSet[];
  /** Replaces the usual verdict, for a job that decides otherwise than by failed cases. */
  verdict?: (recording: Recording, usual: Judgement) => Partial<Judgement>;
}

async function runJob(): Promise<JobRules> {
  const [{ serverRules }, { pinRules }] = await Promise.all([
    import('./server/rules/index.ts'),
    import('./server/rules/pins.ts'),
  ]);
  return { sets: [...serverRules, pinRules] };
}

const proxyJob = async (): Promise<JobRules> => (await import('./proxy/rules/index.ts')).proxyJob;

// Loaded on demand, so that `run` does not pay for the other jobs.
const JOBS: Record<Job, () => Promise<JobRules>> = {
  run: runJob,
  // A recorded transcript may hold the three views of a proxy.
  check: proxyJob,
  proxy: proxyJob,
  client: async () => (await import('./client/rules/index.ts')).clientJob,
  gateway: async () => (await import('./gateway/rules/index.ts')).gatewayJob,
  health: async () => (await import('./release/health/rules.ts')).healthJob,
  gate: async () => (await import('./release/gate/rules.ts')).gateJob,
};

export function isJob(name: unknown): name is Job {
  return typeof name === 'string' && Object.hasOwn(JOBS, name);
}

export function loadRuleSets(job: Job): Promise<JobRules> {
  return JOBS[job]();
}

/** The rules of every job. */
export async function loadCatalogue(): Promise<Map<string, Rule>> {
  const jobs: JobRules[] = [];
  for (const load of Object.values(JOBS)) jobs.push(await load());
  return new Map(jobs.flatMap(({ sets }) => sets.flatMap(({ rules }) => rules)).map((rule) => [rule.id, rule]));
}
