import type { JobRules } from '../../rules/jobs.ts';

export const healthJob: JobRules = { sets: [] };
