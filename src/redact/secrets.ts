import { unescape as percentDecoded } from 'node:querystring';
import type { Header } from '../model/wire.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { DISTINCTIVE_LENGTH } from './by-value.ts';
import { Redactor } from './index.ts';

/** What is known to be secret before any exchange is read. */
export interface Secrets {
  values: string[];
  /** Secret where their names say so. */
  headers: Header[];
  /** Command lines and URLs, which may hold secrets among other words. */
  words: string[];
  /** Paths of tool arguments to withhold. */
  paths: string[];
}

/** A query value this long is taken for a key, whatever its name. */
const OPAQUE_LENGTH = 16;

function secretsInUrl(text: string): string[] {
  const url = URL.parse(text);
  if (!url?.host) return [];
  const query = [...url.searchParams].filter(
    ([name, value]) => isCredentialName(name) || /^(key|sig|code)$/i.test(name) || value.length >= OPAQUE_LENGTH,
  );
  return [percentDecoded(url.password || url.username), ...query.map(([, value]) => value)];
}

export function redactorFor({ values = [], headers = [], words = [], paths }: Partial<Secrets>): Redactor {
  const redactor = new Redactor({ paths });
  for (const value of [...values, ...words.flatMap(secretsInUrl)]) redactor.addSecret(value);
  redactor.learnHeaders(headers);
  redactor.learnValue(words);
  redactor.learnText(words.join(' '));
  // Child processes and in-process targets inherit the environment, and may print it.
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (value.length >= DISTINCTIVE_LENGTH && isCredentialName(name)) redactor.addSecret(value);
  }
  return redactor;
}
