import { arrayOf, dig, entriesOf, isObject, type Json, type JsonObject, splitPath } from '../../../model/json.ts';
import { type Dialect, TYPES } from '../../../schema/keywords.ts';
import { type Place, stepsTo, type Tree, treeOf } from '../../../schema/tree.ts';
import { checkTree } from '../../../schema/validity.ts';
import { anyOf, hasType, here, inSchemas, type Limit, ofEachTool, type SchemaMember } from './limit.ts';
import { optionalIn } from './tool-limits.ts';

// Limits on what a tool's schemas may say, at any depth.

const present = (schema: JsonObject, keywords: string[]) =>
  keywords.flatMap((keyword) => here(keyword in schema, keyword));
const isDefinition = (step: unknown): boolean => step === '$defs' || step === 'definitions';

/** `keywords` are separated by spaces. */
export function noKeywords(
  keywords: string,
  fix = "Leave it out, say it in the description, and check it in the tool's code.",
): Limit {
  const list = keywords.split(/\s+/);
  return { needs: `an inputSchema without ${anyOf(list)}`, fix, find: inSchemas((schema) => present(schema, list)) };
}

export function noRootKeywords(keywords: string): Limit {
  const list = keywords.split(' ');
  return {
    needs: `an inputSchema without ${anyOf(list)} at its root`,
    fix: "List all arguments in one object's properties and check their combination in the tool's code, or move the choice into one property.",
    find: inSchemas((schema, { parent }) => (parent ? [] : present(schema, list))),
  };
}

/** `applies` is given the `$schema` that the schema states. */
export const validIn = (dialect: Dialect, applies: (stated?: Json) => boolean = () => true): Limit => ({
  needs: `an inputSchema that is valid JSON Schema ${dialect}`,
  fix: `Correct the keyword shown. A tuple that every dialect accepts is an array whose items is one anyOf.`,
  find: ofEachTool(({ descriptor: { inputSchema } }) => {
    if (!isObject(inputSchema) || !applies(inputSchema.$schema)) return [];
    // A meta-schema does not follow references.
    const verdict = checkTree({ ...treeOf(inputSchema, dialect), targets: new Map() });
    return verdict.status === 'invalid'
      ? [{ steps: ['inputSchema', ...splitPath(verdict.path)], actual: verdict.message }]
      : [];
  }),
});

export const validOutput: Limit = {
  needs: 'an outputSchema that is valid JSON Schema',
  fix: 'Correct the keyword shown.',
  find: ofEachTool(({ trees: { outputSchema: tree } }) => {
    const verdict = tree && checkTree({ ...tree, targets: new Map() });
    return verdict?.status === 'invalid'
      ? [{ steps: ['outputSchema', ...splitPath(verdict.path)], actual: verdict.message }]
      : [];
  }),
};

export const outputDialect = (dialects: string[]): Limit => ({
  needs: `an outputSchema whose $schema, if it has one, is ${anyOf(dialects)}`,
  fix: 'Leave $schema out, and write the schema in 2020-12.',
  find: inSchemas(
    ({ $schema }, { parent }) =>
      here(!parent && typeof $schema === 'string' && !dialects.some((name) => $schema.includes(name)), '$schema'),
    'outputSchema',
  ),
});

function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    // Later versions of Node know groups with flags, and the answer must not depend on ours.
    return /\(\?[ims-]+:/.test(pattern);
  }
}

/** Whether a place is used at all: a validator compiles only the definitions that a reference leads to. */
function isUsed(place: Place, { targets }: Tree): boolean {
  for (let current: Place | undefined = place; current; current = current.parent)
    if (isDefinition(current.steps[0]))
      return [...targets.values()].some((target) => typeof target === 'object' && target.schema === current.schema);
  return true;
}

