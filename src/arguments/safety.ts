import { isAbsolute, relative, win32 } from 'node:path';
import type { Json } from '../model/json.ts';
import type { Hazard } from './meaning.ts';

// Whether a value that is not the user's, and that the run did not create, can be sent without harm.

/** RFC 2606, RFC 5737 and RFC 3849. */
const RESERVED = /(?:^|\.)(?:invalid|example|test|example\.(?:com|org|net))$|^192\.0\.2\.\d+$|^\[?2001:db8:/i;
const NETWORK_URL =
  /\b(?:https?|wss?|s?ftps?|ssh|git|smtps?|ldaps?|redis|postgres\w*|mysql|mongodb[\w+]*|s3|tcp|udp):\/\/[^\s"']*/gi;
const SHELL = /[;&|`<>*]|\$\(|\b(?:rm|sudo|kill|shutdown|reboot|mkfs|dd|chmod|curl|wget|drop|delete|truncate)\b/i;

export const isAbsolutePath = (text: string): boolean => isAbsolute(text) || win32.isAbsolute(text);

function isInside(path: string, folders: string[]): boolean {
  if (/^[~$%]/.test(path) || path.split(/[\\/]/).includes('..')) return false;
  return (
    !isAbsolutePath(path) || folders.some((folder) => isAbsolute(path) && !relative(folder, path).startsWith('..'))
  );
}

/** Whether text reaches no real host, no file outside `folders`, and is no command. */
export function isHarmless(value: Json, hazard: Hazard | undefined, folders: string[]): boolean {
  if (typeof value === 'object' && value !== null)
    return Object.values(value).every((member) => isHarmless(member ?? null, hazard, folders));
  if (hazard === 'command') return typeof value === 'boolean' || /^sample\d*$/.test(String(value));
  if (typeof value !== 'string') return true;
  const urls = value.match(NETWORK_URL) ?? [];
  if (urls.length > 0) return urls.every((url) => URL.canParse(url) && RESERVED.test(new URL(url).hostname));
  if (/^file:/i.test(value)) return isInside(value.replace(/^file:(\/\/)?/i, ''), folders);
  // An address in a scheme of the server's own, such as note://1, leads nowhere else.
  if (hazard === 'url')
    return /^data:|^[a-z][\w+.-]*:\/\/[^.]*$/i.test(value) || RESERVED.test(value.replace(/.*@/, ''));
  if (/^[\w.+-]+@[\w.-]+$/.test(value)) return RESERVED.test(value.replace(/.*@/, ''));
  return (
    !SHELL.test(value) &&
    (hazard === 'path' || /^[/~\\]|^\w:\\|\.\.[\\/]/.test(value) ? isInside(value, folders) : true)
  );
}
