import { childPath, dig, isObject, type Json, jsonText } from './json.ts';

export interface Change {
  steps: (string | number)[];
  before: Json | undefined;
  after: Json | undefined;
}

const SHOWN_LENGTH = 160;
const CONTEXT_LENGTH = 40;

/** A change as short texts. Long values are shown from just before their first difference. */
export function excerptOf(change: Change): { path: string; before: string; after: string } {
  const path = change.steps.reduce<string>(childPath, '');
  const [before = '', after = ''] = [change.before, change.after].map((value) => jsonText(value) ?? 'nothing');
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const start = Math.max(before.length, after.length) > SHOWN_LENGTH ? Math.max(0, same - CONTEXT_LENGTH) : 0;
  const shown = (text: string) =>
    `${start > 0 ? '…' : ''}${text.slice(start, start + SHOWN_LENGTH)}${text.length > start + SHOWN_LENGTH ? '…' : ''}`;
  return { path, before: shown(before).toWellFormed(), after: shown(after).toWellFormed() };
}

/** The innermost places at which two values differ, up to `most` of them. Key order is no difference. */
export function changesBetween(
  left: Json | undefined,
  right: Json | undefined,
  { most = Infinity, sorted = false } = {},
): Change[] {
  const changes: Change[] = [];
  const walk = (before: Json | undefined, after: Json | undefined, steps: Change['steps']): void => {
    if (before === after || changes.length >= most) return;
    const areLists = Array.isArray(before) && Array.isArray(after);
    if (!areLists && !(isObject(before) && isObject(after))) return void changes.push({ steps, before, after });
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
    if (sorted && !areLists) keys.sort();
    for (const key of areLists ? keys.map(Number) : keys) walk(dig(before, key), dig(after, key), [...steps, key]);
  };
  walk(left, right, []);
  return changes;
}
