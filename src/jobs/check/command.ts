import type { Command } from 'commander';
import { addExamples } from '../flags.ts';
import type { Cli, SharedFlags } from '../job.ts';
import { recordTranscripts } from './recording.ts';

export function define(command: Command, cli: Cli): void {
  cli
    .addFlags(command, 'judging')
    .argument('<transcript...>', 'files or folders of recorded transcripts')
    .action(async (paths: string[], flags: SharedFlags) => {
      const { settings, finish } = await cli.prepare(flags);
      await finish(recordTranscripts(paths, settings));
    });
  addExamples(command, 'check transcripts/', 'check session.yaml --format junit --out reports/session');
}
