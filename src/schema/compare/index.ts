import { childPath, dig, type Json, type JsonPath } from '../../model/json.ts';
import { checkTree, treesOf } from '../validity.ts';
import { isFound } from './goal.ts';
import { opened, Part } from './part.ts';
import { GaveUp, Search } from './search.ts';

const MOST_WITNESSES = 10;
const MOST_MEMBERS = 5_000;

/** A schema, and the revision of the protocol under which it was listed, which bears on its dialect. */
export type Listed = { schema: Json; revision: string };

/** A value that one schema accepts and the other refuses. `path` leads to the part of it that `keyword` refuses. */
export type Witness = { value: Json; path: string; keyword?: string };

/** With neither a witness nor a doubt, it is proved that every value is still accepted. */
export interface Comparison {
  witnesses: Witness[];
  doubt?: { path: string; reason: string };
}

/** Positions are left out, since the cause is the same at each. */
const pathOf = (steps: JsonPath): string =>
  steps.reduce<string>((path, step) => (typeof step === 'number' ? `${path}[]` : childPath(path, step)), '');

function rootOf({ schema, revision }: Listed, side: string): Part | undefined {
  const [tree] = treesOf(schema, revision);
  return checkTree(tree).status === 'valid' ? Part.rootOf(tree, side) : undefined;
}

/**
 * Looks for values that `accepting` accepts and `refusing` refuses, one for each cause. With `declaredOnly`, a member
 * that only `refusing` declares is taken to be absent, so that a new optional argument refuses nothing.
 */
export function compareSchemas(accepting: Listed, refusing: Listed, { declaredOnly = false } = {}): Comparison {
  const [meets, fails] = [rootOf(accepting, 'a'), rootOf(refusing, 'r')];
  if (!meets || !fails)
    return { witnesses: [], doubt: { path: '', reason: 'a schema is invalid, or of an unknown dialect' } };
  const search = new Search(declaredOnly ? meets : undefined);
  const found = new Map<string, Witness>();
  let doubt: Comparison['doubt'];
  try {
    for (let round = 0; round < MOST_WITNESSES; round++) {
      const result = search.solve({ meets: [meets], fails: [fails] });
      if (!isFound(result)) {
        doubt = result && { path: pathOf(result.steps), reason: result.reason };
        break;
      }
      const path = pathOf(result.cause.steps);
      if (!found.has(path)) found.set(path, { value: result.value, path, keyword: result.cause.keyword });
      search.leaveOut(result);
    }
  } catch (error) {
    if (!(error instanceof GaveUp || error instanceof RangeError)) throw error;
    doubt = { path: '', reason: error instanceof GaveUp ? error.message : 'a schema refers to itself without end' };
  }
  // Once a break is shown, only a doubt about another member is news.
  const isNews = doubt && (found.size === 0 || (doubt.path !== '' && !found.has(doubt.path)));
  return { witnesses: [...found.values()], doubt: isNews ? doubt : undefined };
}

/** Each member that the first schema declares, at any depth, with its subschemas there and in the second. */
function* membersOf(one: Listed, other: Listed): Generator<{ path: string; here: Part[]; there?: Part[] }> {
  const roots = [rootOf(one, 'a'), rootOf(other, 'b')].map((root) => (root ? [root] : []));
  const queue = roots.every(({ length }) => length > 0) ? [{ steps: [] as JsonPath, sides: roots }] : [];
  const seen = new Set<string>();
  for (const { steps, sides } of queue) {
    const key = String(sides.flat().map(({ id }) => id));
    if (seen.has(key) || seen.size > MOST_MEMBERS) continue;
    seen.add(key);
    const [here, there] = sides.map((parts) => {
      const members = new Map<string | number, Part[]>();
      for (const part of opened(parts, 'allOf', 'anyOf', 'oneOf')) {
        const items: [number, Part][] = part.own.items === undefined ? [] : [[0, part.at(part.own.items)]];
        for (const [step, inner] of [...part.named('properties'), ...items])
          members.set(step, [...(members.get(step) ?? []), inner]);
      }
      return members;
    });
    for (const [step, parts] of here ?? []) {
      const counterparts = there?.get(step);
      if (counterparts) queue.push({ steps: [...steps, step], sides: [parts, counterparts] });
      if (typeof step === 'string') yield { path: pathOf([...steps, step]), here: parts, there: counterparts };
    }
  }
}

/** The paths of the members that the first schema declares and the second does not. */
export const membersOnlyIn = (one: Listed, other: Listed): string[] =>
  [...membersOf(one, other)].filter(({ there }) => !there).map(({ path }) => path);

/** The members for which each schema states one default. */
export function defaultsIn(one: Listed, other: Listed): { path: string; values: [Json, Json] }[] {
  const stated = (parts: Part[] = []) =>
    parts.map(({ schema }) => dig(schema, 'default')).filter((value) => value !== undefined);
  return [...membersOf(one, other)].flatMap(({ path, here, there }) => {
    const [old, now] = [stated(here), stated(there)];
    return old.length === 1 && now.length === 1 ? { path, values: [...old, ...now] as [Json, Json] } : [];
  });
}
