// Changes that return the original object when nothing in it changed.

export function patched<T extends object>(original: T, changes: Partial<T>): T {
  const changed = (Object.keys(changes) as (keyof T)[]).filter((key) => changes[key] !== original[key]);
  return changed.length === 0
    ? original
    : { ...original, ...Object.fromEntries(changed.map((key) => [key, changes[key]])) };
}

export function mapSame<T>(items: T[], change: (item: T) => T): T[] {
  const changed = items.map(change);
  return changed.every((item, index) => item === items[index]) ? items : changed;
}
