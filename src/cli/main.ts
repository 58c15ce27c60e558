import { Command, CommanderError } from 'commander';
import { addExamples } from '../jobs/flags.ts';
import { JOBS } from '../jobs/index.ts';
import type { Job } from '../jobs/job.ts';
import { UsageError } from '../model/errors.ts';
import { TOOL_VERSION } from '../model/package.ts';
import { Exit, guardProcess, leave, setExitCode } from './exit.ts';
import { describeFault, redactMessage } from './faults.ts';
import { collectSooner } from './optimiser.ts';
import { complain } from './output.ts';

type Load = () => Promise<{ define(command: Command): void }>;

type Entry = [name: string, summary: string, load: Load];

function entryOf({ name, summary, loadCommand }: Job): Entry {
  const load: Load = async () => {
    const [{ define }, { cliFor }] = await Promise.all([loadCommand(), import('./job-command.ts')]);
    return { define: (command) => define(command, cliFor(name)) };
  };
  return [name, summary, load];
}

const COMMANDS: Entry[] = [
  ...JOBS.map(entryOf),
  ['verify', 'Check that evidence is intact and that its verdict follows from it', () => import('./verify.ts')],
  ['report', 'Render stored evidence', () => import('./report.ts')],
  ['diff', 'Show what changed between two evidence files', () => import('./diff.ts')],
  ['init', 'Write a config from what a server offers', () => import('./init.ts')],
  ['login', 'Sign in to a server through a browser, for later runs', () => import('./login.ts')],
  ['rules', 'List the rules, or explain one', () => import('./rules.ts')],
  ['serve', 'Run the reference server or gateway', () => import('./serve.ts')],
  ['record', "Record a client's traffic with a server", () => import('./record.ts')],
  ['attest', 'Sign a record of the version to roll back to', () => import('./attest.ts')],
];

async function programFor(args: string[]): Promise<Command> {
  const program = new Command('mcp-conform')
    .description('Proves on the wire whether an MCP server, proxy, gateway or client conforms.')
    .version(TOOL_VERSION)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text) => complain(redactMessage(text)) })
    .addHelpText('after', '\nExit codes: 0 passed, 1 failed, 2 bad flags or files, 3 no verdict.');
  addExamples(program, 'run http://localhost:3000/mcp', 'run --help');
  const wanted = args[0] === 'help' ? args[1] : args[0];
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).summary(summary).description(`${summary}.`);
    if (name === wanted) (await load()).define(command);
  }
  return program;
}

export async function main(args: string[]): Promise<never> {
  collectSooner();
  guardProcess(describeFault);
  try {
    await (await programFor(args)).parseAsync(args, { from: 'user' });
  } catch (fault) {
    if (fault instanceof CommanderError) setExitCode(fault.exitCode === 0 ? Exit.pass : Exit.usage);
    else {
      complain(describeFault(fault));
      setExitCode(fault instanceof UsageError ? Exit.usage : Exit.inconclusive);
    }
  }
  return leave();
}
