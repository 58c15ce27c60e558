import type { Command } from 'commander';
import { UsageError } from '../../model/errors.ts';
import { addExamples, addFloorFlag, commaList } from '../flags.ts';
import type { Cli, Invocation, SharedFlags } from '../job.ts';
import { questionsOf } from './questions.ts';
import { replayServer } from './run.ts';

type RunFlags = SharedFlags & { updatePins?: boolean; updateCases?: boolean; browser?: boolean };

async function runWithPins(file: string, update: boolean, { runOptions, finish, signal }: Invocation): Promise<void> {
  const { assertPinsFile, pinsOf, readPins, updatePins } = await import('../../evidence/pins-file.ts');
  if (!update) {
    const pins = readPins(file);
    const recording = await replayServer(runOptions());
    return finish({ ...recording, input: { ...recording.input, pins } });
  }
  assertPinsFile(file);
  const recording = await replayServer(runOptions());
  return finish(recording, (evidence) => {
    const pins = signal.aborted ? undefined : pinsOf(recording, evidence);
    if (!pins) {
      const cause = signal.aborted ? 'the run was interrupted' : 'the tools were not listed in full';
      return { text: `Pins:     ${file} was not updated, since ${cause}`, unfinished: true };
    }
    updatePins(file, pins);
    return { text: `Pins:     ${file} now lists ${pins.length}` };
  });
}

/** Adds what `--hosts` and `--against` ask to the recording, before it is judged. */
async function withQuestions(invocation: Invocation): Promise<Invocation> {
  const questions = await questionsOf(invocation.choices);
  if (!questions) return invocation;
  const finish: Invocation['finish'] = (recording, ...rest) =>
    invocation.finish({ ...recording, input: { ...recording.input, ...questions } }, ...rest);
  return { ...invocation, finish };
}

export function define(command: Command, cli: Cli): void {
  addFloorFlag(cli.addFlags(command, 'target', 'connection', 'cases', 'judging'))
    .option('--pins <file>', 'fail if a tool was added, removed or changed')
    .option('--update-pins', 'write the listed tools to the pins file')
    .option('--hosts <list>', 'fail if one of these hosts, or all, would refuse the server or lose a tool', commaList)
    .option('--against <file>', "fail if a change breaks callers; give an earlier release's evidence or pins")
    .optionsGroup('Cases:')
    .option('--update-cases', 'accept changes to recorded answers, and mark what varies')
    .option('--browser', "test the issuer's authorization code flow too, which needs your consent in a browser")
    .action(async (target: string[], { updatePins = false, updateCases, browser, ...flags }: RunFlags) => {
      const asked = await withQuestions(await cli.prepare(flags, target));
      const prepared = {
        ...asked,
        runOptions: () => ({ ...asked.runOptions(), ...(browser && { browse: cli.browse }) }),
      };
      const invocation = updateCases ? (await import('./update-cases.ts')).updatingCases(prepared) : prepared;
      const { pins } = invocation.choices;
      if (pins !== undefined) await runWithPins(pins, updatePins, invocation);
      else if (updatePins) throw new UsageError('--update-pins needs --pins <file>');
      else await invocation.finish(await replayServer(invocation.runOptions()));
    });
  addExamples(
    command,
    `run https://staging.example.com/mcp -H 'Authorization: Bearer \${TOKEN}'`,
    'run http://localhost:3000/mcp --start "npm start" --format html,junit',
    'run ./src/server.ts',
    'run --stdio -- python server.py',
  );
}
