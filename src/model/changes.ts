import { childPath, dig, isObject, type Json } from './json.ts';

export interface Change {
  path: string;
  before: string;
  after: string;
}

const SHOWN_LENGTH = 160;
const CONTEXT_LENGTH = 40;

/** Long values are shown from just before the place where they part. */
function describe(path: string, ...values: [Json | undefined, Json | undefined]): Change {
  const [before = '', after = ''] = values.map((value) => JSON.stringify(value) ?? 'nothing');
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const start = Math.max(before.length, after.length) > SHOWN_LENGTH ? Math.max(0, same - CONTEXT_LENGTH) : 0;
  const shown = (text: string) =>
    `${start > 0 ? '…' : ''}${text.slice(start, start + SHOWN_LENGTH)}${text.length > start + SHOWN_LENGTH ? '…' : ''}`;
  return { path, before: shown(before).toWellFormed(), after: shown(after).toWellFormed() };
}

/** The innermost places at which two values differ. Key order does not count. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path = ''): Change[] {
  if (before === after) return [];
  const areLists = Array.isArray(before) && Array.isArray(after);
  if (!areLists && !(isObject(before) && isObject(after))) return [describe(path, before, after)];
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return (areLists ? keys.map(Number) : keys.sort()).flatMap((key) =>
    changesBetween(dig(before, key), dig(after, key), childPath(path, key)),
  );
}
