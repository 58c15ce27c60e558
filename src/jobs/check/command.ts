import type { Command } from 'commander';
import { prepare } from '../../cli/context.ts';
import { finish } from '../../cli/finish.ts';
import { addExamples, addJudgingFlags, type Flags } from '../../cli/flags.ts';
import { recordTranscripts } from './recording.ts';

export function define(command: Command): void {
  addJudgingFlags(command)
    .argument('<transcript...>', 'files or folders of recorded transcripts')
    .action(async (paths: string[], flags: Flags) => {
      const context = await prepare(flags);
      await finish(await recordTranscripts(paths, context.settings), context);
    });
  addExamples(command, 'check transcripts/', 'check session.yaml --format junit --out reports/session');
}
