import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { UsageError } from '../../model/errors.ts';
import { DEFAULT_CONCURRENCY } from '../../replay/options.ts';
import { addExamples, repeated, wholeNumber } from '../flags.ts';
import type { Cli, SharedFlags } from '../job.ts';
import { type ClientSection, ROLES, type Role } from './config.ts';
import type { Probe } from './probe.ts';
import { probeClients } from './run.ts';

const SCENARIO_TIMEOUT_MS = 20_000;

type ClientFlags = SharedFlags & { probe?: string[]; role?: Role };

function namedProbe(text: string): Probe {
  const [, name, command] = /^([\w.-]+)=(.*\S)\s*$/s.exec(text) ?? [];
  if (!name || !command) throw new UsageError('write --probe as name=command, such as --probe "py=python probe.py"');
  return { name, command };
}

function probesOf(words: string[], named: string[], configured: ClientSection['probes'] = {}): Probe[] {
  const given = [...(words.length > 0 ? [{ name: 'client', command: words }] : []), ...named.map(namedProbe)];
  const probes = given.length > 0 ? given : Object.entries(configured).map(([name, command]) => ({ name, command }));
  if (probes.length === 0)
    throw new UsageError('no probe: write client -- <command>, give --probe, or set client.probes in the config');
  const twice = probes.find(({ name }, index) => probes.findIndex((other) => other.name === name) < index);
  if (twice) throw new UsageError(`two probes are named ${twice.name}`);
  return probes;
}

export function define(command: Command, cli: Cli): void {
  command
    .argument('[command...]', 'after --, a program that follows the probe contract')
    .optionsGroup('Probes:')
    .option('--probe <name=command>', 'a named probe, as a shell command; repeat it to compare clients', repeated)
    .addOption(
      new Option('--role <role>', 'an intermediary must keep additive fields (default: endpoint)').choices(ROLES),
    )
    .addOption(
      new Option('--era <policy>', 'fallback also accepts a legacy-only client').choices([
        'strict',
        'fallback',
        'legacy',
      ]),
    )
    .option('--timeout <ms>', `time for a probe to finish a scenario (default: ${SCENARIO_TIMEOUT_MS})`, wholeNumber(1))
    .optionsGroup('Scenarios:')
    .option('--cases <path>', 'your own scenario or recorded transcript, or a folder of them; repeatable', repeated)
    .option('--only-cases', 'play your own scenarios without the built-in ones')
    .option(
      '--concurrency <n>',
      `probes at once (default: one for each core, up to ${DEFAULT_CONCURRENCY})`,
      wholeNumber(1),
    );
  cli.addFlags(command, 'judging').action(async (words: string[], { probe = [], role, ...flags }: ClientFlags) => {
    const { config, choices, settings, signal, secrets, finish } = await cli.prepare(flags);
    const section = config.section as ClientSection;
    const probes = probesOf(words, probe, section.probes);
    secrets.words.push(...probes.flatMap((each) => each.command));
    const recording = await probeClients({
      probes,
      settings,
      signal,
      secrets: secrets.values,
      role: role ?? section.role ?? 'endpoint',
      // The config's own era, cases and timeout describe a server.
      era: flags.era ?? 'strict',
      cases: flags.cases ?? section.cases?.map((path) => resolve(config.folder, path)) ?? [],
      onlyOwnCases: flags.onlyCases,
      timeoutMs: flags.timeout ?? SCENARIO_TIMEOUT_MS,
      concurrency: choices.concurrency ?? Math.min(availableParallelism(), DEFAULT_CONCURRENCY),
      onProgress: cli.showProgress,
    });
    await finish(recording);
  });
  addExamples(
    command,
    'client -- node probe.mjs',
    'client --role intermediary --cases recorded/ -- python probe.py',
    'client --probe "ts=node probe.mjs" --probe "go=./probe"',
  );
}
