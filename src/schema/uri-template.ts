import { isIPv6 } from 'node:net';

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

interface Expression {
  operator: string;
  variables: { name: string; prefix?: number }[];
}

// RFC 6570 with erratum 6937, which allows the apostrophe.
const NOT_LITERAL = /[^!#-;=?-[\]_a-z~\u00a0-\uffff]/;
const VARIABLE = /^([\w%][\w%.]*)(?::([1-9]\d{0,3})|\*)?$/;

function parseExpression(body: string): Expression | undefined {
  const operator = /^[+#./;?&]/.exec(body)?.[0] ?? '';
  const variables: Expression['variables'] = [];
  for (const specification of body.slice(operator.length).split(',')) {
    const [, name, prefix] = VARIABLE.exec(specification) ?? [];
    if (name === undefined || /\.(\.|$)/.test(name)) return undefined;
    variables.push({ name, prefix: prefix === undefined ? undefined : Number(prefix) });
  }
  return { operator, variables };
}

/** Literals at even positions; at odd ones, expressions, or undefined for a malformed one. */
function parse(template: string): (string | Expression | undefined)[] {
  return template.split(/\{([^{}]*)\}/).map((part, index) => (index % 2 === 0 ? part : parseExpression(part)));
}

export function isUriTemplate(template: string): boolean {
  return (
    !STRAY_PERCENT.test(template) &&
    parse(template).every((part) => (typeof part === 'string' ? !NOT_LITERAL.test(part) : part !== undefined))
  );
}

export function templateVariables(template: string): string[] {
  const variables = parse(template).flatMap((part) => (typeof part === 'object' ? part.variables : []));
  return [...new Set(variables.map(({ name }) => name))];
}

function encode(text: string, keepReserved: boolean): string {
  const unsafe = keepReserved ? /%(?![\dA-Fa-f]{2})|[^\w.~:/?#[\]@!$&'()*+,;=%-]+/g : /[^\w.~-]+/g;
  return text.replace(unsafe, (run) => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'));
}

function expand({ operator, variables }: Expression, values: Record<string, string | undefined>): string {
  const parts = variables.flatMap(({ name, prefix }) => {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    if (value === undefined) return [];
    const text = encode([...value].slice(0, prefix).join(''), operator === '+' || operator === '#');
    if (!/[;?&]/.test(operator)) return [text];
    return [operator === ';' && text === '' ? name : `${name}=${text}`];
  });
  if (parts.length === 0) return '';
  const separator = operator === '?' ? '&' : /[./;&]/.test(operator) ? operator : ',';
  return (operator === '+' ? '' : operator) + parts.join(separator);
}

/** Expands with string values. A variable without a value, or a malformed expression, yields nothing. */
export function expandTemplate(template: string, values: Record<string, string | undefined>): string {
  return parse(template)
    .map((part) => (typeof part === 'object' ? expand(part, values) : encode(part ?? '', true)))
    .join('');
}

/**
 * False only when no server could take the URI for an instance of the template. Servers match more loosely than
 * RFC 6570 expands, so an expression stands for any text, and case and percent-encoding are ignored.
 */
export function couldMatchTemplate(template: string, uri: string): boolean {
  if (!isUriTemplate(template)) return true;
  const fold = (text: string) =>
    encode(text, true)
      .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
      .toLowerCase();
  const [first = '', ...others] = parse(template)
    .filter((part) => typeof part === 'string')
    .map(fold);
  const text = fold(uri);
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const literal of others) {
    const start = text.indexOf(literal, position);
    if (start < 0) return false;
    position = start + literal.length;
  }
  // A query, a fragment or a final slash may be dropped before matching.
  const last = others.at(-1) ?? first;
  return [text, text.replace(/[?#].*/s, '')].some((whole) => whole.endsWith(last) || whole.endsWith(`${last}/`));
}
