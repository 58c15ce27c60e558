import { type Header, headerValues } from '../../protocol/headers.ts';
import type { Detail } from '../../rules/define.ts';
import { verbOf } from './changes.ts';

/** A header's value as HTTP reads it: repetitions and a comma-separated list are the same. */
export function combined(headers: Header[] | undefined, name: string): string | undefined {
  const list = headerValues(headers, name).join();
  const items = list.includes(',') ? [...new Set(list.split(',').map((item) => item.trim()))].join(', ') : list.trim();
  return items || undefined;
}

export function mcpHeaderNames(some: Header[] = [], others: Header[] = []): string[] {
  const names = some.concat(others).map((header) => header[0].toLowerCase());
  return [...new Set(names.filter((name) => name.startsWith('mcp-')))];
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
