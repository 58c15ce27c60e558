import { type Change, changesBetween } from '../model/changes.ts';
import { dig, isObject, type Json, type JsonObject, objectsOf, parseJson } from '../model/json.ts';
import { has } from '../protocol/revisions.ts';
import type { Part } from './entry.ts';
import { firstChange, isSameNumber } from './exact.ts';
import { schemaChange } from './same-schema.ts';

export interface Leeway {
  /** The older of the revisions in which the payload was sent and received. */
  revision: string;
  /** It may name tools and resources as it likes, and say more about a tool, as a gateway does. */
  renames?: boolean;
}

/** What the protocol puts around a result. */
const BOOKKEEPING = ['resultType', 'ttlMs', 'cacheScope'];
const SCHEMAS = ['inputSchema', 'outputSchema'];

const within = (change: Change | undefined, ...steps: Change['steps']): Change | undefined =>
  change && { ...change, steps: [...steps, ...change.steps] };

/** An SDK may write an absent member as null, and anyone may add to `_meta`. */
function isHarmless(change: Change): boolean {
  const { steps, before, after } = change;
  return isSameNumber(change) || (before === undefined && (after === null || steps.slice(-2).includes('_meta')));
}

function resultChange(sent: JsonObject, received: JsonObject, { renames }: Leeway): Change | undefined {
  const { structuredContent } = sent;
  // The specification recommends this copy, for callers that read only text.
  const isCopy = (block: Json | undefined): boolean =>
    structuredContent !== undefined && !firstChange(structuredContent, parseJson(String(dig(block, 'text'))));
  return changesBetween(sent, received).find((change) => {
    const { steps, before, after } = change;
    const [member] = steps;
    if (member === 'structuredContent' && structuredContent !== undefined) return !isSameNumber(change);
    if (member === 'isError') return Boolean(before) !== Boolean(after);
    if (member === '_meta') {
      const own = Object.keys(isObject(sent._meta) ? sent._meta : {});
      if (own.every((key) => key.startsWith('io.modelcontextprotocol/'))) return false;
    }
    if (member === 'content' && steps.length === 2 && before === undefined) return !isCopy(after);
    const isRenamed = renames && steps.at(-1) === 'uri' && typeof after === 'string';
    return !BOOKKEEPING.includes(String(member)) && !isRenamed && !isHarmless(change);
  });
}

function toolChange(sent: JsonObject, received: JsonObject, { revision, renames }: Leeway): Change | undefined {
  for (const [key, before] of Object.entries(sent)) {
    const after = received[key];
    const isExtended = key === 'description' && String(after).includes(String(before));
    if ((renames && (key === 'name' || isExtended)) || (key === 'outputSchema' && !has(revision, 'structuredContent')))
      continue;
    const change = SCHEMAS.includes(key)
      ? schemaChange(before as Json, after, revision)
      : changesBetween(before, after).find((found) => found.before !== undefined && !isSameNumber(found));
    if (change) return within(change, key);
  }
  return undefined;
}

/** The listed tool that stands for one of the corpus, whatever it is now called. */
export function counterpartOf({ name, description }: JsonObject, listed: JsonObject[]): JsonObject | undefined {
  return (
    listed.find((tool) => typeof tool.description === 'string' && tool.description.includes(String(description))) ??
    listed.find((tool) => String(tool.name).endsWith(String(name)))
  );
}

function toolsChange(sent: JsonObject[], listed: JsonObject[], leeway: Leeway): Change | undefined {
  for (const tool of sent) {
    const received = counterpartOf(tool, listed);
    const change = received ? toolChange(tool, received, leeway) : { steps: [], before: tool, after: undefined };
    if (change) return within(change, String(tool.name));
  }
  return undefined;
}

/**
 * The first place at which a part no longer means what it did, with steps that start at the part. Both sides are
 * abridged, or neither. A list may hold other tools besides those that were sent.
 */
export function lossOf(part: Part, sent: Json, received: Json | undefined, leeway: Leeway): Change | undefined {
  if (part === 'tools') return within(toolsChange(objectsOf(sent), objectsOf(received), leeway), part);
  const areResults = part === 'result' && isObject(sent) && isObject(received);
  return within(areResults ? resultChange(sent, received, leeway) : firstChange(sent, received), part);
}
