import type { KeyObject } from 'node:crypto';
import { join } from 'node:path';
import { liveOptionsOf, settingsOf } from '../config/resolve.ts';
import { UsageError } from '../model/errors.ts';
import type { BaselineEntry } from '../model/evidence.ts';
import type { Settings } from '../model/recording.ts';
import type { RunOptions } from '../replay/options.ts';
import { fileNamesOf } from '../report/formats.ts';
import { assertReplaceable, EVIDENCE_FILE } from '../yaml/output.ts';
import { type Chosen, chooseFrom } from './choose.ts';
import { interruption } from './exit.ts';
import type { Flags } from './flags.ts';
import { deferOptimising } from './optimiser.ts';
import { showProgress } from './output.ts';

/** What a judging command knows before it sends anything. */
export interface Context extends Chosen {
  flags: Flags;
  settings: Settings;
  signal: AbortSignal;
  out: string;
  baseline?: { file: string; entries: BaselineEntry[] };
  signKey?: KeyObject;
}

async function baselineOf(file: string | undefined, update = false): Promise<Context['baseline']> {
  if (file === undefined) {
    if (update) throw new UsageError('--update-baseline needs --baseline <file>');
    return undefined;
  }
  return { file, entries: (await import('../evidence/baseline-file.ts')).readBaseline(file, update) };
}

/** Reads and checks everything that `finish` will need, so that a mistake is found before anything is sent. */
export async function prepare(flags: Flags, target: string[] = []): Promise<Context> {
  deferOptimising();
  const chosen = await chooseFrom(flags, target);
  const { choices } = chosen;
  const out =
    choices.out ?? join('reports', `${new Date().toISOString().slice(0, 19).replaceAll(':', '')}-${process.pid}`);
  for (const name of [EVIDENCE_FILE, ...fileNamesOf(choices.format ?? [])]) assertReplaceable(join(out, name));
  return {
    ...chosen,
    flags,
    settings: settingsOf(choices),
    out,
    baseline: await baselineOf(choices.baseline, flags.updateBaseline),
    signKey:
      flags.signKey === undefined ? undefined : (await import('../evidence/sign.ts')).readKey(flags.signKey, 'private'),
    signal: interruption(),
  };
}

/** The options of a live run against the chosen target. */
export function runOptions({ choices, config, headers, secrets }: Chosen): RunOptions {
  const options = liveOptionsOf(choices, config.facts, headers, secrets);
  return {
    ...options,
    signal: interruption(choices.stopTimeout),
    onProgress: showProgress,
    onSecret: (value) => secrets.values.push(value),
  };
}
