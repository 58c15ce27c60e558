import { isObject, parseJson } from '../model/json.ts';
import { BACKSLASH, unescaped } from './escapes.ts';

/** Receives the tokens of JSON text by position. A string's span is its content, without the quotes. */
export interface JsonVisitor {
  open(kind: 'object' | 'array'): void;
  close(): void;
  comma(): void;
  string(value: string, start: number, end: number): void;
  literal(text: string, start: number): void;
}

const LITERAL = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** Reads one value without recursion, as far as it looks like JSON. Returns where it stopped. */
export function scanJson(text: string, from: number, visitor: JsonVisitor): number {
  let depth = 0;
  let at = from;
  do {
    const character = text[at];
    if (character === '"') {
      const end = closingQuote(text, at);
      visitor.string(stringValue(text.slice(at + 1, end)), at + 1, end);
      at = end;
    } else if (character === '{' || character === '[') {
      depth++;
      visitor.open(character === '{' ? 'object' : 'array');
    } else if (character === '}' || character === ']') {
      depth--;
      visitor.close();
    } else if (character === ',') {
      visitor.comma();
    } else if (character !== ':' && text.charCodeAt(at) > 0x20) {
      LITERAL.lastIndex = at;
      if (!LITERAL.test(text)) return at;
      const end = LITERAL.lastIndex;
      visitor.literal(text.slice(at, end), at);
      at = end - 1;
    }
    at++;
  } while (depth > 0 && at < text.length);
  return at;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function stringValue(content: string): string {
  if (!content.includes('\\')) return content;
  return (parseJson(`"${content}"`) as string | undefined) ?? unescaped(content, BACKSLASH);
}

/** `JSON.stringify` for data of any depth. */
export function toJsonText(data: unknown): string {
  const pending = (value: unknown) => (typeof value === 'object' && value ? value : (JSON.stringify(value) ?? 'null'));
  const stack = [pending(data)];
  let text = '';
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    if (typeof next === 'string') {
      text += next;
      continue;
    }
    const keyed = isObject(next);
    const members = Object.entries(next).filter(([, value]) => !keyed || value !== undefined);
    text += keyed ? '{' : '[';
    stack.push(keyed ? '}' : ']');
    for (const [index, [key, value]] of [...members.entries()].reverse()) {
      stack.push(pending(value), `${index > 0 ? ',' : ''}${keyed ? `${JSON.stringify(key)}:` : ''}`);
    }
  }
  return text;
}
