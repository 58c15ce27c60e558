import { scanJson } from '../../model/json-text.ts';

export type Path = (string | number)[];

export interface Layout {
  lines: string[];
  /** The lines of the deepest value that lies on the path, and how many steps of the path lead to it. */
  found: { steps: number; from: number; to: number };
}

interface Container {
  closer: string;
  /** Undefined while an object waits for its next key. */
  key: string | number | undefined;
  onPath: boolean;
  empty: boolean;
  from: number;
}

const DEEPEST_INDENT = 16;

/** Indents valid JSON text token by token, so that repeated keys, escapes and long numbers stay as they were sent. */
export function layOut(text: string, path: Path = []): Layout {
  const lines = [''];
  const open: Container[] = [];
  let found = { steps: 0, from: 0, to: 0 };
  const append = (token: string) => {
    lines[lines.length - 1] += token;
  };
  const newLine = () => lines.push('  '.repeat(Math.min(open.length, DEEPEST_INDENT)));

  /** Writes the first token of a value, and returns whether the value lies on the path. */
  function begin(token: string): boolean {
    const parent = open.at(-1);
    if (parent?.closer === ']') newLine();
    if (parent) parent.empty = false;
    append(token);
    const onPath = !parent || (parent.onPath && parent.key === path[open.length - 1]);
    if (onPath && open.length >= found.steps)
      found = { steps: open.length, from: lines.length - 1, to: lines.length - 1 };
    return onPath;
  }

  scanJson(text, 0, {
    open(kind) {
      const isList = kind === 'array';
      const onPath = begin(isList ? '[' : '{');
      open.push({
        closer: isList ? ']' : '}',
        key: isList ? 0 : undefined,
        onPath,
        empty: true,
        from: lines.length - 1,
      });
    },
    close() {
      const { closer, empty, from } = open.pop() as Container;
      if (!empty) newLine();
      append(closer);
      if (from === found.from) found.to = lines.length - 1;
    },
    comma() {
      const parent = open.at(-1) as Container;
      parent.key = typeof parent.key === 'number' ? parent.key + 1 : undefined;
      append(',');
    },
    string(written) {
      const parent = open.at(-1);
      const token = `"${written}"`;
      if (!parent || parent.key !== undefined) return void begin(token);
      parent.key = JSON.parse(token) as string;
      newLine();
      append(`${token}: `);
    },
    literal: begin,
  });
  return { lines, found };
}
