import { arrayOf, dig, isObject, type Json, type JsonObject, type JsonPath, jsonText } from '../model/json.ts';
import { take } from '../schema/candidates.ts';
import { declaredNames, itemSchemas, memberSchemas, readingsOf } from '../schema/readings.ts';
import { type Tree, treeOf } from '../schema/tree.ts';
import type { Operation } from './operation.ts';
import { isTextName, keyKind, topicOf, wordsOf } from './words.ts';

/** The place of one value in an operation's arguments. */
export interface Slot {
  operation: Operation;
  path: JsonPath;
  /** The name of its member. An item of a list has the list's name. */
  name: string;
  words: string[];
  /** What it is about: from its own name, or else from the enclosing member's, or else from the operation's. */
  topic: string[];
  description: string;
  tree: Tree;
  /** The subschemas that govern it, and the first way to satisfy them all. */
  schemas: Json[];
  reading: JsonObject[];
}

const MOST_BRANCHES = 12;
const LONGEST_DESCRIPTION = 1_000;

/** Python servers describe their arguments in the tool's description, as in "Args:\n  city: The city". */
function describedIn({ description }: Operation, name: string): string {
  const lines = description.slice(0, 10 * LONGEST_DESCRIPTION).split('\n');
  return lines.find((line) => /^[\s*`-]*(?::param )?([\w-]+)[`*]*\s*[:(-]/.exec(line)?.[1] === name) ?? '';
}

/** Its time is up to the target's schema, so call it within a budget. */
export function slotAt(operation: Operation, path: JsonPath, tree = treeOf(operation.schema)): Slot {
  let schemas: Json[] = [operation.schema];
  let descriptions: string[] = [];
  let readings = take(readingsOf(tree, schemas), MOST_BRANCHES);
  for (const step of path) {
    const holds = (one: JsonObject[]): boolean =>
      typeof step === 'string' ? declaredNames(one).includes(step) : one.some(({ items }) => items !== undefined);
    const holder = readings.find(holds) ?? readings[0] ?? [];
    schemas = typeof step === 'string' ? memberSchemas(holder, step) : itemSchemas(holder, step);
    readings = take(readingsOf(tree, schemas), MOST_BRANCHES);
    const own = (readings[0] ?? []).map(({ description }) => description).filter((text) => typeof text === 'string');
    descriptions = typeof step === 'string' ? own : [...own, ...descriptions];
  }
  const [name = '', enclosing = ''] = path.filter((step) => typeof step === 'string').reverse();
  const words = wordsOf(name);
  const topics = [topicOf(words), topicOf(wordsOf(enclosing)), operation.topic];
  return {
    operation,
    path,
    name,
    words,
    topic: topics.find((topic) => topic.length > 0) ?? [],
    description: (descriptions.join(' ') || describedIn(operation, name)).slice(0, LONGEST_DESCRIPTION),
    tree,
    schemas,
    reading: readings[0] ?? [],
  };
}

/** The values that the schema gives under these keywords. */
export function listedIn({ reading }: Slot, ...keywords: ('const' | 'default' | 'enum' | 'examples')[]): Json[] {
  const given = (schema: JsonObject, keyword: string): Json[] =>
    keyword === 'enum' || keyword === 'examples' ? arrayOf(schema[keyword]) : [schema[keyword] ?? null];
  return keywords
    .flatMap((keyword) => reading.flatMap((schema) => given(schema, keyword)))
    .filter((value) => value !== null && value !== '');
}

/** The slots of some arguments: their scalars, and the lists and objects that are empty or that the schema spells out. */
export function slotsOf(operation: Operation, values: JsonObject): Slot[] {
  const tree = treeOf(operation.schema);
  const below = (path: JsonPath): Slot[] => {
    const value = dig(values, ...path);
    const steps = Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
    if (path.length > 0) {
      const slot = slotAt(operation, path, tree);
      const isSpeltOut = () => listedIn(slot, 'const', 'default', 'enum').map((one) => jsonText(one));
      if (steps.length === 0 || isSpeltOut().includes(jsonText(value))) return [slot];
    }
    return steps.flatMap((step) => below([...path, step]));
  };
  return below([]);
}

export const hasType = ({ reading }: Slot, ...types: string[]): boolean =>
  reading.some(({ type }) => [type].flat().some((name) => types.includes(name as string)));

/** Whether the slot seems to name something that exists, so that a made-up value would be refused. */
export function isReference({ words, description }: Slot): boolean {
  const kind = keyKind(words);
  if (isTextName(words)) return false;
  return (kind !== undefined && kind !== 'title') || /\b(ids?|identifier|name of|existing|hash)\b/i.test(description);
}

export const isSearch = ({ words }: Slot): boolean =>
  words.some((word) => /^(query|q|search|keyword|term)$/.test(word));

/** Whether the slot is about the same thing as its operation, as `sheet_name` is for `delete_worksheet`. */
export const isAboutOwnThing = ({ topic, operation }: Slot): boolean =>
  topic.slice(-1).some((word) => operation.topic.at(-1)?.endsWith(word));
