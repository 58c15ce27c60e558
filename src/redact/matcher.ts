export const SHORTEST_PATTERN = 4;
const BASE = 0x01000193;

/** The hash of every prefix of the text, by its length. */
function hashPrefixes(text: string): Int32Array {
  const hashes = new Int32Array(text.length + 1);
  for (let i = 0, hash = 0; i < text.length; i++) {
    hash = (Math.imul(hash, BASE) + text.charCodeAt(i)) | 0;
    hashes[i + 1] = hash;
  }
  return hashes;
}

/** A length, and BASE to that power: with it, the hash of any slice of that length takes one step. */
type Width = readonly [length: number, power: number];

function widthOf(length: number): Width {
  let power = 1;
  for (let i = 0; i < length; i++) power = Math.imul(power, BASE);
  return [length, power];
}

function hashAt(hashes: Int32Array, start: number, length: number, power: number): number {
  return ((hashes[start + length] as number) - Math.imul(hashes[start] as number, power)) | 0;
}

/**
 * Finds any number of fixed strings in one pass (Rabin-Karp). A regular expression of alternatives would slow down with
 * every secret. Prefixes of 4, 8, 16… characters are looked up in turn, so patterns that begin alike stay cheap.
 */
export class Matcher<T> {
  readonly #patterns: ReadonlyMap<string, T>;
  /** Marks the hashes of the patterns and of their prefixes, to rule most positions out at once. */
  readonly #filter: Uint8Array;
  readonly #shift: number;
  /** The lengths of the patterns, by the hash of their longest prefix of 4, 8, 16… characters. */
  readonly #widths = new Map<number, Width[]>();

  constructor(patterns: ReadonlyMap<string, T>) {
    this.#patterns = patterns;
    const bits = Math.min(22, Math.ceil(Math.log2(patterns.size + 1)) + 7);
    this.#filter = new Uint8Array(2 ** bits);
    this.#shift = 32 - bits;
    for (const pattern of patterns.keys()) {
      const hashes = hashPrefixes(pattern);
      let anchor = 0;
      for (let length = SHORTEST_PATTERN; length <= pattern.length; length *= 2) {
        anchor = hashes[length] as number;
        this.#filter[this.#slot(anchor)] = 1;
      }
      this.#filter[this.#slot(hashes[pattern.length] as number)] = 1;
      const widths = this.#widths.get(anchor) ?? [];
      if (!widths.some(([length]) => length === pattern.length)) widths.push(widthOf(pattern.length));
      this.#widths.set(anchor, widths);
    }
  }

  /** Offers the matches at each position, longest first, until `take` returns the position to go on from. */
  search(text: string, take: (found: T, start: number, end: number) => number | undefined): void {
    const hashes = hashPrefixes(text);
    const [, power] = widthOf(SHORTEST_PATTERN);
    for (let start = 0; start + SHORTEST_PATTERN <= text.length; start++) {
      if (!this.#filter[this.#slot(hashAt(hashes, start, SHORTEST_PATTERN, power))]) continue;
      for (const length of this.#lengthsAt(hashes, start, text.length - start, power) ?? []) {
        const found = this.#patterns.get(text.slice(start, start + length));
        const resume = found === undefined ? undefined : take(found, start, start + length);
        if (resume === undefined) continue;
        start = resume - 1;
        break;
      }
    }
  }

  #lengthsAt(hashes: Int32Array, start: number, room: number, firstPower: number): number[] | undefined {
    let lengths: number[] | undefined;
    for (let size = SHORTEST_PATTERN, power = firstPower; size <= room; size *= 2, power = Math.imul(power, power)) {
      const anchor = hashAt(hashes, start, size, power);
      if (!this.#filter[this.#slot(anchor)]) break;
      for (const [length, lengthPower] of this.#widths.get(anchor) ?? []) {
        if (length > room || !this.#filter[this.#slot(hashAt(hashes, start, length, lengthPower))]) continue;
        lengths ??= [];
        lengths.push(length);
      }
    }
    return lengths?.sort((a, b) => b - a);
  }

  #slot(hash: number): number {
    return Math.imul(hash, 0x9e3779b1) >>> this.#shift;
  }
}
