import { isDeepStrictEqual } from 'node:util';
import { childPath, entriesOf, isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Difference } from './difference.ts';

export type Change = Pick<Difference, 'path' | 'kind' | 'meaning'> & { wire?: Json; given?: Json };
type Meaning = Difference['meaning'];

/** Members of a result that steer the exchange and say nothing to the caller. */
const BOOKKEEPING = ['resultType', '_meta', 'ttlMs', 'cacheScope', 'nextCursor'];
/** Members that hold the server's own JSON, in which every name and value counts. */
const PAYLOADS = ['structuredContent', 'inputSchema', 'outputSchema', 'inputRequests'];
/** The other members that the specification defines in the results of calls. */
const DEFINED = new Set(
  `tools prompts resources resourceTemplates content contents messages completion isError requestState name title
  description annotations icons arguments required uri uriTemplate mimeType size type text data blob resource role
  audience priority lastModified readOnlyHint destructiveHint idempotentHint openWorldHint src sizes theme values total
  hasMore taskId status statusMessage createdAt lastUpdatedAt pollIntervalMs`.split(/\s+/),
);
const TRUE_BY_DEFAULT = ['destructiveHint', 'openWorldHint'];

const folded = (key: string): string => key.replace(/[_-]/g, '').toLowerCase();

/** The name under which an SDK offers a member, such as `structured_content` for `structuredContent`. */
export function nameIn(value: Json | undefined, key: string): string | undefined {
  if (!isObject(value)) return undefined;
  return Object.hasOwn(value, key) ? key : Object.keys(value).find((name) => folded(name) === folded(key));
}

export function memberOf(value: Json | undefined, key: string): Json | undefined {
  const name = nameIn(value, key);
  return name === undefined ? undefined : (value as JsonObject)[name];
}

/** Whether having this value says the same as leaving the member out. */
function saysNothing(key: string, value: Json): boolean {
  if (typeof value === 'boolean') return value === TRUE_BY_DEFAULT.some((name) => folded(name) === folded(key));
  if (isObject(value)) return entriesOf(value).every(([name, inner]) => saysNothing(name, inner));
  return !value || (Array.isArray(value) && value.length === 0);
}

interface Place {
  path: string;
  /** Set within a member whose whole content has one meaning. */
  within?: Meaning;
}

function enter({ path, within }: Place, key: string): Place {
  const inner = childPath(path, key);
  if (within) return { path: inner, within };
  if (path === 'result' && BOOKKEEPING.some((name) => folded(name) === folded(key)))
    return { path: inner, within: 'bookkeeping' };
  if (PAYLOADS.includes(key)) return { path: inner, within: 'semantic' };
  return DEFINED.has(key) ? { path: inner } : { path: inner, within: 'additive' };
}

function* compareMembers(wire: JsonObject, given: JsonObject, place: Place): Generator<Change> {
  const exact = place.within === 'semantic';
  const unmatched = new Set(Object.keys(given));
  for (const [key, value] of entriesOf(wire)) {
    const inner = enter(place, key);
    const { path, within } = inner;
    const name = exact && !Object.hasOwn(given, key) ? undefined : nameIn(given, key);
    unmatched.delete(name as string);
    if (name === undefined || (given[name] === null && value !== null && !exact)) {
      const harmless = !within && saysNothing(key, value);
      yield { path, kind: 'dropped', meaning: harmless ? 'bookkeeping' : (within ?? 'semantic'), wire: value };
      continue;
    }
    if (name !== key) yield { path, kind: 'lifted', meaning: 'bookkeeping' };
    yield* compareValues(value, given[name] as Json, inner);
  }
  for (const key of unmatched) {
    const { path, within = 'semantic' } = enter(place, key);
    const value = given[key] as Json;
    const harmless = saysNothing(key, value) && !(exact && place.path.startsWith('result.structuredContent'));
    yield { path, kind: 'synthesised', meaning: harmless ? 'bookkeeping' : within, given: value };
  }
}

function* compareValues(wire: Json | undefined, given: Json | undefined, place: Place): Generator<Change> {
  const { path, within: meaning = 'semantic' } = place;
  if (isObject(wire) && isObject(given)) yield* compareMembers(wire, given, place);
  else if (Array.isArray(wire) && Array.isArray(given)) {
    for (let index = 0; index < Math.max(wire.length, given.length); index++)
      yield* compareValues(wire[index], given[index], { ...place, path: childPath(path, index) });
  } else if (wire !== given) {
    const kind = given === undefined ? 'dropped' : wire === undefined ? 'synthesised' : 'changed';
    yield { path, kind, meaning, wire, given };
  }
}

/** Whether an SDK put a value that it removed, or a member of that value, under a name of its own. */
function movedTo(gone: Change, added: Change): boolean {
  const sources = [
    gone.wire,
    ...(gone.meaning === 'bookkeeping' ? entriesOf(gone.wire).map(([, value]) => value) : []),
  ];
  const holders = [added.given, ...entriesOf(added.given).map(([, value]) => value)];
  return sources.some((source) => holders.some((holder) => isDeepStrictEqual(source, holder)));
}

/** What differs between a value on the wire and the one that the caller was given. */
export function compare(wire: Json, given: Json, path = 'result'): Change[] {
  const changes = [...compareValues(wire, given, { path })];
  const added = changes.filter(({ kind, meaning }) => kind === 'synthesised' && meaning === 'additive');
  const absorbed = new Set<Change>();
  return changes
    .map((change): Change => {
      const target = change.kind === 'dropped' && added.find((candidate) => movedTo(change, candidate));
      if (!target) return change;
      absorbed.add(target);
      return { path: change.path, kind: 'lifted', meaning: 'bookkeeping' };
    })
    .filter((change) => !absorbed.has(change));
}
