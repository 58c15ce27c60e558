import type { Header } from '../model/wire.ts';
import { applyEdits } from './edits.ts';
import { findEdits, type Search } from './scan.ts';

export function redact(text: string, search: Search): string {
  return applyEdits(text, findEdits(text, search));
}

export class HeaderSet {
  readonly #valuesByName = new Map<string, Set<string>>();

  has(header: Header): boolean {
    return this.#valuesByName.get(header[0])?.has(header[1]) ?? false;
  }

  add([name, value]: Header): void {
    this.#valuesByName.set(name, (this.#valuesByName.get(name) ?? new Set<string>()).add(value));
  }
}

/** One search, with what it has already made of each text and header. */
export class Pass {
  readonly plainHeaders = new HeaderSet();
  readonly #texts = new Map<string, string>();

  constructor(readonly search: Search) {}

  text(text: string): string {
    const redacted = this.#texts.get(text) ?? redact(text, this.search);
    this.#texts.set(text, redacted);
    return redacted;
  }
}
