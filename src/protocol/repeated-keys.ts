/** The keys that occur more than once in the object at `path` of valid JSON text, which parsing would hide. */
export function repeatedKeys(text: string, path: string[]): string[] {
  const open: (string | undefined)[] = [];
  const seen = new Set<string>();
  const repeated: string[] = [];
  let key: string | undefined;
  for (const [token, literal, colon] of text.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}[\]]/g)) {
    if (colon && literal) {
      key = JSON.parse(literal) as string;
      if (open.length !== path.length + 1 || path.some((name, level) => open[level + 1] !== name)) continue;
      if (seen.has(key)) repeated.push(key);
      seen.add(key);
    } else if (token === '{' || token === '[') {
      open.push(key);
      key = undefined;
    } else if (!literal) open.pop();
  }
  return repeated;
}
