import type { Header } from '../model/wire.ts';
import { headerValues } from './headers.ts';

const PART = /([\w!#$%&'*+.^`|~-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** The parameters of the Bearer challenge in `WWW-Authenticate`, by lower-case name; undefined without one. */
export function bearerChallenge(headers: readonly Header[] | undefined): Map<string, string> | undefined {
  let bearer: Map<string, string> | undefined;
  let current = new Map<string, string>();
  for (const [, name = '', quoted, plain] of headerValues(headers, 'www-authenticate').join(', ').matchAll(PART)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? plain;
    if (value !== undefined) current.set(name.toLowerCase(), value);
    else {
      current = new Map();
      if (name.toLowerCase() === 'bearer') bearer ??= current;
    }
  }
  return bearer;
}
