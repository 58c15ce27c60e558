import type { JobRules } from '../../judge/define.ts';
import { withBoundaries } from '../proxy/rules/blame.ts';
import { fidelity } from '../proxy/rules/fidelity.ts';
import { serverRules } from '../server/rules/index.ts';

const originRules: JobRules = {
  sets: serverRules,
  // Each transcript may come from another server, so nothing learnt from one applies to the next.
  split: ({ cases }) => cases.map((record) => [record]),
  fromFiles: true,
};

/** A transcript may also hold what the origin behind a proxy saw. */
export const jobRules: JobRules = {
  ...originRules,
  sets: [...serverRules, fidelity],
  verdict: (recording, usual) => ({ findings: withBoundaries(recording, usual.findings, originRules) }),
};
