import type { Detail } from '../../../judge/define.ts';
import { childPath, dig, isObject, type Json } from '../../../model/json.ts';

export interface Change {
  steps: (string | number)[];
  before: Json | undefined;
  after: Json | undefined;
}

const MAX_CHANGES = 100;
const EXCERPT_LENGTH = 200;

/** Where two values differ. The order of an object's members is no difference. */
export function changesBetween(before: Json | undefined, after: Json | undefined): Change[] {
  const changes: Change[] = [];
  const steps: Change['steps'] = [];
  const descend = (left: Json, right: Json, step: string | number): void => {
    steps.push(step);
    walk(dig(left, step), dig(right, step));
    steps.pop();
  };
  const walk = (left: Json | undefined, right: Json | undefined): void => {
    if (left === right || changes.length >= MAX_CHANGES) return;
    if (isObject(left) && isObject(right)) {
      for (const key of new Set([...Object.keys(left), ...Object.keys(right)])) descend(left, right, key);
    } else if (Array.isArray(left) && Array.isArray(right)) {
      for (let index = 0; index < Math.max(left.length, right.length); index++) descend(left, right, index);
    } else changes.push({ steps: [...steps], before: left, after: right });
  };
  walk(before, after);
  return changes;
}

/** `_meta` is where a hop may leave a note of its own. */
export function isMetaAddition({ steps, before }: Change): boolean {
  return before === undefined && steps.slice(-2).includes('_meta');
}

export function verbOf(before: unknown, after: unknown): string {
  if (before === undefined) return 'added';
  return after === undefined ? 'dropped' : 'changed';
}

export function describeChange({ steps, before, after }: Change, whole: string): Detail {
  const text = JSON.stringify(before) ?? 'nothing';
  return {
    message: `the proxy ${verbOf(before, after)} a member of ${whole}`,
    path: steps.reduce<string>(childPath, '') || undefined,
    // Part of a value could be part of a secret, which redaction would not know again.
    expected: text.length > EXCERPT_LENGTH ? 'the value as it was sent' : text,
    actual: after,
  };
}
