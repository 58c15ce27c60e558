import { UsageError } from '../model/errors.ts';
import type { Header } from '../model/wire.ts';
import { expandVariables } from '../yaml/variables.ts';

/** The reason quotes neither the value nor a malformed name, since either may be a secret. */
export function whyBadHeader(name: string, value: string): string | undefined {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return 'a header name is empty or holds a character that HTTP forbids';
  if (/(?!\t)\p{Cc}/u.test(value.trim())) return `the value of ${name} holds a line break or control character`;
  return undefined;
}

function wireHeader(name: string, value: string): Header {
  const fault = whyBadHeader(name, value);
  if (fault) throw new UsageError(fault);
  return [name, Buffer.from(value.trim()).toString('latin1')];
}

/** Reads `Name: value`. The value of each `${VAR}` in it is added to `secrets`. */
export function parseHeader(line: string, secrets: string[]): Header {
  const colon = line.indexOf(':');
  if (colon < 0) throw new UsageError('a header must have the form "Name: value"');
  const fail = (cause: string): never => {
    throw new UsageError(cause);
  };
  const value = expandVariables(line.slice(colon + 1), (_, secret) => secrets.push(secret.trim()), fail);
  return wireHeader(line.slice(0, colon).trim(), value);
}

/** `given` replaces the configured headers of the same name. */
export function mergeHeaders(configured: Record<string, string> = {}, given: Header[] = []): Header[] {
  const replaced = new Set(given.map(([name]) => name.toLowerCase()));
  const kept = Object.entries(configured).filter(([name]) => !replaced.has(name.toLowerCase()));
  return [...kept.map(([name, value]) => wireHeader(name, value)), ...given];
}
