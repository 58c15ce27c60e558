import { isUtf8 } from 'node:buffer';
import type { Header } from '../model/wire.ts';

const OPENING = '=?base64?';
const CLOSING = '?=';

const isBlank = (character: string | undefined): boolean => character === ' ' || character === '\t';

/** Without the outer whitespace that HTTP discards. */
export function trimmedValue(value: string): string {
  let start = 0;
  let end = value.length;
  while (isBlank(value[start])) start++;
  while (end > start && isBlank(value[end - 1])) end--;
  return value.slice(start, end);
}

const named = (name: string): ((header: Header) => boolean) => {
  const wanted = name.toLowerCase();
  return (header) => header[0].length === wanted.length && header[0].toLowerCase() === wanted;
};

/** Every value sent under a name. */
export function headerValues(headers: readonly Header[] | undefined, name: string): string[] {
  return (headers ?? []).filter(named(name)).map((header) => trimmedValue(header[1]));
}

/** From the flat list in which Node gives them. */
export function headersFrom(flat: readonly string[]): Header[] {
  const headers: Header[] = [];
  for (let at = 0; at < flat.length; at += 2) headers.push([flat[at] as string, flat[at + 1] as string]);
  return headers;
}

export function headerValue(headers: readonly Header[] | undefined, name: string): string | undefined {
  const header = headers?.find(named(name));
  return header && trimmedValue(header[1]);
}

export function mediaType(headers: readonly Header[] | undefined): string | undefined {
  return headerValue(headers, 'content-type')?.split(';', 1)[0]?.trim().toLowerCase();
}

export function hasMarkers(value: string): boolean {
  return value.startsWith(OPENING) && value.endsWith(CLOSING) && value.length >= OPENING.length + CLOSING.length;
}

export function markerForm(text: string): string {
  return `${OPENING}${Buffer.from(text).toString('base64')}${CLOSING}`;
}

/** The form in which a client must mirror a value into `Mcp-Name` or `Mcp-Param-*`. */
export function encodeHeaderValue(text: string): string {
  const plain = /^[!-~]([ -~]*[!-~])?$/.test(text) && !(text.startsWith(OPENING) && text.endsWith(CLOSING));
  return plain ? text : markerForm(text);
}

export interface DecodedValue {
  /** What a lenient reader would take the value for. */
  text: string;
  encoded: boolean;
  flaw?: 'raw-bytes' | 'bad-base64' | 'unpadded' | 'bad-utf8';
}

export function decodeHeaderValue(value: string): DecodedValue {
  if (/[^\t -~]/.test(value)) return { text: value, encoded: false, flaw: 'raw-bytes' };
  if (!hasMarkers(value)) return { text: value, encoded: false };
  const payload = value.slice(OPENING.length, -CLOSING.length);
  const bytes = Buffer.from(payload, 'base64');
  const decoded = { text: bytes.toString(), encoded: true };
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(payload)) return { ...decoded, flaw: 'bad-base64' };
  if (payload.length % 4 !== 0) {
    return { ...decoded, flaw: payload.length % 4 === 1 || payload.endsWith('=') ? 'bad-base64' : 'unpadded' };
  }
  return isUtf8(bytes) ? decoded : { ...decoded, flaw: 'bad-utf8' };
}
