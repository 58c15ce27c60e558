import type { Job } from '../job.ts';

export const fuzzJob: Job = {
  name: 'fuzz',
  summary: "Search a server's tools for bugs, and shrink each to a case",
  title: 'Fuzzing',
  reproducible: true,
  leavesServerToRun: true,
  casesStandAlone: true,
  loadRules: () => import('./rules.ts'),
  loadCommand: () => import('./command.ts'),
};
