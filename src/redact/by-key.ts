import { isVocabulary, namesSecret, WELL_KNOWN_SECRET } from '../protocol/credentials.ts';
import { isPlaceholder } from '../protocol/placeholders.ts';
import { type Edit, shifted, type Withhold } from './edits.ts';
import { PERCENT, unescaped } from './escapes.ts';
import { looksGenerated } from './looks.ts';

const SCHEMES = '(?:Bearer|Basic|Digest|DPoP|Token|Negotiate|NTLM|Api-?Key)';
const SCHEME = new RegExp(`^${SCHEMES}[ \\t]+`, 'i');
const COOKIE = /(?<=^|;)([^=;]*=[ "]*)([^;"]*)/g;

/** Withholds a value that its name marks as secret. A scheme word, cookie names and cookie attributes stay. */
export function credentialEdits(name: string, value: string, withhold: Withhold): Edit[] {
  if (/cookies?$/i.test(name) && /^[^=;]+=[^=]/.test(value)) {
    const cookies = [...value.matchAll(COOKIE)].slice(0, /set.?cookie/i.test(name) ? 1 : undefined);
    return cookies.flatMap(({ index, 1: label = '', 2: secret = '' }) => edit(index + label.length, secret, withhold));
  }
  if (/^(?:Bearer|Basic)\s*$/i.test(value)) return [];
  const scheme = SCHEME.exec(value)?.[0] ?? '';
  return edit(scheme.length, value.slice(scheme.length), withhold);
}

function edit(start: number, secret: string, withhold: Withhold): Edit[] {
  return secret === '' || isPlaceholder(secret) ? [] : [{ start, end: start + secret.length, text: withhold(secret) }];
}

const LABEL = /(?<![\w.-])([\w.-]{3,64})(?:(["']?)([ \t]?(?:=>|[=:])[ \t]{0,8})| (?<=--[\w-]+ ) *)/g;
const QUOTED = /"((?:[^"\\\n]|\\.){0,8192})"|'([^'\n]{0,8192})'/y;
const BARE = new RegExp(
  `(?:${SCHEMES} +)?(?:[^\\s"'<>&;,\\\\]|\\\\(?![nrt"])|[;,](?!\\s|["']|[\\w ]{1,32}=)){1,8192}`,
  'iy',
);
const COOKIE_LINE = /[\w.-]+=[^\r\n"']*/y;
/** Text after a label that is no secret, such as `${TOKEN}`, `{…}` or `null`. */
const NO_VALUE = /^(?:[{[(=]|\$[{(A-Z_]|\/\/|(?:true|false|null|none|undefined)$)/i;
const SIGNED_URL_PARAMETER = /^(?:key|sig|(?:.*-)?signature)$/i;
const USERINFO = /:\/\/([^\s/?#:@"'<>]*)(?::([^\s/?#"<>]*))?@/g;
const BEARER = /\bBearer +([\w.~+/-]{8,}=*)(?![\w.~+/="-])/g;

/** Secrets that plain text names, as a URL, a command line or a log line does, and those of a well-known shape. */
export function labelledEdits(text: string, withhold: Withhold): Edit[] {
  const edits: Edit[] = [];
  const inUrl: Withhold = (secret) => withhold(unescaped(secret, PERCENT));
  let reached = 0;
  for (const label of text.matchAll(LABEL)) {
    if (label.index < reached) continue;
    const name = label[1] as string;
    const inQuery = /[?&]/.test(text.charAt(label.index - 1));
    const named = namesSecret(name);
    if (!named && !(inQuery && SIGNED_URL_PARAMETER.test(name))) continue;
    const { start, value, certain } = valueAfter(text, label);
    reached = start + value.length;
    if (!certain || (!named && value.length < 16)) continue;
    for (const found of shifted(credentialEdits(name, value, inQuery ? inUrl : withhold), start)) edits.push(found);
  }
  for (const { index, 1: user = '', 2: password } of text.matchAll(USERINFO)) {
    if (password && !NO_VALUE.test(password)) edits.push(...edit(index + 4 + user.length, password, inUrl));
    else if (user.length >= 16 && looksGenerated(user)) edits.push(...edit(index + 3, user, inUrl));
  }
  for (const { index, 0: whole, 1: token = '' } of text.matchAll(BEARER)) {
    if (/\d/.test(token)) edits.push(...edit(index + whole.length - token.length, withoutPunctuation(token), withhold));
  }
  for (const { index, 0: secret } of text.matchAll(WELL_KNOWN_SECRET)) edits.push(...edit(index, secret, withhold));
  return edits;
}

function valueAfter(text: string, label: RegExpExecArray): { start: number; value: string; certain: boolean } {
  const { 0: whole, 1: name = '', 2: quote, 3: separator, index } = label;
  const start = index + whole.length;
  const quoted = matchAt(QUOTED, text, start);
  if (quoted) return { start: start + 1, value: quoted.slice(1, -1), certain: !/^(?:\$\{|<)/.test(quoted.slice(1)) };
  const cookies = /cookie$/i.test(name) && separator?.includes(':') && matchAt(COOKIE_LINE, text, start);
  if (cookies) return { start, value: cookies, certain: true };
  const value = withoutPunctuation(matchAt(BARE, text, start));
  const secret = value.replace(SCHEME, '');
  // Text that is no secret is searched for further labels, unless it is long: that keeps the scan linear.
  const nothing = { start, value: value.length > 256 ? value : '', certain: false };
  if (NO_VALUE.test(secret) || secret.endsWith(':')) return nothing;
  if (separator === '=' || quote) return { start, value, certain: true };
  if (isVocabulary(secret) || separator === ':') return nothing;
  if (separator === undefined) return { start, value, certain: /^(?!-|flag$|option$|with$).{4}/.test(secret) };
  const ownLine = /^[\n]?$/.test(text.charAt(index - 1)) && /^[\r\n]?$/.test(text.charAt(start + value.length));
  return { start, value, certain: ownLine || looksGenerated(secret) };
}

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

function withoutPunctuation(value: string): string {
  return value.replace(/[.,;)\]}]{1,4}$/, '');
}
