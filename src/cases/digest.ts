import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import { jsonText } from '../model/json.ts';

/** Identifies the cases of a run, wherever their files lay and however they were laid out. */
export function digestOfCases(cases: unknown[]): string {
  return `sha256:${createHash('sha256').update(jsonText(cases)).digest('hex')}`;
}

/** A path as the user would type it. */
export const shownPath = (path: string): string =>
  relative('.', path).startsWith('..') ? path : relative('.', path) || '.';
