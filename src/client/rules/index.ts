import type { JobRules } from '../../rules/jobs.ts';

export const clientJob: JobRules = { sets: [] };
