import type { Recording } from '../../model/recording.ts';
import type { RunOptions } from '../../replay/options.ts';
import type { Suite } from '../../replay/plan.ts';
import { replay } from '../../replay/run.ts';
import { jobRules } from './rules/index.ts';
import { serverSuite } from './suite.ts';

export async function replayServer(options: RunOptions, leaveOut?: Suite['leaveOut']): Promise<Recording> {
  return replay(options, { ...(await serverSuite('run', jobRules)), leaveOut });
}
