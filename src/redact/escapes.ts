import { parseJson } from '../model/json.ts';
import { disjoint, type Edit } from './edits.ts';

/** One way of escaping characters. */
export interface Escaping {
  pattern: RegExp;
  decode(escaped: string): string;
}

const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&apos;': "'" };

export const BACKSLASH: Escaping = {
  pattern: /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'\\/bfnrt])/g,
  decode: (escaped) =>
    escaped.length > 2
      ? String.fromCharCode(Number.parseInt(escaped.slice(2), 16))
      : (CONTROLS[escaped.charAt(1)] ?? escaped.charAt(1)),
};

export const PERCENT: Escaping = {
  pattern: /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi,
  decode: (escaped) => Buffer.from(escaped.replaceAll('%', ''), 'hex').toString(),
};

export const HTML: Escaping = {
  pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,6}|#[xX][\da-fA-F]{1,5});/g,
  decode: (escaped) => ENTITIES[escaped] ?? String.fromCodePoint(Number(`0${escaped.slice(2, -1)}`)),
};

export function unescaped(text: string, escaping: Escaping): string {
  return text.replace(escaping.pattern, escaping.decode);
}

/** Moves edits of the unescaped text to the same characters of the escaped one. */
export function ontoEscaped(text: string, escaping: Escaping, edits: Edit[]): Edit[] {
  if (edits.length === 0) return edits;
  const escapes = text.matchAll(escaping.pattern);
  let next = escapes.next().value;
  let growth = 0;
  const move = (offset: number) => {
    while (next && next.index - growth < offset) {
      growth += next[0].length - escaping.decode(next[0]).length;
      next = escapes.next().value;
    }
    return offset + growth;
  };
  return disjoint(edits).map((edit) => ({ start: move(edit.start), end: move(edit.end), text: edit.text }));
}

/** The value of a JSON string as it is written, also if an escape in it is faulty. */
export function unescapedString(written: string): string {
  if (!written.includes('\\')) return written;
  return (parseJson(`"${written}"`) as string | undefined) ?? unescaped(written, BACKSLASH);
}
