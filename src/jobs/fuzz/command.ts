import { randomInt } from 'node:crypto';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import type { JsonObject } from '../../model/json.ts';
import { dig, jsonText, mapScalars } from '../../model/json.ts';
import { redactorFor } from '../../redact/secrets.ts';
import { addExamples, addFloorFlag, wholeNumber } from '../flags.ts';
import type { Cli, Invocation, Remark, SharedFlags } from '../job.ts';
import type { Failure } from './failures.ts';
import { fuzzServer } from './run.ts';
import { caseText, inBrief } from './save.ts';

const DEFAULT_SECONDS = 30;

/**
 * Removes secrets from a request. A member is not hidden for its name alone, as it is in the evidence, unless the
 * config gave its value: a case must keep the made-up `token` that shows a bug.
 */
function hider({ secrets, config }: Invocation): (request: JsonObject) => JsonObject {
  const redactor = redactorFor(secrets);
  const configured = jsonText([config.facts.tools, config.facts.prompts]);
  return (request) => {
    const hidden = redactor.value(request);
    return mapScalars(request, (scalar, path) => {
      if (configured.includes(jsonText(scalar))) return dig(hidden, ...path) ?? scalar;
      if (typeof scalar !== 'string') return scalar;
      return path.includes('arguments') ? redactor.text(scalar) : redactor.name(scalar);
    });
  };
}

function savedCases(failures: Failure[], invocation: Invocation): Remark {
  const folder = join(dirname(invocation.evidenceFile), 'cases');
  const hide = hider(invocation);
  const eras = new Set(failures.map(({ era }) => era));
  const eraFlag = eras.has('legacy') ? ` --era ${eras.size > 1 ? 'all' : 'legacy'}` : '';
  const flags = `${invocation.settings.calls === 'all' ? ' --calls all' : ''}${eraFlag}`;
  const lines = failures.flatMap((failure) => [
    `Shrunk:   ${inBrief(failure, hide)}`,
    `          ${join(folder, `${failure.name}.yaml`)}`,
  ]);
  return {
    text: [...lines, `Replay:   mcp-conform run <target> --only-cases --cases ${folder}${flags}`].join('\n'),
    files: Object.fromEntries(failures.map((failure) => [`cases/${failure.name}.yaml`, caseText(failure, hide)])),
  };
}

export function define(command: Command, cli: Cli): void {
  addFloorFlag(cli.addFlags(command, 'target', 'connection', 'cases', 'judging'))
    .optionsGroup('Fuzzing:')
    .option('--seed <n>', 'repeat the requests of an earlier run (default: a new seed)', wholeNumber(0))
    .option('--time <seconds>', `how long to search at most (default: ${DEFAULT_SECONDS})`, wholeNumber(1, 86_400))
    .action(async (target: string[], given: SharedFlags & { seed?: number; time?: number }) => {
      const { seed = randomInt(1_000_000), time = DEFAULT_SECONDS, ...flags } = given;
      const invocation = await cli.prepare(flags, target);
      const { recording, failures } = await fuzzServer(invocation.runOptions(), seed, time);
      await invocation.finish(recording, failures.length > 0 ? () => savedCases(failures, invocation) : undefined);
    });
  addExamples(command, 'fuzz ./src/server.ts', 'fuzz --calls all --seed 7 --stdio -- python server.py');
}
