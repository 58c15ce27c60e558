export function groupBy<T, Key = string>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The same function, which works out its value for each object once. */
export function remembered<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const values = new WeakMap<Key, T>();
  return (key) => (values.has(key) ? values : values.set(key, compute(key))).get(key) as T;
}
