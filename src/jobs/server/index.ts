import type { Job } from '../job.ts';
export const serverJob: Job = {
  name: 'run',
  summary: 'Test a server: at a URL, in-process or over stdio',
  title: 'Server conformance',
  reproducible: true,
  listsUnmetNeeds: true,
  loadRules: () => import('./rules/index.ts'),
  loadCommand: () => import('./command.ts'),
};
