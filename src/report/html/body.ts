import { parseJson } from '../../model/json.ts';
import { type Content, lines, markup } from '../markup.ts';
import { counted, shortened } from '../terminal/text.ts';
import { type Layout, layOut, type Path } from './json-lines.ts';

export interface Emphasis {
  /** The offending member. */
  path?: Path;
  /** The same message on another hop. Lines that it lacks are shown as changed. */
  other?: string;
}

const SHOWN_LINES = 30;
const LINES_BEFORE = 8;
const LINE_LENGTH = 240;

function layoutOf(text: string, path?: Path): Layout {
  const isJson = /^\s*[{[]/.test(text) && parseJson(text) !== undefined;
  return isJson ? layOut(text.trim(), path) : { lines: text.split('\n'), found: { steps: 0, from: 0, to: 0 } };
}

const bare = (line: string): string => line.trim().replace(/,$/, '');
const gap = (count: number): Content[] =>
  count > 0 ? [markup`<span class="muted">… ${counted(count, 'line')} in evidence.json</span>`] : [];

/** A window on a message body, around the part that matters. */
export function body(text: string, { path, other }: Emphasis = {}): Content {
  if (text === '') return undefined;
  const { lines: all, found } = layoutOf(text, path);
  const elsewhere = other === undefined || other === text ? undefined : new Set(layoutOf(other).lines.map(bare));
  const isChanged = (line: string) => elsewhere?.has(bare(line)) === false;
  const missing = path?.[found.steps];
  const focus = path ? found.from : all.findIndex(isChanged);
  const start = focus < SHOWN_LINES - LINES_BEFORE ? 0 : focus - LINES_BEFORE;
  const shown = all.slice(start, start + SHOWN_LINES).map((whole, offset) => {
    const at = start + offset;
    const line = shortened(whole, all.length === 1 ? LINE_LENGTH * 8 : LINE_LENGTH);
    if (path && missing !== undefined && at === found.from)
      return markup`<mark>${line} <em>← no ${shortened(JSON.stringify(missing), LINE_LENGTH)} here</em></mark>`;
    if (path && missing === undefined && at >= found.from && at <= found.to) return markup`<mark>${line}</mark>`;
    return isChanged(whole) ? markup`<ins>${line}</ins>` : line;
  });
  return markup`<pre>${lines([...gap(start), ...shown, ...gap(all.length - start - shown.length)])}</pre>`;
}
