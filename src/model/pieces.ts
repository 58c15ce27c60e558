/** Whether the text is these pieces in this order, with any text between them. It never backtracks. */
export function consistsOf([first = '', ...middle]: string[], text: string): boolean {
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of middle) {
    const start = text.indexOf(piece, position);
    if (start < 0) return false;
    position = start + piece.length;
  }
  return text.slice(position).endsWith(last);
}
