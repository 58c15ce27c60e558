import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Choices } from '../config/types.ts';
import { commaList, repeated, wholeNumber } from '../jobs/flags.ts';
import type { FlagGroup } from '../jobs/job.ts';
import { DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_MS } from '../replay/options.ts';
import { FORMATS } from '../report/formats.ts';
import type { TlsOptions } from '../transport/types.ts';

/** What commander yields for the flags below. */
export interface Flags extends Omit<Choices, 'stdio' | 'headers' | 'tls'>, TlsOptions {
  config?: string;
  header?: string[];
  stdio?: boolean;
  verbose?: boolean;
  signKey?: string;
  updateBaseline?: boolean;
}

const choice = (flags: string, description: string, ...values: string[]) =>
  new Option(flags, description).choices(values);

export function formatOption(): Option {
  return new Option('--format <list>', `reports to write: ${FORMATS.join(', ')}`).argParser(
    (text, earlier?: string[]) => {
      const formats = commaList(text.toLowerCase(), earlier);
      if (formats.every((format) => FORMATS.some((known) => known === format))) return formats;
      throw new InvalidArgumentError(`Use any of: ${FORMATS.join(', ')}.`);
    },
  );
}

/** For every command that judges by rules the user may choose among. */
function addJudgingFlags(command: Command): Command {
  command
    .optionsGroup('Judging:')
    .addOption(choice('--profile <name>', 'hardened adds house rules to the specification', 'spec', 'hardened'))
    .option('--only <names>', 'judge only these cases or rules; * stands for any text', commaList)
    .option('--skip <names>', 'leave out these cases or rules', commaList)
    .addOption(choice('--fail-on <severity>', 'the lowest severity that fails', 'error', 'warning'))
    .option('--baseline <file>', 'known findings, which do not fail the job')
    .option('--update-baseline', "write this run's failures to the baseline");
  return addOutputFlags(command);
}

/** For every command that writes evidence. */
function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('--out <dir>', 'where evidence.json goes (default: a new folder under reports/)')
    .addOption(formatOption())
    .option('--subject <build>', 'the build that the target stands for, such as a commit')
    .option('--keep-data', "keep the text of the target's data in the evidence")
    .option('--sign-key <file>', 'sign the evidence with this Ed25519 private key')
    .option('--verbose', 'show every case and finding')
    .optionsGroup('Options:')
    .option('--config <file>', 'the config (default: mcp-conform.yaml)');
}

/** For every command that sends requests to a URL. */
function addConnectionFlags(command: Command): Command {
  return command
    .optionsGroup('Connection:')
    .option('-H, --header <header>', '"Name: value", sent with every request; repeatable', repeated)
    .option('--timeout <ms>', `time for each exchange (default: ${DEFAULT_TIMEOUT_MS})`, wholeNumber(1))
    .addOption(
      choice(
        '--era <policy>',
        'fallback also accepts a legacy server; with all, run tests each era',
        'strict',
        'fallback',
        'legacy',
        'all',
      ),
    )
    .option('--start <command>', 'start the target with this shell command, and stop it afterwards')
    .option('--start-timeout <ms>', 'time for the target to start', wholeNumber(1))
    .option('--ca <file>', 'trust this certificate authority alone (PEM)')
    .option('--cert <file>', 'a client certificate (PEM)')
    .option('--key <file>', 'its private key (PEM)')
    .optionsGroup('Options:');
}

/** For every command that replays cases. */
function addCaseFlags(command: Command): Command {
  return command
    .optionsGroup('Cases:')
    .option('--cases <path>', 'your own case file or folder; repeatable', repeated)
    .option('--only-cases', 'replay your own cases without the built-in ones')
    .addOption(
      choice(
        '--calls <which>',
        'which tools may be called (default: read-only); all is for a disposable server',
        'read-only',
        'none',
        'all',
      ),
    )
    .option('--concurrency <n>', `cases at once (default: ${DEFAULT_CONCURRENCY})`, wholeNumber(1))
    .optionsGroup('Options:');
}

/** For a command that takes any kind of target. Pass the argument to `chooseFrom` or `prepare`. */
function addTargetArgument(command: Command): Command {
  return command
    .argument('[target...]', "a URL, a file, a project folder, a host's mcp.json, or with --stdio a command")
    .option('--stdio', 'run the command after -- and speak to it over stdio')
    .option('--server <name>', "which server of a host's config file")
    .option('--path <path>', 'where a file or a folder serves MCP over HTTP (default: /mcp)');
}

const GROUPS: Record<FlagGroup, (command: Command) => Command> = {
  target: addTargetArgument,
  connection: addConnectionFlags,
  cases: addCaseFlags,
  judging: addJudgingFlags,
  output: addOutputFlags,
};

export function addFlags(command: Command, ...groups: FlagGroup[]): Command {
  for (const group of groups) GROUPS[group](command);
  return command;
}
