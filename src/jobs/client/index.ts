import type { Job } from '../job.ts';
import { configSection } from './config.ts';
import { diffSections } from './difference.ts';

export const clientJob: Job = {
  name: 'client',
  summary: 'Test a client against scripted servers',
  title: 'Client conformance',
  judgesRequests: true,
  configSection,
  diffSections,
  hasOwnData: () => true,
  loadRules: () => import('./rules/index.ts'),
  loadCommand: () => import('./command.ts'),
};
