import { createHash } from 'node:crypto';
import { jsonText } from '../model/json.ts';

/** Identifies the cases of a run, wherever their files lay and however they were laid out. */
export function digestOfCases(cases: unknown[]): string {
  return `sha256:${createHash('sha256').update(jsonText(cases)).digest('hex')}`;
}
