import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UsageError } from '../../model/errors.ts';

function identityOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev} ${ino}`;
  } catch {
    return undefined;
  }
}

/** An input may be a file, or the folder that holds it. */
export function assertNotAnInput(output: string, inputs: (string | undefined)[]): void {
  const written = identityOf(output);
  const paths = inputs.flatMap((input) => (input ? [input, join(input, basename(output))] : []));
  if (written && paths.some((path) => identityOf(path) === written))
    throw new UsageError(`${output} is an input and would be overwritten; choose another --out`);
}
