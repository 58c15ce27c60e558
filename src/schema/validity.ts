import { dig, isObject, type Json } from '../model/json.ts';
import { dialectNamed, isSchema, KEYWORDS } from './keywords.ts';
import { pathTo, type Tree, treeOf } from './tree.ts';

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

/** Whether a schema is valid in the dialect it declares, or in 2020-12 if it declares none. */
export function checkSchema(schema: Json): SchemaVerdict {
  const tree = treeOf(schema);
  const verdict = checkTree(tree);
  return verdict.status === 'valid' && [...tree.targets.values()].includes('external')
    ? { status: 'unknown', reason: 'the schema has an external $ref, which is never fetched' }
    : verdict;
}
