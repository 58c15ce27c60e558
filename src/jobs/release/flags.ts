import { InvalidArgumentError } from 'commander';
import { DURATION, DURATION_HINT, milliseconds } from './time.ts';

const LONGEST = '366d';

export function durationArgument(text: string): number {
  if (!DURATION.test(text)) throw new InvalidArgumentError(DURATION_HINT);
  if (milliseconds(text) > milliseconds(LONGEST)) throw new InvalidArgumentError(`The longest is ${LONGEST}.`);
  return milliseconds(text);
}
