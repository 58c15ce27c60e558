/** Replaces the span from `start` up to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Returns the text that stands in for a secret. */
export type Withhold = (secret: string) => string;

/** Sorted and free of overlaps. Of two edits with the same span, the first one given wins. */
export function disjoint(edits: Edit[]): Edit[] {
  if (edits.length < 2) return edits;
  const kept: Edit[] = [];
  let reached = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (edit.end <= reached) continue;
    kept.push(edit.start < reached ? { ...edit, start: reached } : edit);
    reached = edit.end;
  }
  return kept;
}

export function applyEdits(text: string, edits: Edit[]): string {
  let result = '';
  let reached = 0;
  for (const edit of disjoint(edits)) {
    result += text.slice(reached, edit.start) + edit.text;
    reached = edit.end;
  }
  return result + text.slice(reached);
}

export function shifted(edits: Edit[], by: number): Edit[] {
  return edits.map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));
}
