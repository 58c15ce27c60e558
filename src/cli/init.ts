import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { CONFIG_FILE, defaultConfigFiles, emptyConfig } from '../config/load.ts';
import { configText } from '../config/template.ts';
import { seal } from '../evidence/seal.ts';
import { addExamples } from '../jobs/flags.ts';
import { loadJudge } from '../jobs/index.ts';
import { surveyServer } from '../jobs/server/survey.ts';
import { TargetError, UsageError } from '../model/errors.ts';
import { shellWord } from '../report/terminal/reproduce.ts';
import { assertWritable } from '../yaml/files.ts';
import { chooseFrom } from './choose.ts';
import { runOptions } from './context.ts';
import type { Flags } from './flags.ts';
import { addFlags } from './flags.ts';
import { printLines } from './output.ts';

export function define(command: Command): void {
  addFlags(command, 'target', 'connection')
    .description('Write a commented config from what a server offers. It overwrites nothing.')
    .addOption(
      new Option('--calls <which>', 'which tools to call, to find their arguments').choices(['read-only', 'none']),
    )
    .option('--config <file>', `the file to write (default: ${CONFIG_FILE})`)
    .option('--verbose', 'show where a fault of ours arose')
    .action(async (target: string[], flags: Flags) => {
      const file = flags.config ?? defaultConfigFiles()[0] ?? CONFIG_FILE;
      if (existsSync(file))
        throw new UsageError(`${file} exists already; remove it, or name another file with --config`);
      assertWritable(file);
      const chosen = await chooseFrom(flags, target, emptyConfig());
      const { recording, derived } = await surveyServer(runOptions(chosen));
      const { evidence, redactor } = seal(recording, await loadJudge(recording.job), { secrets: chosen.secrets });
      if (!evidence.era?.chosen || evidence.incomplete) {
        throw new TargetError(`no config was written: ${evidence.incomplete ?? evidence.reason}`);
      }

      const folder = dirname(file);
      const { text, variables } = configText({
        evidence,
        redactor,
        derived,
        folder,
        choices: chosen.choices,
        headerLines: flags.header ?? [],
      });
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
      printLines(
        `Wrote ${file}.`,
        ...(variables.length > 0 ? [`It holds no secret. Set these in the environment: ${variables.join(', ')}`] : []),
        `Next: mcp-conform run${flags.config ? ` --config ${shellWord(file)}` : ''}`,
      );
    });
  addExamples(command, 'init http://localhost:3000/mcp --start "npm start"', 'init --stdio -- python server.py');
}
