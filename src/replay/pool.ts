/** Works through the items in order, at most `width` at a time. After a failure it starts no more, and throws it. */
export async function inPool<T>(
  items: readonly T[],
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = items.values();
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (const item of queue) {
      await work(item).catch((error) => failures.push(error));
      if (failures.length > 0) return;
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
}

/** Lets at most `width` holders work at once, in the order in which they asked. */
export class Turnstile {
  #inside = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(public width: number) {}

  async pass<T>(work: () => Promise<T>): Promise<T> {
    if (this.#inside >= this.width) await new Promise<void>((admit) => this.#waiting.push(admit));
    else this.#inside++;
    try {
      return await work();
    } finally {
      const next = this.#inside <= this.width ? this.#waiting.shift() : undefined;
      if (next) next();
      else this.#inside--;
    }
  }
}
