import { isVocabulary } from '../protocol/credentials.ts';
import { isPlaceholder } from '../protocol/placeholders.ts';
import type { Edit, Withhold } from './edits.ts';
import { BACKSLASH, HTML, ontoEscaped, PERCENT, unescaped } from './escapes.ts';
import { Matcher, SHORTEST_PATTERN } from './matcher.ts';

/** A secret shorter than this also occurs by chance, so it is withheld only as a whole word. */
export const DISTINCTIVE_LENGTH = 8;
/** In a run of Base64 longer than this, the few characters that encode a short secret occur by chance. */
const LONGEST_RUN_FOR_SHORT = 256;
/** How many differently unescaped copies of a text are searched. Many copies of a long one would fill the memory. */
const readingsFor = ({ length }: string): number => (length > 65_536 ? 8 : 40);
const WORD = /\w/;
const BASE64_RUN = /[\w+/-]*={0,2}/y;
const BASE64_CHARACTER = /[\w+/-]/;

interface Form {
  secret: string;
  base64: boolean;
  /** How many characters at the start of the form are a label, which stays. */
  label?: number;
}

/** Values to remove wherever they appear, however they are escaped or encoded. */
export class KnownValues {
  readonly values = new Set<string>();
  readonly #labelled = new Map<string, Form>();
  #matcher: Matcher<Form> | undefined;

  add(value: string): void {
    if (this.values.has(value) || value.trim().length < SHORTEST_PATTERN) return;
    // A mask such as `********` is what a careful server shows instead of a secret.
    if (isVocabulary(value) || isPlaceholder(value) || /^[*•.]+$/.test(value)) return;
    this.values.add(value);
    this.#matcher = undefined;
  }

  /** For a value that may be too short or too common to look for by itself: `abc` in `?k=abc`. */
  addAfter(label: string, written: string, secret: string): void {
    if (written === '' || (label + written).length < SHORTEST_PATTERN) return;
    this.#labelled.set(label + written, { secret, base64: false, label: label.length });
    this.#matcher = undefined;
  }

  edits(text: string, withhold: Withhold): Edit[] {
    if (this.values.size + this.#labelled.size === 0 || text.length < SHORTEST_PATTERN) return [];
    let edits = this.#literalEdits(text, withhold);
    if (!/[\\%&]/.test(text)) return edits;
    const readings = [{ text, back: (found: Edit[]) => found }];
    for (const reading of readings) {
      for (const escaping of [BACKSLASH, PERCENT, HTML]) {
        if (readings.length === readingsFor(text)) return edits;
        const plain = unescaped(reading.text, escaping);
        if (readings.some((other) => other.text === plain)) continue;
        const back = (found: Edit[]) => reading.back(ontoEscaped(reading.text, escaping, found));
        readings.push({ text: plain, back });
        edits = edits.concat(back(this.#literalEdits(plain, withhold)));
      }
    }
    return edits;
  }

  #literalEdits(text: string, withhold: Withhold): Edit[] {
    this.#matcher ??= new Matcher(new Map([...this.#labelled, ...formsOf(this.values)]));
    const edits: Edit[] = [];
    let run = { start: 0, end: 0 };
    this.#matcher.search(text, ({ secret, base64, label = 0 }, from, end) => {
      const start = from + label;
      const short = secret.length < DISTINCTIVE_LENGTH || label > 0;
      if (!base64) {
        if (short && (splitsWord(text, start) || splitsWord(text, end))) return undefined;
        edits.push({ start, end, text: withhold(secret) });
        return end;
      }
      // The whole run of Base64 is withheld, since the characters beside the match hold bits of the secret.
      if (start >= run.end) run = base64RunAround(text, start);
      if (short && run.end - run.start > LONGEST_RUN_FOR_SHORT) return undefined;
      const encoded = text.slice(run.start, run.end);
      const marked = text.endsWith('=?base64?', run.start);
      edits.push({
        ...run,
        text: marked ? btoa(withhold(Buffer.from(encoded, 'base64').toString())) : withhold(encoded),
      });
      return run.end;
    });
    return edits;
  }
}

function splitsWord(text: string, at: number): boolean {
  return WORD.test(text.charAt(at - 1)) && WORD.test(text.charAt(at));
}

function base64RunAround(text: string, at: number): { start: number; end: number } {
  let start = at;
  while (BASE64_CHARACTER.test(text.charAt(start - 1))) start--;
  BASE64_RUN.lastIndex = at;
  BASE64_RUN.test(text);
  return { start, end: BASE64_RUN.lastIndex };
}

function formsOf(secrets: ReadonlySet<string>): Map<string, Form> {
  const forms = new Map<string, Form>();
  for (const secret of secrets) {
    const encoded = { secret, base64: true };
    const padded = Buffer.from(`..${secret}`);
    for (const lead of [0, 1, 2]) {
      // Only the characters that depend on no neighbouring byte.
      const bytes = padded.subarray(2 - lead);
      for (const alphabet of ['base64', 'base64url'] as const) {
        forms.set(
          bytes.toString(alphabet).slice(Math.ceil((lead * 4) / 3), Math.floor((bytes.length * 4) / 3)),
          encoded,
        );
      }
    }
    // The secret as a form field writes it, and as the bytes of a header.
    forms.set(secret.replaceAll(' ', '+'), { secret, base64: false });
    forms.set(padded.toString('latin1', 2), { secret, base64: false });
  }
  for (const secret of secrets) forms.set(secret, { secret, base64: false });
  return forms;
}
