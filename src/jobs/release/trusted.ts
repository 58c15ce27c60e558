import { UsageError } from '../../model/errors.ts';
import type { Evidence } from '../../model/evidence.ts';
import type { Verify } from '../job.ts';

/** Evidence that a flag names: it must verify, and come from one of these commands. */
export async function trustedEvidence(file: string, jobs: string[], verify: Verify): Promise<Evidence> {
  const { ok, evidence, problems, rederived } = await verify(file);
  if (!ok || !evidence) throw new UsageError(`${file}: it does not verify: ${problems[0]}`);
  if (!jobs.includes(evidence.job))
    throw new UsageError(`${file}: it is the evidence of ${evidence.job}, not of ${jobs.join(' or ')}`);
  // Health figures feed later decisions, and a file that names another build verifies whatever figures it states.
  return evidence.job === 'health' ? { ...evidence, ...rederived } : evidence;
}