export const compilableOutput: Limit = {
  needs:
    'an outputSchema that Ajv can compile: known types, local references, Unicode patterns, and a type beside nullable',
  fix: 'Inline the reference, escape only syntax characters in the pattern, or state a JSON Schema type.',
  find: inSchemas((schema, place, tree) => {
    const { $ref, pattern, nullable, type } = schema;
    const isMetaSchema = String($ref).includes('//json-schema.org/');
    const faults = [
      ...here(typeof tree.targets.get(schema) === 'string' && !isMetaSchema, '$ref'),
      ...here(typeof pattern === 'string' && !isUnicodePattern(pattern), 'pattern'),
      ...here(nullable !== undefined && type === undefined, 'nullable'),
      ...here(type && [type].flat().some((name) => !TYPES.includes(name as string)), 'type'),
    ];
    return faults.length > 0 && isUsed(place, tree) ? faults : [];
  }, 'outputSchema'),
};

export const noBooleanProperties = (member: SchemaMember): Limit => ({
  needs: `each top-level property of the ${member} to be an object, and not true or false`,
  fix: 'Write {} for true, and leave out a property that is false.',
  find: inSchemas(
    ({ properties }, { parent }) =>
      entriesOf(properties).flatMap(([name, inner]) => here(!parent && typeof inner === 'boolean', 'properties', name)),
    member,
  ),
});

const ITEMS = { needs: 'items on every array', fix: 'State the items, such as items: { type: string }.' };

export const arrayItems: Limit = {
  ...ITEMS,
  find: inSchemas((schema) => here(hasType(schema, 'array') && schema.items === undefined)),
};

/** VS Code looks neither into definitions nor at lists of types. */
export const inlineArrayItems: Limit = {
  ...ITEMS,
  find: inSchemas(({ type, items }, place) => {
    const isPassedOver = (at?: Place): boolean =>
      at !== undefined && (isDefinition(at.steps[0]) || at.steps[0] === 'prefixItems' || isPassedOver(at.parent));
    return here(type === 'array' && !items && !isPassedOver(place));
  }),
};

export const rootProperties: Limit = {
  needs: 'properties at the root of the inputSchema, even if there are none',
  fix: 'Add properties: {}.',
  find: inSchemas(({ properties }, { parent }) => here(!parent && properties === undefined)),
};

export const declaredRequired: Limit = {
  needs: 'each required name to be among the properties beside it',
  fix: 'Declare the property, or do not require it.',
  find: inSchemas(({ type, properties, required }) =>
    here(
      type === 'object' &&
        isObject(properties) &&
        arrayOf(required).some((name) => dig(properties, String(name)) === undefined),
      'required',
    ),
  ),
};

export const allRequired: Limit = {
  needs: 'every property to be required',
  fix: 'Require it, and let it be null where it is optional.',
  find: inSchemas((schema) => optionalIn(schema).map((name) => ['properties', name])),
};

export const closedObjects: Limit = {
  needs: 'additionalProperties: false on every object',
  fix: 'Add additionalProperties: false. Write a map as an array of objects with a key and a value.',
  find: inSchemas((schema) =>
    here(hasType(schema, 'object') && schema.additionalProperties !== false, 'additionalProperties'),
  ),
};

export const typedProperties: Limit = {
  needs: 'a type on every property',
  fix: 'State the type, or an anyOf of types.',
  find: inSchemas((schema, place) => {
    const isPlainProperty = place.steps[0] === 'properties' && dig(place.parent?.schema, 'type') === 'object';
    return here(isPlainProperty && present(schema, ['type', '$ref', 'anyOf', 'oneOf', 'allOf']).length === 0);
  }),
};

export const oneType: Limit = {
  needs: 'each type to be one name, and not a list',
  fix: 'State one type, and make a property that may be null optional instead.',
  find: inSchemas(({ type }) => here(Array.isArray(type), 'type')),
};

export const propertiesOnObjects: Limit = {
  needs: 'properties and required only where the type is object',
  fix: 'State type: object, or leave the keyword out.',
  find: inSchemas((schema) =>
    schema.type && !hasType(schema, 'object') ? present(schema, ['properties', 'required']) : [],
  ),
};

export const enumOf = (what: string, fix: string, fits: (value: Json) => boolean): Limit => ({
  needs: `every enum to list only ${what}`,
  fix,
  find: inSchemas((schema) => here(!arrayOf(schema.enum).every(fits), 'enum')),
});

export function formats(names: string): Limit {
  const list = names.split(' ');
  return {
    needs: `each format of a string to be ${anyOf(list)}`,
    fix: 'Leave the format out, and name it in the description.',
    find: inSchemas((schema) =>
      here(hasType(schema, 'string') && schema.format && !list.includes(String(schema.format)), 'format'),
    ),
  };
}

