import { seal as sealWith } from '../../src/evidence/seal.ts';
import { loadJudge } from '../../src/jobs/index.ts';

/** Seals a recording with the judge of its job, which it returns too. */
export async function seal(recording, options) {
  const judge = await loadJudge(recording.job);
  return { ...sealWith(recording, judge, options), judge };
}
