// Arguments and results are linked by the words in their names: `ticketId`, `ticket_ids` and `tickets[].id` agree.

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

function singular(word: string): string {
  if (word.length < 3 || /(ss|us|is)$/.test(word)) return word;
  return word.replace(/ies$/, 'y').replace(/(?<=ch|sh|x|ss|status)es$|s$/, '');
}

/** The words of a name or a short text, in lower case and in the singular. */
export function wordsOf(text: string): string[] {
  const spaced = text.slice(0, 400).replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4');
  return (spaced.toLowerCase().match(/\p{L}+/gu) ?? []).map(singular);
}

const IDS = wordSet('id identifier uuid guid uid');
const KEYS = wordSet('key slug handle ref reference code number no sku hash sha name title path uri url');
const FILLER = wordSet(`
  a an the of to for from by in on at with and or is are be it this that as all one each any my
  new old source target parent base other first second start end next
  result data item value record row entry object list content text info detail response output
`);

/** The kind of key that a name stands for: `id` for `ticketUuid`, `name` for `table_name`, nothing for `status`. */
export function keyKind(words: string[]): string | undefined {
  const last = words.at(-1) ?? '';
  return IDS.has(last) ? 'id' : KEYS.has(last) ? last : undefined;
}

/** The words that say what a name is about: `ticket` for `parent_ticket_id`. */
export const topicOf = (words: string[]): string[] =>
  words.filter((word) => !IDS.has(word) && !KEYS.has(word) && !FILLER.has(word));

const TEXTS = wordSet('content body text description message note comment summary');

/** Whether a name stands for free text, which names nothing. */
export const isTextName = (words: string[]): boolean => TEXTS.has(words.at(-1) ?? '');

export const isCursorName = (words: string[]): boolean =>
  /\b(cursor|(page|paging|pagination|next|continuation) (token|key)|continuation|marker|starting after)$|^(after|next)$/.test(
    words.join(' '),
  );
