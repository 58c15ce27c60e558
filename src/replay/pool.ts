import pLimit from 'p-limit';

/** Works through the items in order, at most `width` at a time. After a failure it starts no more, and throws it. */
export async function inPool<T>(
  items: readonly T[],
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  // The failure waits for the work in progress, so that nothing is still being sent when the caller cleans up.
  await pLimit(width).map(items, (item) => failures.length > 0 || work(item).catch((error) => failures.push(error)));
  if (failures.length > 0) throw failures[0];
}
