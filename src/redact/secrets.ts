import { unescape as percentDecoded } from 'node:querystring';
import type { Header } from '../model/wire.ts';
import { isCredentialName, isPublicHeader, isVocabulary } from '../protocol/credentials.ts';
import { Redactor } from './index.ts';
import { isOpaque, isPlainWords, mayBeKey } from './looks.ts';

/** What is known to be secret before any exchange is read. */
export interface Secrets {
  values: string[];
  /** The headers that the user gave. Each is secret unless it plainly is not. */
  headers: Header[];
  /** Command lines and URLs, which may hold secrets among other words. */
  words: string[];
  /** The variables that the user set for the target. Each is secret unless it plainly is not. */
  env?: Record<string, string>;
  /** Paths of tool arguments to withhold. */
  paths: string[];
}

const NAMES_AN_ID = /(?:^|_)(?:ID|SHA\d*|COMMIT|REV|REVISION|REF|TAG|BUILD|VERSION|DIGEST)(?:_|$)/i;
const PUBLIC_PARAMETER = /^(?:transport(?:_?type)?|(?:api[-_]?)?version|v|format|mode|lang|locale|debug|read_?only)$/i;
/** A word of a path that announces a key, as in `/key/abc` or `/my-secret-path`. */
const ANNOUNCES_KEY = /(?:^|[\W_])(?:k|s|(?:api)?keys?|tokens?|secrets?)(?:$|[\W_])/i;
/** A word anywhere in the name of an environment variable, unless the name goes on to say that it holds no secret. */
const SECRET_VARIABLE =
  /(?:^|_)(?:\w*KEY|KEYS|PASS|PASSWORD|PAT|PW|PIN|SECRET|TOKEN|AUTH|CREDS?|DSN|SALT|WEBHOOK)(?:_|$)/i;
const PUBLIC_VARIABLE = /PUBLIC|_(?:FILE|PATH|DIR|SOCK|HOST|PORT|NAME|TYPE|MODE|HEADER|ISSUER|ENDPOINT|TTL|ENABLED)$/i;
/** A value too short to be a secret, a small number, or a file's path. */
const SETTING = /^(?:.{0,3}|\d{4,5}|(?:[.~]*|[A-Z]:)(?:[\\/][\w .-]{0,24})+)$/;

function learnUrl(redactor: Redactor, text: string): void {
  const url = URL.parse(text);
  if (!url?.host) return;
  redactor.addSecret(percentDecoded(url.password || url.username));
  const segments = url.pathname.split('/');
  for (const [index, segment] of segments.entries()) {
    const announced =
      ANNOUNCES_KEY.test(segments[index - 1] ?? '') || (/[-_.]/.test(segment) && ANNOUNCES_KEY.test(segment));
    if (/^(?:mcp|sse|api|v\d+)?$/.test(segment) || (isPlainWords(segment) && !announced)) continue;
    redactor.addGiven(percentDecoded(segment), [`${segments[index - 1]}/`], segment);
  }
  for (const pair of url.search.slice(1).split('&')) {
    const label = pair.slice(0, pair.indexOf('=') + 1);
    const written = pair.slice(label.length);
    if (isVocabulary(written) || (PUBLIC_PARAMETER.test(label.slice(0, -1)) && isPlainWords(written))) continue;
    redactor.addGiven(percentDecoded(written.replaceAll('+', ' ')), [`?${label}`, `&${label}`], written);
  }
}

function learnVariable(redactor: Redactor, name: string, value: string): void {
  const isNamed = SECRET_VARIABLE.test(name) && !PUBLIC_VARIABLE.test(name);
  if (isCredentialName(name) || isOpaque(value)) redactor.addSecret(value);
  else if (isNamed && !URL.parse(value)?.host) redactor.addGiven(value);
  else if (mayBeKey(value) && !NAMES_AN_ID.test(name)) redactor.addDoubtful(value);
  if (isNamed) learnUrl(redactor, value);
  // Such as the password in a database's URL.
  else if (value.includes('://')) redactor.learnText(value);
}

export function redactorFor({ values = [], headers = [], words = [], env = {}, paths }: Partial<Secrets>): Redactor {
  const redactor = new Redactor({ paths });
  for (const value of values) redactor.addSecret(value);
  redactor.learnHeaders(headers);
  for (const header of headers) if (!isPublicHeader(header[0])) redactor.addGivenHeader(header);
  redactor.learnValue(words);
  redactor.learnText(words.join(' '));
  for (const word of words.flatMap((line) => line.split(/[\s"']+/))) {
    const [, name = '', value = word] = /^([\w-]+)=(.*)/.exec(word) ?? [];
    learnVariable(redactor, name, value);
    learnUrl(redactor, value);
  }
  for (const [name, value] of Object.entries(env)) {
    learnVariable(redactor, name, value);
    learnUrl(redactor, value);
    if (!PUBLIC_VARIABLE.test(name) && !isVocabulary(value) && !SETTING.test(value)) redactor.addGiven(value);
  }
  // Child processes and in-process targets inherit the environment, and may print it.
  for (const [name, value = ''] of Object.entries(process.env)) learnVariable(redactor, name, value);
  return redactor;
}
