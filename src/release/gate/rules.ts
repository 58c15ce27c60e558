import type { JobRules } from '../../rules/jobs.ts';

export const gateJob: JobRules = { sets: [] };
