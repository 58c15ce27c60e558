import { type Feature, has } from '../protocol/revisions.ts';
import { type Carrier, type Entry, FAMILIES, type Family, type Framing, type Part, PLAIN } from './entry.ts';
import { BROKEN, FRAMING, ORDINARY } from './framing.ts';
import { RESULTS } from './results.ts';
import { SCHEMAS } from './schemas.ts';
import { SIZE } from './size.ts';
import { TEXT } from './text.ts';
import { VALUES } from './values.ts';

/** One entry, as one part of a message, sent in one way. */
export interface Payload extends Pick<Entry, 'why' | 'needs' | 'additive' | 'bytes'> {
  /** Unique, such as `astral in a result as SSE`. */
  name: string;
  entry: string;
  /** Such as `a result as SSE`. */
  route: string;
  family: Family | 'plain' | 'broken';
  part: Part;
  carrier: Carrier;
  framing: Framing;
  /** The JSON text of the part. It is made anew each time, since it may be large. */
  json(): string;
}

const PARTS: Record<Part, string> = { arguments: 'a request', result: 'a result', tools: 'a tool list' };

function payloadsOf(family: Payload['family'], entries: Entry[]): Payload[] {
  return entries.flatMap(({ name: entry, parts, framings = ORDINARY, ...traits }) =>
    (Object.keys(PARTS) as Part[]).flatMap((part) => {
      const json = parts[part];
      if (!json) return [];
      const ways = Object.entries(part === 'arguments' ? { json: ORDINARY.json } : framings) as [Carrier, Framing][];
      return ways.map(([carrier, framing]): Payload => {
        const route = part === 'arguments' ? PARTS[part] : `${PARTS[part]} as ${carrier.toUpperCase()}`;
        const isStructured = part === 'result' && !traits.bytes && json().includes('"structuredContent"');
        const needs: Feature | undefined = traits.needs ?? (isStructured ? 'structuredContent' : undefined);
        return { ...traits, name: `${entry} in ${route}`, entry, route, family, part, carrier, framing, json, needs };
      });
    }),
  );
}

const ENTRIES: Record<Family, Entry[]> = {
  size: SIZE,
  text: TEXT,
  values: VALUES,
  schemas: SCHEMAS,
  results: RESULTS,
  framing: FRAMING,
};

/** The legal payloads, by family. */
export const CORPUS: Payload[] = FAMILIES.flatMap((family) => payloadsOf(family, ENTRIES[family]));
/** One for each route. An awkward payload is blamed only where the plain one arrives. */
export const PLAIN_PAYLOADS: Payload[] = payloadsOf('plain', [PLAIN]);
export const BROKEN_REPLIES: Payload[] = payloadsOf('broken', BROKEN);

const BY_NAME = new Map([...PLAIN_PAYLOADS, ...CORPUS, ...BROKEN_REPLIES].map((payload) => [payload.name, payload]));

export const payloadNamed = (name: string | undefined): Payload | undefined => BY_NAME.get(name ?? '');

export const isLegalIn = ({ needs }: Payload, revision: string): boolean => !needs || has(revision, needs);
