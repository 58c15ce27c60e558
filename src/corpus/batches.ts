import { groupBy } from '../model/collections.ts';
import { CORPUS, type Payload } from './index.ts';

/** Several small payloads in one message. If that arrives, its `members` need not be sent one by one. */
export interface Batch extends Payload {
  members: Payload[];
}

/** What opens a part, the members or items that can be joined with another's, and what closes it. */
const JOINABLE = { result: /^(.*"structuredContent":\{|\{"content":\[)(.*)(..)$/s, other: /^(.)(.*)(.)$/s };

function joined(members: Payload[]): string {
  const parts = members.map(({ part, json }) => JOINABLE[part === 'result' ? part : 'other'].exec(json()) ?? []);
  return `${parts[0]?.[1]}${parts.map(([, , inner]) => inner).join()}${parts[0]?.[3]}`;
}

function canJoin({ part, family, carrier, bytes }: Payload): boolean {
  if (bytes) return false;
  // Much code handles only the first or the only block of a result, so in one carrier each text travels alone.
  if (family === 'text') return part !== 'result' || carrier === 'sse';
  return family === 'values' || (part === 'tools' && family !== 'framing');
}

export const BATCHES: Batch[] = [...groupBy(CORPUS.filter(canJoin), ({ family, route }) => `${family} in ${route}`)]
  .map(([name, alike]) => {
    const [first] = alike as [Payload];
    const members = alike.filter(({ framing, needs }) => framing === first.framing && needs === first.needs);
    return { ...first, name: `all ${name}`, entry: `all ${first.family}`, json: () => joined(members), members };
  })
  .filter(({ members }) => members.length > 1);
