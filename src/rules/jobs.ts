import type { Job, Judgement, Recording } from '../evidence/types.ts';
import type { Rule, RuleSet } from './define.ts';

export interface JobRules {
  sets: RuleSet[];
  /** Replaces the usual verdict, for a job that decides otherwise than by failed cases. */
  verdict?: (recording: Recording, usual: Judgement) => Partial<Judgement>;
}

const server = async (): Promise<JobRules> => ({ sets: (await import('./server/index.ts')).serverRules });

// Loaded on demand, so that `run` does not pay for the other jobs.
const JOBS: Partial<Record<Job, () => Promise<JobRules>>> = {
  run: server,
  check: server,
};

export function isJob(name: unknown): name is Job {
  return typeof name === 'string' && Object.hasOwn(JOBS, name);
}

export function loadRuleSets(job: Job): Promise<JobRules> {
  return (JOBS[job] as () => Promise<JobRules>)();
}

/** The rules of every job. */
export async function loadCatalogue(): Promise<Map<string, Rule>> {
  const jobs = await Promise.all(Object.values(JOBS).map((load) => load()));
  return new Map(jobs.flatMap(({ sets }) => sets.flatMap(({ rules }) => rules)).map((rule) => [rule.id, rule]));
}
