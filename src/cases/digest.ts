import { createHash } from 'node:crypto';

/** Identifies the cases of a run, wherever their files lay and however they were laid out. */
export function digestOfCases(cases: unknown[]): string {
  return `sha256:${createHash('sha256').update(JSON.stringify(cases)).digest('hex')}`;
}
