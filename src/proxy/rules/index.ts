import type { JobRules } from '../../rules/jobs.ts';
import { serverRules } from '../../rules/server/index.ts';

export const proxyJob: JobRules = { sets: [...serverRules] };
