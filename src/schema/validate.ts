import type { ErrorObject, ValidateFunction } from 'ajv';
import { childPath, type Json } from '../model/json.ts';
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
  compiled?: ValidateFunction;
}

const KEPT_SCHEMAS = 256;
const prepared = new Map<string, Prepared>();

function prepare(schema: Json): Prepared {
  const text = JSON.stringify(schema);
  let entry = prepared.get(text);
  if (!entry) {
    const uses = (...keys: string[]) => keys.some((key) => text.includes(`"${key}":`));
    const beyondAjv =
      uses('__proto__', '$dynamicRef') ||
      (uses('unevaluatedProperties') && uses('if')) ||
      (uses('unevaluatedItems') && uses('if', 'anyOf', 'oneOf', 'contains', 'dependentSchemas'));
    entry = { tree: treeOf(structuredClone(schema)), validity: checkSchema(schema), beyondAjv };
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
  const second = withinBudget(budgetMs, () => {
    entry.compiled ??= compile(schema);
    // The last error is the one that decided; those before it belong to its branches.
    const error = entry.compiled(value) ? undefined : entry.compiled.errors?.at(-1);
    entry.compiled.errors = null;
    return error;
  });
  if ('value' in second && second.value && !entry.beyondAjv) return describe(second.value, value);
  if (holds === false) return { status: 'invalid', path: '', message: 'does not satisfy the schema' };
  if ('reason' in second) return { status: 'unknown', reason: second.reason };
  return second.value
    ? { status: 'unknown', reason: 'the validator does not support this schema' }
    : { status: 'valid' };
}
