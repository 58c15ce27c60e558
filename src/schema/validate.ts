import type { ErrorObject, ValidateFunction } from 'ajv';
import { childPath, type Json, jsonText, rounded } from '../model/json.ts';
import { withinBudget } from './budget.ts';
import { compilerFor } from './compile.ts';
import { quickCheck } from './quick-check.ts';
import { pointerSteps, type Tree, treeOf } from './tree.ts';
import { checkSchema, type SchemaVerdict } from './validity.ts';

interface Prepared {
  tree: Tree;
  validity: SchemaVerdict;
  /** Uses something on which ajv is known to refuse valid values. */
  beyondAjv: boolean;
  comparesNumbers: boolean;
  compiled?: ValidateFunction;
}

/** The keywords that cannot come to fail because integers were rounded. */
const SURVIVES_ROUNDING = /^(type|required|additionalProperties|pattern|enum|const|m(in|ax)[a-zA-Z]+)$/;
const KEPT_SCHEMAS = 256;
const prepared = new Map<string, Prepared>();

function prepare(schema: Json): Prepared {
  const text = jsonText(schema);
  let entry = prepared.get(text);
  if (!entry) {
    const uses = (...keys: string[]) => keys.some((key) => text.includes(`"${key}":`));
    const beyondAjv =
      uses('__proto__', '$dynamicRef') ||
      (uses('unevaluatedProperties') && uses('if')) ||
      (uses('unevaluatedItems') && uses('if', 'anyOf', 'oneOf', 'contains', 'dependentSchemas'));
    const comparesNumbers = /"(\w+imum|multipleOf|enum|const|uniqueItems)":/.test(text);
    entry = { tree: treeOf(structuredClone(schema)), validity: checkSchema(schema), beyondAjv, comparesNumbers };
    if (prepared.size >= KEPT_SCHEMAS) prepared.clear();
    prepared.set(text, entry);
  }
  return entry;
}

function describe({ keyword, instancePath, params }: ErrorObject, value: Json): SchemaVerdict {
  const member: unknown = params.missingProperty ?? params.additionalProperty ?? params.unevaluatedProperty;
  const steps = [...pointerSteps(instancePath, value), ...(typeof member === 'string' ? [member] : [])];
  const message =
    keyword === 'type'
      ? `must be of type ${[params.type].flat().join(' or ')}`
      : keyword === 'false schema'
        ? 'no value is allowed here'
        : `does not satisfy ${keyword}`;
  return { status: 'invalid', path: steps.reduce<string>(childPath, ''), message };
}

/** Validates a value against a target's schema. Formats are annotations, and nothing is fetched. */
export function validateValue(schema: Json, value: Json, budgetMs: number): SchemaVerdict {
  const first = withinBudget(budgetMs, () => {
    const entry = prepare(schema);
    const { tree, validity } = entry;
    // The tree knows its references by identity, so the check starts from its own copy of the schema.
    return { entry, holds: validity.status === 'valid' && quickCheck(tree, tree.places[0]?.schema as Json, value) };
  });
  if ('reason' in first) return { status: 'unknown', reason: first.reason };
  const { entry, holds } = first.value;
  if (entry.validity.status === 'unknown') return entry.validity;
  if (entry.validity.status === 'invalid') return { status: 'unknown', reason: 'the schema itself is not valid' };
  if (holds) return { status: 'valid' };

  const compile = compilerFor(entry.tree.dialect ?? '2020-12');
  let wasRounded = false;
  const second = withinBudget(budgetMs, () => {
    // Ajv knows no bigint.
    const [plainSchema, plainValue] = [rounded(schema), rounded(value)];
    wasRounded = entry.comparesNumbers && (plainSchema !== schema || plainValue !== value);
    entry.compiled ??= compile(plainSchema);
    // The last error is the one that decided; those before it belong to its branches.
    const error = entry.compiled(plainValue) ? undefined : entry.compiled.errors?.at(-1);
    entry.compiled.errors = null;
    return error;
  });
  const error = 'value' in second ? second.value : undefined;
  const inDoubt = wasRounded && !SURVIVES_ROUNDING.test(error?.keyword ?? '');
  if (error && !entry.beyondAjv && !inDoubt) return describe(error, value);
  if (holds === false) return { status: 'invalid', path: '', message: 'does not satisfy the schema' };
  if ('reason' in second) return { status: 'unknown', reason: second.reason };
  if (inDoubt) return { status: 'unknown', reason: 'under this schema, integers past 2^53 cannot be compared exactly' };
  return error ? { status: 'unknown', reason: 'the validator does not support this schema' } : { status: 'valid' };
}
