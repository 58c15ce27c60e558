import type { Detail } from '../../../judge/define.ts';
import type { Header } from '../../../model/wire.ts';
import { verbOf } from './changes.ts';

const indexes = new WeakMap<Header[], Map<string, string>>();

/** Each name in lower case, with all its values. A hop's rules ask for most names, and several times. */
function indexOf(headers: Header[] = []): Map<string, string> {
  let index = indexes.get(headers);
  if (!index) {
    index = new Map();
    for (const header of headers) {
      const name = header[0].toLowerCase();
      index.set(name, index.has(name) ? `${index.get(name)},${header[1]}` : header[1]);
    }
    for (const [name, list] of index) index.set(name, list.includes(',') ? distinctItems(list) : list.trim());
    indexes.set(headers, index);
  }
  return index;
}

function distinctItems(list: string): string {
  return [...new Set(list.split(',').map((item) => item.trim()))].join(', ');
}

/** A header's value as HTTP reads it: repetitions and a comma-separated list are the same. `name` is in lower case. */
export function combined(headers: Header[] | undefined, name: string): string | undefined {
  return indexOf(headers).get(name) || undefined;
}

export function mcpHeaderNames(some?: Header[], others?: Header[]): string[] {
  return [...new Set([...indexOf(some).keys(), ...indexOf(others).keys()])].filter((name) => name.startsWith('mcp-'));
}

export function describeHeader(
  name: string,
  before: Header[] | undefined,
  after: Header[] | undefined,
  side: string,
): Detail {
  const [expected, actual] = [combined(before, name), combined(after, name)];
  const spelling = [...(before ?? []), ...(after ?? [])].find(([candidate]) => candidate.toLowerCase() === name)?.[0];
  return {
    message: `the proxy ${verbOf(expected, actual)} a ${side} header`,
    subject: spelling,
    expected: expected ?? 'nothing',
    actual,
  };
}
