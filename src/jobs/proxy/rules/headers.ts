import type { Detail } from '../../../judge/define.ts';
import type { Header } from '../../../model/wire.ts';
import { headerValues } from '../../../protocol/headers.ts';
import { verbOf } from './changes.ts';

/** A header's value as HTTP reads it: repetitions and a comma-separated list are the same. `name` is in lower case. */
export function combined(headers: Header[] | undefined, name: string): string | undefined {
  const items = headerValues(headers, name).flatMap((value) => value.split(','));
  return [...new Set(items.map((item) => item.trim()))].join(', ') || undefined;
}

export function mcpHeaderNames(some: Header[] = [], others: Header[] = []): string[] {
  const names = [...some, ...others].map(([name]) => name.toLowerCase());
  return [...new Set(names)].filter((name) => name.startsWith('mcp-'));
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
