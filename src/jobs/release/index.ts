import type { Job } from '../job.ts';
import { configSection } from './config.ts';

export const healthJob: Job = {
  name: 'health',
  summary: 'Watch a deployed server for a while',
  title: 'Health of a deployment',
  reproducible: true,
  leavesServerToRun: true,
  configSection,
  loadRules: () => import('./health/rules.ts'),
  loadCommand: () => import('./health/command.ts'),
};

export const gateJob: Job = {
  name: 'gate',
  summary: 'Decide from evidence whether to promote, hold or roll back',
  title: 'Release gate',
  decides: true,
  casesStandAlone: true,
  loadRules: () => import('./gate/rules.ts'),
  loadCommand: () => import('./gate/command.ts'),
};
