/** Bad flags, config or input files. Nothing has been sent. Exit 2. */
export class UsageError extends Error {}

/** The target could not be started or reached, so there is no verdict. Exit 3. */
export class TargetError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
