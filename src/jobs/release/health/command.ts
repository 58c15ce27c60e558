import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../../../model/errors.ts';
import { addExamples, commaList, wholeNumber } from '../../flags.ts';
import type { Cli, JobConfig, SharedFlags } from '../../job.ts';
import { MAX_RATE, MAX_SAMPLES, PERCENTILES } from '../config.ts';
import { durationArgument } from '../flags.ts';
import { assertNotAnInput } from '../overwrite.ts';
import { inWords, milliseconds } from '../time.ts';
import { DEFAULTS, type Declared, declareWindow, type HealthChoices } from './declare.ts';
import { type OnSample, observe } from './observe.ts';
import { assertSamplesJudged } from './rules.ts';

type HealthFlags = SharedFlags & HealthChoices;

const PROGRESS_INTERVAL_MS = 5_000;
const WINDOW_FLAGS = ['samples', 'duration', 'rate', 'maxErrorRate', 'percentile', 'maxLatency', 'figures', 'against'];

function shareArgument(text: string): number {
  const [, number, percent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const share = Number(number) / (percent ? 100 : 1);
  if (share <= 1) return share;
  throw new InvalidArgumentError('Give a share from 0 to 1, or a percentage such as 1%.');
}

function percentileArgument(text: string): number {
  const share = PERCENTILES.find((known) => String(known) === text.replace(/^p/i, ''));
  if (share) return share;
  throw new InvalidArgumentError(`Use one of: ${PERCENTILES.join(', ')}.`);
}

function windowChoices(flags: HealthFlags, config: JobConfig): HealthChoices {
  const section: HealthChoices = config.section;
  const beside = (path: string | undefined) => path && resolve(config.folder, path);
  const given = Object.entries(flags).filter(([name]) => WINDOW_FLAGS.includes(name));
  return {
    ...section,
    figures: beside(section.figures),
    against: beside(section.against),
    ...Object.fromEntries(given),
  };
}

/** Whole lines, since a CI runner ends a job that stays silent. */
function progressOf({ bounds: { samples, duration } }: Declared, cli: Cli): OnSample {
  const least = milliseconds(duration);
  let shownAt = 0;
  return ({ taken, unserved, elapsedMs }) => {
    if (elapsedMs - shownAt < PROGRESS_INTERVAL_MS) return;
    shownAt = elapsedMs;
    const time = `${inWords(elapsedMs)}${least > 0 ? ` of ${inWords(least)}` : ''}`;
    cli.complain(`Sampling: ${taken} of ${samples} samples, ${unserved} not served, ${time}`);
  };
}

async function watch(url: string | undefined, flags: HealthFlags, cli: Cli): Promise<void> {
  // The config's selection of cases and its baseline are about `run`.
  const forRun = { only: undefined, onlyCases: undefined, baseline: undefined };
  const invocation = await cli.prepare({ ...flags, ...forRun }, url === undefined ? [] : [url]);
  const options = invocation.choices.target === undefined ? undefined : invocation.runOptions();
  if (options?.target.kind !== 'http') throw new UsageError("give the canary's URL, such as http://localhost:3000/mcp");
  assertSamplesJudged(invocation.settings.skip);
  const choices = windowChoices(flags, invocation.config);
  const declared = await declareWindow(choices, invocation.choices.subject, cli.verify);
  assertNotAnInput(invocation.evidenceFile, [choices.against, choices.figures]);
  await invocation.finish(await observe({ ...options, onProgress: undefined }, declared, progressOf(declared, cli)));
}

export function define(command: Command, cli: Cli): void {
  command
    .argument('[url]', "the canary's MCP endpoint")
    .optionsGroup('Window:')
    .option('--samples <n>', `the least number of samples (default: ${DEFAULTS.samples})`, wholeNumber(1, MAX_SAMPLES))
    .option('--duration <time>', 'the least time that they are spread over, such as 10m', durationArgument)
    .option('--rate <n>', `the most requests in a second (default: ${DEFAULTS.rate})`, wholeNumber(1, MAX_RATE))
    .option('--max-error-rate <share>', 'such as 0.01 or 1% (default: 0)', shareArgument)
    .option('--max-latency <time>', 'the limit for the percentile, such as 800ms', durationArgument)
    .option('--percentile <n>', `${PERCENTILES.join(', ')} (default: ${DEFAULTS.percentile})`, percentileArgument)
    .option('--figures <file>', 'figures from your own monitoring')
    .option('--against <evidence>', 'the health evidence of an admitted build, to compare with')
    .optionsGroup('Samples:')
    .addOption(
      new Option('--calls <which>', 'which tools may be called (default: read-only)').choices(['read-only', 'none']),
    )
    .option('--skip <names>', 'rules whose violation is no error', commaList);
  cli.addFlags(command, 'connection', 'output').action((url, flags) => watch(url, flags, cli));
  addExamples(
    command,
    'health https://canary.example.com/mcp --samples 300 --duration 10m --max-latency 800ms --subject 1.5.0',
    'health https://canary.example.com/mcp --against reports/previous --figures figures.yaml',
  );
}
