import type { Change } from '../model/changes.ts';
import { dig, entriesOf, isObject, type Json } from '../model/json.ts';
import { compareSchemas, membersOnlyIn } from '../schema/compare/index.ts';
import { KEYWORDS_OF_ANY_DIALECT } from '../schema/keywords.ts';
import { stepsTo, type Tree, treeOf } from '../schema/tree.ts';
import { checkTree } from '../schema/validity.ts';
import { firstChange } from './exact.ts';

const ANNOTATIONS = ['title', 'description', 'default', 'examples', 'format', 'deprecated'];
/** Inlining the references removes these. */
const PLUMBING = ['$schema', '$ref', '$anchor', '$defs', 'definitions'];

const isAnnotation = (keyword: string): boolean =>
  ANNOTATIONS.includes(keyword) || !KEYWORDS_OF_ANY_DIALECT.has(keyword);

/** The first keyword that must stay, and that fewer subschemas have than before. */
function lostKeyword(sent: Tree, received: Tree, mustStay: (keyword: string) => boolean): Change | undefined {
  for (const place of sent.places) {
    for (const [keyword, before] of entriesOf(place.schema).filter(([key]) => mustStay(key))) {
      const isKept = (value: Json | undefined): boolean =>
        KEYWORDS_OF_ANY_DIALECT.get(keyword)?.holds ? value !== undefined : !firstChange(before, value);
      const countIn = ({ places }: Tree): number => places.filter(({ schema }) => isKept(dig(schema, keyword))).length;
      if (countIn(received) >= countIn(sent)) continue;
      const steps = [...stepsTo(place), keyword];
      return { steps, before, after: dig(received.places[0]?.schema, ...steps) };
    }
  }
  return undefined;
}

/**
 * Where a schema has come to mean something else. It may be rewritten, say with its references inlined, as long as it
 * is valid, keeps its properties and annotations, and accepts the same values.
 */
export function schemaChange(sent: Json, received: Json | undefined, revision: string): Change | undefined {
  const change = firstChange(sent, received);
  if (!change || !isObject(received)) return change;
  const [before, after] = [treeOf(sent), treeOf(received)];
  if (checkTree(after).status !== 'valid' || [...after.targets.values()].includes('external')) return change;
  const [one, other] = [
    { schema: sent, revision },
    { schema: received, revision },
  ];
  const comparisons = [compareSchemas(one, other), compareSchemas(other, one)];
  if (comparisons.some(({ witnesses }) => witnesses.length > 0) || membersOnlyIn(one, other).length > 0) return change;
  const isProved = comparisons.every(({ doubt }) => !doubt);
  return lostKeyword(before, after, isProved ? isAnnotation : (keyword) => !PLUMBING.includes(keyword));
}
