import type { Detail } from '../../../judge/define.ts';
import type { Change } from '../../../model/changes.ts';
import { childPath, jsonText } from '../../../model/json.ts';

/** How many differences in one message are reported. */
export const MOST_CHANGES = 100;
const EXCERPT_LENGTH = 200;

/** A proxy may add members of its own to `_meta`. */
export function isMetaAddition({ steps, before }: Change): boolean {
  return before === undefined && steps.slice(-2).includes('_meta');
}

export function verbOf(before: unknown, after: unknown): string {
  if (before === undefined) return 'added';
  return after === undefined ? 'dropped' : 'changed';
}

export function describeChange({ steps, before, after }: Change, whole: string): Detail {
  const text = jsonText(before) ?? 'nothing';
  return {
    message: `the proxy ${verbOf(before, after)} a member of ${whole}`,
    path: steps.reduce<string>(childPath, '') || undefined,
    // A long value is left out, not cut: redaction would not recognise half of a secret.
    expected: text.length > EXCERPT_LENGTH ? 'the value as it was sent' : text,
    actual: after,
  };
}
