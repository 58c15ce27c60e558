const ANYWHERE = /\[redacted-\d+\]/;
// One more character may follow, which keeps a flaw of the original header.
const ALONE = /^\[redacted-\d+\][ \xff\ufffd]?$/;

export function holdsPlaceholder(text: string): boolean {
  return ANYWHERE.test(text);
}

export function isPlaceholder(text: string): boolean {
  return ALONE.test(text);
}

/** The text with the same number in every placeholder, since the numbers differ from run to run. */
export function unnumbered(text: string): string {
  return text.replace(new RegExp(ANYWHERE, 'g'), placeholder(0));
}

/** Numbers values in order of first use, so a placeholder reveals only which values are equal. */
export class Placeholders {
  readonly #byValue = new Map<string, string>();
  readonly #reserved = new Set<number>();
  #last = 0;

  of(value: string): string {
    if (value === '' || isPlaceholder(value)) return value;
    const known = this.#byValue.get(value);
    if (known) return known;
    do this.#last++;
    while (this.#reserved.has(this.#last));
    this.#byValue.set(value, placeholder(this.#last));
    return placeholder(this.#last);
  }

  /** Gives the value a placeholder whose Base64 needs padding, so that a header can still lack it. */
  reservePadded(value: string): void {
    if (this.#byValue.has(value)) return;
    let number = this.#last + 1;
    while (this.#reserved.has(number) || placeholder(number).length % 3 === 0) number++;
    this.#reserved.add(number);
    this.#byValue.set(value, placeholder(number));
  }
}

function placeholder(number: number): string {
  return `[redacted-${number}]`;
}
