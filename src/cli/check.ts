import type { Command } from 'commander';
import { recordTranscripts } from '../transcript/check.ts';
import { prepare } from './context.ts';
import { finish } from './finish.ts';
import { addExamples, addJudgingFlags, type Flags } from './flags.ts';

export function define(command: Command): void {
  addJudgingFlags(command)
    .argument('<transcript...>', 'files or folders of recorded transcripts')
    .action(async (paths: string[], flags: Flags) => {
      const context = await prepare(flags);
      await finish(await recordTranscripts(paths, context.settings), context);
    });
  addExamples(command, 'check transcripts/', 'check session.yaml --format junit --out reports/session');
}
