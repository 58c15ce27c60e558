import type { Command } from 'commander';
import { type Context, prepare, runOptions } from '../../cli/context.ts';
import { Exit, setExitCode } from '../../cli/exit.ts';
import { finish, save } from '../../cli/finish.ts';
import {
  addConnectionFlags,
  addExamples,
  addJudgingFlags,
  addReplayFlags,
  addTargetArgument,
  type Flags,
} from '../../cli/flags.ts';
import { printLines } from '../../cli/output.ts';
import { UsageError } from '../../model/errors.ts';
import { replay } from '../../replay/run.ts';
import { assertWritable } from '../../yaml/files.ts';

async function runWithPins(file: string, context: Context): Promise<number> {
  const { pinsOf, pinsText, readPins } = await import('../../evidence/pins-file.ts');
  if (!context.flags.updatePins) {
    const pins = readPins(file);
    const recording = await replay(runOptions(context));
    return finish({ ...recording, input: { ...recording.input, pins } }, context);
  }
  assertWritable(file);
  const recording = await replay(runOptions(context));
  return finish(recording, context, ({ evidence }) => {
    const pins = pinsOf(recording, evidence);
    if (pins) return printLines(`Pins:     ${save(file, pinsText(file, pins))} now lists ${pins.length}`);
    printLines(`Pins:     ${file} was not updated, since the tools were not listed in full`);
    if (evidence.verdict === 'pass') setExitCode(Exit.inconclusive);
  });
}

export function define(command: Command): void {
  addJudgingFlags(addReplayFlags(addConnectionFlags(addTargetArgument(command))))
    .optionsGroup('Judging:')
    .option('--pins <file>', 'fail if a tool was added, removed or changed')
    .option('--update-pins', 'write the listed tools to the pins file')
    .action(async (target: string[], flags: Flags) => {
      const context = await prepare(flags, target);
      const { pins } = context.choices;
      if (pins !== undefined) await runWithPins(pins, context);
      else if (flags.updatePins) throw new UsageError('--update-pins needs --pins <file>');
      else await finish(await replay(runOptions(context)), context);
    });
  addExamples(
    command,
    `run https://staging.example.com/mcp -H 'Authorization: Bearer \${TOKEN}'`,
    'run http://localhost:3000/mcp --start "npm start" --format html,junit',
    'run ./src/server.ts',
    'run --stdio -- python server.py',
  );
}
