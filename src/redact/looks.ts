// What the look of a text says about whether it is a secret.

const WORD = '(?:[A-Za-z][a-z]{0,13}(?:[A-Z][a-z]{2,13}){0,3})';
const ONE_WORD = /^(?:[A-Za-z][a-z]{0,13}|[A-Z]{1,10}|\d{1,5})$/;
const PLAIN_PART = new RegExp(`^(?:${WORD}\\d{0,2}|v\\d[a-z]*\\d?|\\d{0,4})$`);

/** Tells a credential from the prose that may follow a word such as "token". */
export function looksGenerated(text: string): boolean {
  return (
    /^\S{4,}$/.test(text) && (/\d|[a-z][A-Z].*[a-z][A-Z]|\w[!@#$%^*+]/.test(text.slice(0, 64)) || text.length >= 20)
  );
}

/** A word or a small number, which any text may hold by coincidence. */
export const isCommonWord = (text: string): boolean => ONE_WORD.test(text);

/** Words, versions and dates, such as `acme-prod`, `@scope` or `v1.2`. */
export const isPlainWords = (text: string): boolean => text.split(/[-_.,@/ ]/).every((part) => PLAIN_PART.test(part));

/** Hexadecimal, a UUID, Base64 and the like: a key, or else an id, a commit or a digest. */
export const mayBeKey = (text: string): boolean =>
  /^[\w+=-][\w+/=-]{19,}$/.test(text) && /[A-Za-z0-9]{12}/.test(text) && /\d/.test(text) && !isPlainWords(text);

/** A random key, whatever its name. */
export function isOpaque(text: string): boolean {
  const isMixed = [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(text));
  return /^[\w+=-]{20,}$/.test(text) && /[A-Za-z0-9]{16}/.test(text) && isMixed && !isPlainWords(text);
}
