import type { ErrorObject } from 'ajv';
import { childPath, type Json, jsonText, rounded } from '../model/json.ts';
import { withinBudget } from './budget.ts';
import { compilerFor } from './compile.ts';
import { quickCheck } from './quick-check.ts';
import { pointerSteps, treeOf } from './tree.ts';
import { checkSchema, type SchemaVerdict } from './validity.ts';

/** The keywords that cannot come to fail because integers were rounded. */
const SURVIVES_ROUNDING = /^(type|required|additionalProperties|pattern|enum|const|m(in|ax)[a-zA-Z]+)$/;
const COMPARES_NUMBERS = /"(\w+imum|multipleOf|enum|const|uniqueItems)":/;

/** Whether the schema uses something on which ajv is known to refuse valid values. */
function isBeyondAjv(schemaText: string): boolean {
  const uses = (...keys: string[]) => keys.some((key) => schemaText.includes(`"${key}":`));
  return (
    uses('__proto__', '$dynamicRef') ||
    (uses('unevaluatedProperties') && uses('if')) ||
    (uses('unevaluatedItems') && uses('if', 'anyOf', 'oneOf', 'contains', 'dependentSchemas'))
  );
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
    const [text, tree, validity] = [jsonText(schema), treeOf(schema), checkSchema(schema)];
    return { text, tree, validity, holds: validity.status === 'valid' && quickCheck(tree, schema, value) };
  });
  if ('reason' in first) return { status: 'unknown', reason: first.reason };
  const { text, tree, validity, holds } = first.value;
  if (validity.status === 'unknown') return validity;
  if (validity.status === 'invalid') return { status: 'unknown', reason: 'the schema itself is not valid' };
  if (holds) return { status: 'valid' };

  const compile = compilerFor(tree.dialect ?? '2020-12');
  let wasRounded = false;
  const second = withinBudget(budgetMs, () => {
    // Ajv knows no bigint.
    const [plainSchema, plainValue] = [rounded(schema), rounded(value)];
    wasRounded = COMPARES_NUMBERS.test(text) && (plainSchema !== schema || plainValue !== value);
    const validate = compile(plainSchema);
    // The last error is the one that decided; those before it belong to its branches.
    return validate(plainValue) ? undefined : validate.errors?.at(-1);
  });
  const error = 'value' in second ? second.value : undefined;
  const inDoubt = wasRounded && !SURVIVES_ROUNDING.test(error?.keyword ?? '');
  if (error && !isBeyondAjv(text) && !inDoubt) return describe(error, value);
  if (holds === false) return { status: 'invalid', path: '', message: 'does not satisfy the schema' };
  if ('reason' in second) return { status: 'unknown', reason: second.reason };
  if (inDoubt) return { status: 'unknown', reason: 'under this schema, integers past 2^53 cannot be compared exactly' };
  return error ? { status: 'unknown', reason: 'the validator does not support this schema' } : { status: 'valid' };
}
