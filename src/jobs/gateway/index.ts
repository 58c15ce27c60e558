import type { Job } from '../job.ts';
import { configSection } from './config.ts';

export const gatewayJob: Job = {
  name: 'gateway',
  summary: 'Test a gateway in front of scripted backends',
  title: 'Gateway conformance',
  reproducible: true,
  configSection,
  loadRules: () => import('./rules/index.ts'),
  loadCommand: () => import('./command.ts'),
};
