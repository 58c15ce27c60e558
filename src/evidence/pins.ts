import type { JsonObject } from '../model/json.ts';
import type { Listing } from '../protocol/listing.ts';
import { digestOf } from './digest.ts';

/** The digest decides. The descriptor, with secrets withheld, only serves to show what changed. */
export type Pin = { name: string; digest: string; descriptor?: JsonObject };

/** Covers every member of a tool descriptor, known or not, in any key order. */
export function descriptorDigest(tool: JsonObject): string {
  return digestOf(tool);
}

/** The listing that pins are about: the default identity's first pass through the tools. */
export function pinnedListing(listings: Listing[]): Listing | undefined {
  return listings.find(({ method, pages }) => method === 'tools/list' && !pages[0]?.exchange.identity);
}
