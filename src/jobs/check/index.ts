import type { Job } from '../job.ts';
import { boundaries, explains } from '../proxy/presentation.ts';

export const checkJob: Job = {
  name: 'check',
  summary: 'Judge recorded transcripts offline',
  title: 'Recorded transcripts',
  boundaries,
  explains,
  hasOwnData: () => true,
  loadRules: () => import('./rules.ts'),
  loadCommand: () => import('./command.ts'),
};
