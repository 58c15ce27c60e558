import type { LiveCase, StepSource, Transcript } from '../model/case.ts';
import { UsageError } from '../model/errors.ts';
import { mapScalars } from '../model/json.ts';
import { expandVariables } from '../yaml/variables.ts';
import { withCaptures } from './captures.ts';
import { shownPath } from './digest.ts';
import { unmarkedLinks } from './follow.ts';
import { asRegressionCase, replayedSteps } from './regression.ts';

/** One of the user's files as a case to play. With `updates`, it also follows the values that have no mark yet. */
export function playable(transcript: Transcript, updates: boolean): LiveCase {
  const placed = (position: number) => ({
    position,
    place: shownPath((transcript.sources[position] as StepSource).place),
  });
  if ('live' in transcript) {
    const { live } = transcript;
    return { ...live, steps: live.steps.map((step, position) => ({ ...step, ...placed(position) })) };
  }
  const { recorded: written } = transcript;
  const recorded = updates ? withCaptures(written, unmarkedLinks(written)) : written;
  const steps = replayedSteps(recorded).map(([position, step]) => {
    const added = Object.keys(recorded.steps[position]?.capture ?? {}).filter(
      (name) => !written.steps[position]?.capture?.[name],
    );
    const tentative = Object.fromEntries(added.map((name) => [name, recorded.recordedValues?.[name]]));
    return { ...step, ...placed(position), tentative: added.length > 0 ? tentative : undefined };
  });
  return asRegressionCase(recorded, steps);
}

/**
 * The case with the environment's values in its `supply` and, unless they are recorded traffic, in its headers. Each
 * value is a secret, and is told to `onSecret`.
 */
export function supplied(live: LiveCase, transcript: Transcript, onSecret: (value: string) => void): LiveCase {
  const expanded = <T>(values: T, where: string): T =>
    mapScalars(values, (value) => {
      const fail = (cause: string): never => {
        throw new UsageError(`${where}: ${cause}`);
      };
      return typeof value === 'string' ? expandVariables(value, (_, secret) => onSecret(secret), fail) : value;
    });
  const steps = live.steps.map((step, position) => {
    if (!step.headers || !('live' in transcript)) return step;
    return { ...step, headers: expanded(step.headers, `${transcript.sources[position]?.place}: headers`) };
  });
  return { ...live, steps, ...(live.supply && { supply: expanded(live.supply, `${transcript.place}: supply`) }) };
}
