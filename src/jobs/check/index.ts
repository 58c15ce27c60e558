import type { Job } from '../job.ts';
export const checkJob: Job = {
  name: 'check',
  summary: 'Judge recorded transcripts offline',
  title: 'Recorded transcripts',
  hasOwnData: () => true,
  loadRules: () => import('./rules.ts'),
  loadCommand: () => import('./command.ts'),
};
