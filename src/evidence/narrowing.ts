import { anyMatches, LEFT_OUT } from '../cases/selection.ts';
import { plainName } from '../model/eras.ts';
import type { Recording } from '../model/recording.ts';

export const hasOnlyOwnCases = ({ cases }: Recording): boolean =>
  cases.some(({ stopped }) => stopped?.reason === LEFT_OUT.onlyCases);

/** The flags that kept a run from testing all that it could. */
export function narrowingFlags(recording: Recording): string[] {
  const { only, skip, calls } = recording.settings;
  return [
    only.length > 0 && `--only ${only.join(',')}`,
    skip.length > 0 && `--skip ${skip.join(',')}`,
    hasOnlyOwnCases(recording) && '--only-cases',
    calls === 'none' && '--calls none',
  ].filter((flag) => flag !== false);
}

/** The cases that say they were left out by a flag, although the settings hold no such flag. */
export function leftOutWithoutCause(recording: Recording, rules: string[]): string[] {
  const { only, skip } = recording.settings;
  const skipsRule = anyMatches(skip, ...rules);
  const lacksCause = (name: string, reason: string | undefined): boolean =>
    reason === LEFT_OUT.only ? only.length === 0 : reason === LEFT_OUT.skip && !skipsRule && !anyMatches(skip, name);
  return recording.cases
    .filter(({ name, stopped }) => lacksCause(plainName(name, recording), stopped?.reason))
    .map(({ name }) => name);
}
