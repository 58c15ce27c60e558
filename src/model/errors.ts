/** Bad flags, config or input files. Nothing has been sent. Exit 2. */
export class UsageError extends Error {}

/** There is no verdict, as when the target could not be started or reached. Exit 3. */
export class TargetError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
