import type { Recording } from '../../model/recording.ts';
import type { RunOptions } from '../../replay/options.ts';
import { replay } from '../../replay/run.ts';
import { jobRules } from './rules/index.ts';
import { serverSuite } from './suite.ts';

export async function replayServer(options: RunOptions): Promise<Recording> {
  return replay(options, await serverSuite('run', jobRules));
}
