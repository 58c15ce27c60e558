import { parseJson } from '../../model/json.ts';
import { type Content, lines, markup } from '../markup.ts';
import { counted, shortened } from '../terminal/text.ts';
import { type Layout, layOut, type Path } from './json-lines.ts';

export interface Emphasis {
  /** The offending member. */
  path?: Path;
  /** The same message on another hop. Lines that it lacks are marked with `tag`. */
  other?: string;
  tag?: 'ins' | 'del';
}

const SHOWN_LINES = 30;
const LINES_BEFORE = 8;
const LINE_LENGTH = 240;

function layoutOf(text: string, path?: Path): Layout {
  const isJson = /^\s*[{[]/.test(text) && parseJson(text) !== undefined;
  return isJson ? layOut(text.trim(), path) : { lines: text.split('\n'), found: { steps: 0, from: 0, to: 0 } };
}

/** Each line with the way to it, so that a value which also occurs elsewhere still counts as changed. */
function placed(all: string[]): string[] {
  const trail: string[] = [];
  const positions: number[] = [];
  return all.map((line) => {
    const bare = line.trim().replace(/,$/, '');
    if (bare === '}' || bare === ']') return '';
    const depth = Math.min((line.length - line.trimStart().length) >> 1, trail.length);
    positions[depth] = (positions[depth] ?? 0) + 1;
    positions.length = depth + 1;
    trail.length = depth;
    trail.push(/^"[^"]*":/.exec(bare)?.[0] ?? String(positions[depth]));
    return `${trail.join('/')} ${bare}`;
  });
}

/** For each line, whether the other text lacks it. */
function changedAmong(all: string[], other: string): boolean[] {
  const elsewhere = new Set(['', ...placed(layoutOf(other).lines)]);
  return placed(all).map((line) => !elsewhere.has(line));
}

export const differs = (text: string, other: string): boolean =>
  text !== other && changedAmong(layoutOf(text).lines, other).includes(true);

const gap = (count: number): Content[] =>
  count > 0 ? [markup`<span class="muted">… ${counted(count, 'line')} in evidence.json</span>`] : [];

/** A window on a message body, around the part that matters. */
export function body(text: string, { path, other, tag = 'ins' }: Emphasis = {}): Content {
  if (text === '') return undefined;
  const { lines: all, found } = layoutOf(text, path);
  const changed = other === undefined || other === text ? [] : changedAmong(all, other);
  const missing = path?.[found.steps];
  const focus = path ? found.from : changed.indexOf(true);
  const start = focus < SHOWN_LINES - LINES_BEFORE ? 0 : focus - LINES_BEFORE;
  const shown = all.slice(start, start + SHOWN_LINES).map((whole, offset) => {
    const at = start + offset;
    const line = shortened(whole, all.length === 1 ? LINE_LENGTH * 8 : LINE_LENGTH);
    if (path && missing !== undefined && at === found.from)
      return markup`<mark>${line} <em>← no ${shortened(JSON.stringify(missing), LINE_LENGTH)} here</em></mark>`;
    if (path && missing === undefined && at >= found.from && at <= found.to) return markup`<mark>${line}</mark>`;
    return changed[at] ? markup`<${tag}>${line}</${tag}>` : line;
  });
  return markup`<pre>${lines([...gap(start), ...shown, ...gap(all.length - start - shown.length)])}</pre>`;
}
