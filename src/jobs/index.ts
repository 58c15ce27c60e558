import type { Verification, VerifyOptions } from '../evidence/verify.ts';
import type { Rule } from '../judge/define.ts';
import { rulesOf } from '../judge/define.ts';
import type { Judge } from '../judge/judge.ts';
import { judgeOf } from '../judge/judge.ts';
import { UsageError } from '../model/errors.ts';
import type { Presentation } from '../report/presentation.ts';
import { checkJob } from './check/index.ts';
import { clientJob } from './client/index.ts';
import { fuzzJob } from './fuzz/index.ts';
import { gatewayJob } from './gateway/index.ts';
import type { Job } from './job.ts';
import { proxyJob } from './proxy/index.ts';
import { gateJob, healthJob } from './release/index.ts';
import { serverJob } from './server/index.ts';
/** A job may import from the folders of those before it. */
export const JOBS: Job[] = [serverJob, fuzzJob, clientJob, proxyJob, gatewayJob, checkJob, healthJob, gateJob];

export const jobNamed = (name: string): Job | undefined => JOBS.find((job) => job.name === name);

/** The judge of a job, with what the reports must know of it. */
export async function loadJudge(name: string): Promise<Judge & Presentation> {
  const job = jobNamed(name);
  if (!job) throw new UsageError(`there is no job ${name}`);
  return { ...job, ...judgeOf((await job.loadRules()).jobRules) };
}

/** The rules of every job. */
export async function loadCatalogue(): Promise<Map<string, Rule>> {
  const rules: Rule[] = [];
  for (const job of JOBS) rules.push(...rulesOf((await job.loadRules()).jobRules));
  return new Map(rules.map((rule) => [rule.id, rule]));
}

/** `source` is a path or a parsed document. Only a file that cannot be read throws, with a UsageError. */
export async function verify(source: string | object, options?: VerifyOptions): Promise<Verification> {
  const { verifyEvidence } = await import('../evidence/verify.ts');
  return verifyEvidence(source, (name) => jobNamed(name) && loadJudge(name), options);
}