/** `syntax` is sought in a pattern from which character classes and escaped backslashes and brackets are removed. */
export const patternsWithout = (what: string, syntax: RegExp): Limit => ({
  needs: `patterns without ${what}`,
  fix: "Use a simpler pattern or none, and check the value in the tool's code.",
  find: inSchemas(({ pattern }) =>
    here(
      typeof pattern === 'string' && syntax.test(pattern.replace(/\\[\\([]|\[(?:\\.|[^\]\\[])*\]/g, '_')),
      'pattern',
    ),
  ),
});

export const smallMinItems: Limit = {
  needs: 'minItems to be 0 or 1',
  fix: 'Say the least number in the description.',
  find: inSchemas(({ minItems }) => here(Number(minItems) > 1, 'minItems')),
};

export const alone = (keyword: string, beside: string, fits: (other: string) => boolean): Limit => ({
  needs: `${beside} beside ${keyword}`,
  fix: `Move the other keywords into what ${keyword} leads to.`,
  find: inSchemas((schema, { parent }) =>
    here(
      parent && keyword in schema && !Object.keys(schema).every((other) => other === keyword || fits(other)),
      keyword,
    ),
  ),
});

export const localReferences: Limit = {
  needs: 'each $ref to stay within the schema',
  fix: 'Copy what it refers to into $defs.',
  find: inSchemas((schema, _, { targets }) => here(targets.get(schema) === 'external', '$ref')),
};

/** The references that lead back to a subschema which holds them, by way of places that `counts`. */
function loopsIn({ places, targets }: Tree, counts: (place: Place) => boolean): Place[] {
  const next = new Map<Json, Place[]>();
  for (const place of places) {
    const target = targets.get(place.schema);
    if (isObject(place.schema)) next.set(place.schema, typeof target === 'object' ? [target] : []);
    if (place.parent && !isDefinition(place.steps[0]) && counts(place)) next.get(place.parent.schema)?.push(place);
  }
  // A depth-first walk with a stack of its own, since a chain of references may be long.
  const [open, done, loops] = [new Set<Json>(), new Set<Json>(), new Set<Place>()];
  const stack = places.toReversed();
  for (let place = stack.at(-1); place; place = stack.at(-1)) {
    const inner = next.get(place.schema)?.pop();
    if (!done.has(place.schema)) open.add(place.schema);
    if (inner && open.has(inner.schema)) loops.add(place);
    else if (inner) stack.push(inner);
    else {
      open.delete(place.schema);
      done.add(place.schema);
      stack.pop();
    }
  }
  return [...loops];
}

const recursion = (needs: string, fix: string, counts: (place: Place) => boolean): Limit => ({
  needs,
  fix,
  find: ofEachTool(({ trees: { inputSchema: tree } }) =>
    tree?.targets.size ? loopsIn(tree, counts).map((place) => ({ steps: ['inputSchema', ...stepsTo(place)] })) : [],
  ),
});

export const noRecursion = recursion(
  'an inputSchema that does not refer to itself',
  'Write out as many levels as callers need.',
  () => true,
);

export const noRequiredRecursion = recursion(
  'each loop of references to pass through an optional or nullable property, or an array that may be empty',
  'Make one property in the loop optional.',
  ({ steps: [keyword, name], parent }) => {
    const holder = parent?.schema as JsonObject;
    if (keyword === 'properties') return arrayOf(holder.required).includes(name as string);
    if (keyword === 'items') return Number(holder.minItems) > 0;
    return (
      /^(any|one|all)Of$/.test(String(keyword)) &&
      !arrayOf(holder[keyword as string]).some((branch) => dig(branch, 'type') === 'null')
    );
  },
);

export const objectDepth = (most: number): Limit => ({
  needs: `objects nested at most ${most} deep`,
  fix: 'Flatten the arguments.',
  find: inSchemas((schema, place) => {
    let depth = 0;
    for (let at: Place | undefined = place; at; at = at.parent) if (at.steps[0] === 'properties') depth++;
    return here(depth === most && hasType(schema, 'object'));
  }),
});
