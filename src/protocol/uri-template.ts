import { isIPv6 } from 'node:net';
import { parseTemplate } from 'url-template';
import { consistsOf } from '../model/pieces.ts';

// These tests look for one bad character, since a repeated group overflows the stack on megabytes of text.
const STRAY_PERCENT = /%(?![\dA-Fa-f]{2})/;
const NOT_IN_PATH = /[^\w.~!$&'()*+,;=:@/?%-]/;
const AUTHORITY = /^(?:[\w.~!$&'()*+,;=:%-]*@)?(?:\[([^\]]*)\]|[\w.~!$&'()*+,;=%-]*)(?::\d*)?$/;
const FUTURE_ADDRESS = /^v[\da-f]+\.[\w.~!$&'()*+,;=:-]+$/i;

function isAuthority(text: string): boolean {
  const match = AUTHORITY.exec(text);
  const literal = match?.[1];
  return match !== null && (literal === undefined || isIPv6(literal) || FUTURE_ADDRESS.test(literal));
}

/** Whether text is a URI as RFC 3986 defines it: with a scheme, and in ASCII. */
export function isUri(text: string): boolean {
  const match = /^[A-Za-z][A-Za-z\d+.-]*:(?:\/\/([^/?#]*))?/.exec(text);
  if (!match || STRAY_PERCENT.test(text)) return false;
  return isAuthority(match[1] ?? '') && !NOT_IN_PATH.test(text.slice(match[0].length).replace('#', ''));
}

// RFC 6570 with erratum 6937, which allows the apostrophe.
const NOT_LITERAL = /[^!#-;=?-[\]_a-z~\u00a0-\uffff]/;
const EXPRESSION = /\{[^{}]*\}/g;
const VARIABLE = /^(?!.*\.(?:\.|[:*]|$))[\w%][\w%.]*(?::[1-9]\d{0,3}|\*)?$/;

/** The variables as they are written, such as `id`, `id:3` or `path*`. */
function writtenVariables(template: string): string[] {
  return (template.match(EXPRESSION) ?? []).flatMap((braced) => braced.replace(/^\{[+#./;?&]?|\}$/g, '').split(','));
}

export function isUriTemplate(template: string): boolean {
  if (STRAY_PERCENT.test(template) || NOT_LITERAL.test(template.replace(EXPRESSION, ''))) return false;
  return writtenVariables(template).every((variable) => VARIABLE.test(variable));
}

export function templateVariables(template: string): string[] {
  return [...new Set(writtenVariables(template).map((variable) => variable.replace(/[:*].*/, '')))];
}

/** Expands a valid template. A variable without a value yields nothing. */
export function expandTemplate(template: string, values: Record<string, string>): string {
  // Without a prototype, `{constructor}` has no value. The library throws on half of a surrogate pair.
  const context: Record<string, string> = Object.create(null);
  for (const [name, value] of Object.entries(values)) context[name] = String(value).toWellFormed();
  // RFC 6570 counts a prefix such as `{id:3}` in characters, and the library in UTF-16 units.
  const inUnits = (_: string, name: string, length: string): string =>
    `${name}:${[...(context[name] ?? '')].slice(0, Number(length)).join('').length}`;
  const adapted = template.replace(EXPRESSION, (braced) =>
    braced.replace(/(?<=[{,+#/;?&]|\{\.)([\w%][\w%.]*):(\d+)/g, inUnits),
  );
  return parseTemplate(adapted.toWellFormed()).expand(context);
}

/**
 * False only when no server could take the URI for an instance of the template. Servers match more loosely than
 * RFC 6570 expands, so an expression stands for any text, and case and percent-encoding are ignored.
 */
export function couldMatchTemplate(template: string, uri: string): boolean {
  if (!isUriTemplate(template)) return true;
  const fold = (text: string) =>
    Buffer.from(text)
      .toString('latin1')
      .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
      .toLowerCase();
  const literals = template.split(EXPRESSION).map(fold);
  const text = fold(uri);
  if (!consistsOf([...literals, ''], text)) return false;
  // A query, a fragment or a final slash may be dropped before matching.
  const last = literals.at(-1) as string;
  return [text, text.replace(/[?#].*/s, '')].some((whole) => whole.endsWith(last) || whole.endsWith(`${last}/`));
}
