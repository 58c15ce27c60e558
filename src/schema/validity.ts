import { dig, isObject, type Json, type JsonObject, jsonText } from '../model/json.ts';
import { MODERN_REVISION } from '../protocol/constants.ts';
import { has } from '../protocol/revisions.ts';
import { EXTERNAL } from './evaluate.ts';
import { dialectNamed, isSchema, KEYWORDS } from './keywords.ts';
import { pathTo, type Tree, treeOf } from './tree.ts';

const DRAFT_04 = 'http://json-schema.org/draft-04/schema#';

/** `path` is relative to what was judged. `message` and `reason` hold no text from the target. */
export type SchemaVerdict =
  { status: 'valid' } | { status: 'invalid'; path: string; message: string } | { status: 'unknown'; reason: string };

/** Judges everything but external references. */
export function checkTree({ dialect, places, targets }: Tree): SchemaVerdict {
  if (!dialect) {
    return typeof dig(places[0]?.schema, '$schema') === 'string'
      ? { status: 'unknown', reason: 'the dialect is not 2020-12, 2019-09 or draft-07' }
      : { status: 'invalid', path: '$schema', message: '$schema must be a string' };
  }
  for (const place of places) {
    const { schema, foreign } = place;
    if (foreign) continue;
    if (!isSchema(schema))
      return { status: 'invalid', path: pathTo(place), message: 'a schema must be an object or a boolean' };
    if (!isObject(schema)) continue;
    if (
      typeof schema.$id === 'string' &&
      typeof schema.$schema === 'string' &&
      dialectNamed(schema.$schema) !== dialect
    )
      return { status: 'unknown', reason: 'the schema embeds one of another dialect' };
    for (const keyword in schema) {
      const form = KEYWORDS[dialect].get(keyword);
      if (form && schema[keyword] !== undefined && !form.test(schema[keyword]))
        return { status: 'invalid', path: pathTo(place, keyword), message: `${keyword} must be ${form.expected}` };
    }
    if (targets.get(schema) === 'dangling')
      return { status: 'invalid', path: pathTo(place, '$ref'), message: '$ref leads to no schema in this document' };
  }
  return { status: 'valid' };
}

/** The ways to read a schema, likeliest first. Older revisions leave the dialect open unless the schema names it. */
export function treesOf(schema: Json, revision: string): [Tree, ...Tree[]] {
  if (has(revision, 'defaultDialect') || dig(schema, '$schema') !== undefined) return [treeOf(schema)];
  const trees = (['2020-12', '2019-09', 'draft-07'] as const).map((dialect) => treeOf(schema, dialect));
  const [first, ...others] = trees.filter((tree) => checkTree(tree).status !== 'invalid');
  if (first) return [first, ...others];
  // Only draft-04, which we do not read, has booleans here.
  const isOlder = /"exclusiveM(in|ax)imum":(true|false)/.test(jsonText(schema));
  return [isOlder ? treeOf({ ...(schema as JsonObject), $schema: DRAFT_04 }) : treeOf(schema, 'draft-07')];
}

/** Whether a schema is valid in the dialect it declares, or else in one that the revision allows. */
export function checkSchema(schema: Json, revision: string = MODERN_REVISION): SchemaVerdict {
  const [tree] = treesOf(schema, revision);
  const verdict = checkTree(tree);
  return verdict.status === 'valid' && [...tree.targets.values()].includes('external')
    ? { status: 'unknown', ...EXTERNAL }
    : verdict;
}
