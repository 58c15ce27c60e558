import { type Header, headerValues } from '../../protocol/headers.ts';
import type { Detail } from '../../rules/define.ts';
import { verbOf } from './changes.ts';

/** A header's value as HTTP reads it: repetitions and a comma-separated list are the same. */
export function combined(headers: Header[] | undefined, name: string): string | undefined {
  const items = headerValues(headers, name).flatMap((value) => value.split(','));
  return [...new Set(items.map((item) => item.trim()))].join(', ') || undefined;
}

export function mcpHeaderNames(...lists: (Header[] | undefined)[]): string[] {
  const names = lists.flatMap((headers = []) => headers.map(([name]) => name.toLowerCase()));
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
