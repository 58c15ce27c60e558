const KEPT_CHARACTERS = 16_384;
const QUOTED_LINES = 20;

/** The last of what a target wrote outside the protocol. */
export class LogTail {
  #text = '';

  write(text: string): void {
    const all = this.#text + text;
    // A cut inside a word could leave the end of a secret, which redaction would no longer recognise.
    this.#text = all.length > KEPT_CHARACTERS ? all.slice(-KEPT_CHARACTERS).replace(/^\S*\s?/, '') : all;
  }

  get text(): string {
    return this.#text;
  }

  /** The message, followed by the last lines of the log if there are any. */
  explain(message: string): string {
    const lines = this.#text.trimEnd().split('\n').slice(-QUOTED_LINES).join('\n');
    return lines ? `${message} Its last output:\n${lines}` : message;
  }
}
