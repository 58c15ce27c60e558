// What the look of a text says about whether it is a secret.

const WORD = '(?:[A-Za-z][a-z]{0,13}(?:[A-Z][a-z]{2,13}){0,3})';
const ONE_WORD = /^(?:[A-Za-z][a-z]{0,13}|[A-Z]{1,10}|\d{1,5})$/;
const PLAIN_PART = new RegExp(`^(?:${WORD}\\d{0,2}|v\\d[a-z]*\\d?|\\d{0,4})$`);

/** Keys with a prefix that their issuer documents, a JWT or JWE, and a PEM private key, also one that is cut short. */
export const WELL_KNOWN_SECRET = new RegExp(
  [
    '-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\\w\\s+/=:,\\\\]|-(?!-)){0,16384}(?:-----END [A-Z ]*-----)?',
    ...[
      'eyJ[\\w-]{8,}(?:\\.[\\w-]*){2,4}(?<!\\.)',
      'gh[pousr]_[A-Za-z0-9]{30,}',
      '(?:github_pat_|glpat-|xox[abeprs]-|xapp-)[\\w-]{20,}',
      'sk-(?=[a-zA-Z_-]{0,64}\\d)[\\w-]{20,}',
      '(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}',
      '(?:AKIA|ASIA)[A-Z0-9]{16}\\b',
      'AIza[\\w-]{35}',
      '(?:npm|hf)_[A-Za-z0-9]{34,}',
    ].map((pattern) => `(?<![\\w-])${pattern}`),
  ].join('|'),
  'g',
);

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

/** A random key, whatever its name. Hexadecimal is left out, since commits and digests name builds. */
export function isOpaque(text: string): boolean {
  const isMixed = [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(text));
  return /^[\w+=-]{20,}$/.test(text) && /[A-Za-z0-9]{16}/.test(text) && isMixed && !isPlainWords(text);
}
