import { join } from 'node:path';
import type { Config } from '../config/types.ts';
import { verify } from '../jobs/index.ts';
import type { Cli, JobConfig } from '../jobs/job.ts';
import { EVIDENCE_FILE } from '../yaml/output.ts';
import { browse } from './browser.ts';
import { chooseFrom } from './choose.ts';
import { prepare, runOptions } from './context.ts';
import { interruption, untilInterrupted } from './exit.ts';
import { finish } from './finish.ts';
import { addFlags } from './flags.ts';
import { complain, printLines, showProgress } from './output.ts';

/** What the command of the job with this name is handed. */
export function cliFor(name: string): Cli {
  const ownPart = (config: Config): JobConfig => ({ ...config, section: config.sections[name] ?? {} });
  return {
    addFlags,
    async prepare(flags, target) {
      const context = await prepare(flags, target);
      return {
        ...context,
        config: ownPart(context.config),
        evidenceFile: join(context.out, EVIDENCE_FILE),
        runOptions: () => runOptions(context),
        finish: (recording, afterwards) => finish(recording, context, afterwards),
      };
    },
    async readConfig(flags) {
      interruption();
      return ownPart((await chooseFrom(flags)).config);
    },
    verify,
    browse,
    printLines,
    complain,
    showProgress,
    untilInterrupted,
  };
}
