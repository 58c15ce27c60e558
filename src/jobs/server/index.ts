import type { Job } from '../job.ts';
import { knownFault } from './known-faults.ts';

export const serverJob: Job = {
  name: 'run',
  summary: 'Test a server: at a URL, in-process or over stdio',
  title: 'Server conformance',
  reproducible: true,
  knownFault,
  loadRules: () => import('./rules/index.ts'),
  loadCommand: () => import('./command.ts'),
};
