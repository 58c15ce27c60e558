import { createRequire } from 'node:module';
import type { Ajv, AnySchema, Options, ValidateFunction } from 'ajv';
import { isObject, type Json, type JsonObject, jsonText } from '../model/json.ts';
import { type Dialect, KEYWORDS, KEYWORDS_OF_ANY_DIALECT } from './keywords.ts';
import { compilePattern, isMultiple } from './scalars.ts';
import { treeOf } from './tree.ts';

const MODULES: Record<Dialect, string> = { '2020-12': 'ajv/dist/2020', '2019-09': 'ajv/dist/2019', 'draft-07': 'ajv' };

/** Compiles a pattern on first use, so that an invalid one affects only the values that are tested against it. */
function lazyPattern(source: string) {
  let pattern: Pick<RegExp, 'test'> | undefined;
  const test = (text: string): boolean => {
    pattern ??= compilePattern(source);
    return pattern.test(text);
  };
  // Ajv tells patterns apart by their string form.
  return { test, toString: () => source };
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  messages: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  inlineRefs: false,
  ownProperties: true,
  code: { optimize: false, regExp: Object.assign(lazyPattern, { code: 'lazyPattern' }) },
};

/** Removes what ajv would act on although the dialect gives it no meaning. */
function withoutAjvExtensions(schema: Json, dialect: Dialect): AnySchema {
  const copy = structuredClone(schema);
  const { places } = treeOf(copy);
  for (const node of places.map((place) => place.schema).filter(isObject)) {
    for (const keyword of ['$schema', '$async', 'id', 'nullable']) delete node[keyword];
    if (dialect === 'draft-07' && node.$ref !== undefined) delete node.type;
    if (Array.isArray(node.enum) && node.enum.length === 0) {
      delete node.enum;
      node.not = true;
    }
  }
  return copy as JsonObject | boolean;
}

/** Keywords that ajv applies in a dialect that has dropped them or does not have them yet. */
function inertKeywords(dialect: Dialect): string[] {
  const foreign = [...KEYWORDS_OF_ANY_DIALECT.keys()].filter((keyword) => !KEYWORDS[dialect].has(keyword));
  if (dialect === 'draft-07') return foreign;
  return [...foreign, 'dependencies', ...(dialect === '2020-12' ? ['$recursiveRef', '$recursiveAnchor'] : [])];
}

type Compiler = (schema: Json) => ValidateFunction;
const compilers = new Map<Dialect, Compiler>();

/** Loads ajv and compiles once. Call it outside a time budget, which is meant for the target's schema alone. */
export function compilerFor(dialect: Dialect): Compiler {
  const loaded = compilers.get(dialect);
  if (loaded) return loaded;
  const Validator = createRequire(import.meta.url)(MODULES[dialect]) as typeof Ajv;
  const inert = inertKeywords(dialect);
  const compile: Compiler = (schema) => {
    // One instance per schema: ids cannot clash, and an interrupted compilation leaves nothing behind.
    const ajv = new Validator({ ...OPTIONS, ignoreKeywordsWithRef: dialect === 'draft-07' });
    // Tracking what was evaluated makes ajv throw on some schemas, so it is on only where it is needed.
    ajv.opts.unevaluated &&= jsonText(schema).includes('"unevaluated');
    for (const keyword of [...inert, 'multipleOf']) ajv.removeKeyword(keyword);
    ajv.addKeyword({
      keyword: 'multipleOf',
      type: 'number',
      errors: false,
      validate: (divisor: number, value: number) => isMultiple(value, divisor),
    });
    return ajv.compile(withoutAjvExtensions(schema, dialect));
  };
  compile({ properties: { a: { anyOf: [{ enum: [1] }, { items: { $ref: '#' } }] } }, required: ['a'] })({});
  compilers.set(dialect, compile);
  return compile;
}
