import { existsSync } from 'node:fs';
import { stringify } from 'yaml';
import { directViews } from '../judge/views.ts';
import { UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { jsonText, parseJson } from '../model/json.ts';
import type { Recording } from '../model/recording.ts';
import { listingsIn } from '../protocol/listing.ts';
import { unnumbered } from '../protocol/placeholders.ts';
import { readOneYaml } from '../yaml/read.ts';
import { anyObject, described, listOf, oneOf, record, text } from '../yaml/schema.ts';
import { canonical } from './digest.ts';
import { descriptorDigest, type Pin, pinnedListing } from './pins.ts';

const PINS_BYTES = 64 * 2 ** 20;
const digest = described('A digest is sha256: and 64 hex digits.', { ...text, pattern: '^sha256:[0-9a-f]{64}$' });

export const pinsSchema = record(
  { version: oneOf(1), tools: listOf(record({ name: text, digest, descriptor: anyObject }, ['name', 'digest'])) },
  ['version', 'tools'],
);

export function readPins(file: string): Pin[] {
  if (!existsSync(file)) throw new UsageError(`${file}: there is no such file; create it with --update-pins`);
  return readOneYaml<{ tools: Pin[] }>(file, pinsSchema, { maxBytes: PINS_BYTES }).value.tools;
}

const listingIn = (recording: Recording) => pinnedListing(listingsIn(directViews(recording)));

/** Digests come from the raw recording and descriptors from the stored one. Undefined without a full listing. */
export function pinsOf(raw: Recording, stored: Recording): Pin[] | undefined {
  const listing = listingIn(raw);
  if (!listing?.complete) return undefined;
  const published = listingIn(stored)?.items ?? [];
  return listing.items
    .map((tool, index) => ({
      name: unnumbered(String(published[index]?.name)),
      digest: descriptorDigest(tool),
      descriptor: parseJson(unnumbered(canonical(published[index] ?? {}))) as JsonObject,
    }))
    .sort((one, other) => (one.name < other.name ? -1 : 1));
}

export function pinsText(file: string, tools: Pin[]): string {
  const document = { version: 1, tools };
  if (/\.json$/i.test(file)) return `${jsonText(document, 2)}\n`;
  return `# Written by mcp-conform --update-pins. The digests decide; the descriptors show what changed.\n${stringify(document, { lineWidth: 0 })}`;
}
