import type { JsonObject } from '../model/json.ts';
import { rounded } from '../model/json.ts';
import type { Listing } from '../protocol/listing.ts';
import { holdsPlaceholder, unnumbered } from '../protocol/placeholders.ts';
import { canonical, digestOf } from './digest.ts';
import { quoteIntegers } from './integers.ts';

/** The digest decides. The descriptor, with secrets withheld, only serves to show what changed. */
export type Pin = { name: string; digest: string; descriptor?: JsonObject };

/** Covers every member of a tool descriptor, known or not, in any key order. */
export function descriptorDigest(tool: JsonObject): string {
  const quoted = quoteIntegers({ tool });
  return digestOf(quoted.bigIntegers ? quoted : tool);
}

/** A stored descriptor from which a secret was removed no longer has its digest, so it is compared with the pin's copy. */
function isSameRedacted(tool: JsonObject, pinned: JsonObject | undefined): boolean {
  const text = canonical(tool);
  return holdsPlaceholder(text) && unnumbered(text) === unnumbered(canonical(pinned ?? null));
}

/** Version 0.1 took a pin's digest after rounding any integer past 2^53. */
export function matchesPin(tool: JsonObject, pins: Pin[]): boolean {
  const digests = [descriptorDigest(tool), digestOf(rounded(tool))];
  return pins.some(({ digest, descriptor }) => digests.includes(digest) || isSameRedacted(tool, descriptor));
}

/** The listing that pins are about: the default identity's first pass through the tools. */
export function pinnedListing(listings: Listing[]): Listing | undefined {
  return listings.find(({ method, pages }) => method === 'tools/list' && !pages[0]?.exchange.identity);
}
