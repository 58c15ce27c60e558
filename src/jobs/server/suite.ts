import type { JobRules } from '../../judge/define.ts';
import { isHardenedOnly, ruleIdsOf, rulesOf } from '../../judge/define.ts';
import { expecting } from '../../replay/outgoing.ts';
import type { Suite } from '../../replay/plan.ts';
import { builtinCases } from './builtin.ts';
import { challengeFlow } from './flows/auth.ts';
import { FLOWS } from './flows/index.ts';
/** The server's cases, for `run` and for each job that has a server in front of it. */
export async function serverSuite(job: string, jobRules: JobRules): Promise<Suite> {
  return {
    job,
    rules: ruleIdsOf(jobRules),
    hardenedOnly: rulesOf(jobRules)
      .filter(isHardenedOnly)
      .map(({ id }) => id),
    flows: FLOWS,
    cases: await builtinCases(),
    discovery: expecting('discover.implemented', { reply: 'result' }),
    whenUnauthorized: [challengeFlow],
  };
}
