import { existsSync } from 'node:fs';
import { directViews } from '../judge/views.ts';
import { groupBy } from '../model/collections.ts';
import { runsIn } from '../model/eras.ts';
import { UsageError } from '../model/errors.ts';
import type { Json, JsonObject } from '../model/json.ts';
import { isObject, parseJson } from '../model/json.ts';
import type { Recording } from '../model/recording.ts';
import { listingsIn } from '../protocol/listing.ts';
import { unnumbered } from '../protocol/placeholders.ts';
import { readOneYaml, readToUpdate } from '../yaml/read.ts';
import { anyObject, described, listOf, oneOf, record, text } from '../yaml/schema.ts';
import { updateOneYaml } from '../yaml/update.ts';
import { canonical } from './digest.ts';
import { descriptorDigest, type Pin, pinnedListing } from './pins.ts';

const COMMENT = 'Written by mcp-conform --update-pins. The digests decide; the descriptors show what changed.';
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

const listingIn = (recording: Recording) => pinnedListing(listingsIn(directViews(runsIn(recording)[0].recording)));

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

/** Throws unless the file can be written, and is missing, empty or a pins file. */
export function assertPinsFile(file: string): void {
  try {
    readToUpdate(file, pinsSchema, { maxBytes: PINS_BYTES });
  } catch (error) {
    if (!(error instanceof UsageError) || error.message.includes(': cannot be written: ')) throw error;
    throw new UsageError(`${error.message}\n--update-pins changes only a pins file; mend this one, or name another`);
  }
}

/** Tools that the file lists keep their place and comments. A new one goes before the first that sorts after it. */
export function updatePins(file: string, pins: Pin[]): void {
  const updated = (old?: { version: 1; tools: Pin[] }) => {
    const byName = groupBy(pins, ({ name }) => name);
    const staying = (old?.tools ?? []).flatMap(({ name }) => byName.get(name)?.shift() ?? []);
    const added = [...byName.values()].flat().reverse();
    const tools = staying.flatMap((pin) => [
      ...added.splice(added.findLastIndex(({ name }) => name >= pin.name) + 1).reverse(),
      pin,
    ]);
    return { version: 1 as const, tools: [...tools, ...added.reverse()] };
  };
  const nameOf = (item: Json): string | undefined =>
    isObject(item) && 'digest' in item && typeof item.name === 'string' ? item.name : undefined;
  updateOneYaml(file, pinsSchema, updated, { comment: COMMENT, nameOf });
}
