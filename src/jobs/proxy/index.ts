import { dig } from '../../model/json.ts';
import type { Job } from '../job.ts';
import { configSection } from './config.ts';
import { boundaries, explains } from './presentation.ts';

export const proxyJob: Job = {
  name: 'proxy',
  summary: 'Test a proxy between this command and its own origin',
  title: 'Proxy fidelity',
  reproducible: true,
  leavesServerToRun: true,
  boundaries,
  explains,
  configSection,
  hasOwnData: ({ input }) => dig(input, 'proxy', 'upstream') === undefined,
  loadRules: () => import('./rules/index.ts'),
  loadCommand: () => import('./command.ts'),
};
