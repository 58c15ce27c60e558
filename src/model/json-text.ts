/** Receives the tokens of JSON text by position. A string comes as it is written, less its quotes. */
export interface JsonVisitor {
  open(kind: 'object' | 'array'): void;
  close(): void;
  comma(): void;
  string(written: string, start: number): void;
  literal(text: string, start: number): void;
}

const LITERAL = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/**
 * Reads one value of any depth, as far as it looks like JSON, and returns where it stopped. Unlike a library's
 * scanner it reads on through a raw line break or a bad escape in a string, since a secret may follow.
 */
export function scanJson(text: string, from: number, visitor: JsonVisitor): number {
  let depth = 0;
  let at = from;
  do {
    const character = text[at];
    if (character === '"') {
      const end = closingQuote(text, at);
      visitor.string(text.slice(at + 1, end), at + 1);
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

/**
 * The keys that occur twice in one object of valid JSON text, which parsing would hide.
 * With `path`, only the object at that path counts.
 */
export function repeatedKeys(text: string, path?: string[]): string[] {
  // An array has no `keys`. An object has no `key` while it waits for the next one.
  const open: { keys?: Set<string>; key?: string }[] = [];
  const repeated: string[] = [];
  const isAtPath = () => !path || (open.length === path.length + 1 && path.every((key, at) => open[at]?.key === key));
  scanJson(text.trimStart(), 0, {
    open: (kind) => open.push(kind === 'object' ? { keys: new Set() } : {}),
    close: () => open.pop(),
    comma: () => delete open.at(-1)?.key,
    string(written) {
      const parent = open.at(-1);
      if (!parent?.keys || parent.key !== undefined) return;
      parent.key = JSON.parse(`"${written}"`) as string;
      if (parent.keys.has(parent.key) && isAtPath()) repeated.push(parent.key);
      parent.keys.add(parent.key);
    },
    literal() {},
  });
  return repeated;
}
