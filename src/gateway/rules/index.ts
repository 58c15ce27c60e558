import type { JobRules } from '../../rules/jobs.ts';

export const gatewayJob: JobRules = { sets: [] };
