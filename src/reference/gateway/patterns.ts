/** Whether any pattern covers the whole text. `*` stands for any run of characters. */
export function matches(patterns: string[] | undefined, text: string): boolean {
  return (patterns ?? []).some((pattern) => {
    const [first = '', ...middle] = pattern.split('*');
    const last = middle.pop();
    if (last === undefined) return text === first;
    let position = first.length;
    for (const piece of middle) {
      const start = text.indexOf(piece, position);
      if (start < 0) return false;
      position = start + piece.length;
    }
    return text.startsWith(first) && text.slice(position).endsWith(last);
  });
}
