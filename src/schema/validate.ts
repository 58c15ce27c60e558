import { hash } from 'node:crypto';
import { childPath, type Json, jsonText } from '../model/json.ts';
import { isFailure, WITHHELD } from './answer.ts';
import { evaluate } from './evaluate.ts';
import { type Tree, treeOf } from './tree.ts';
import { checkTree, type SchemaVerdict, treesOf } from './validity.ts';

/** The budget is counted in steps, not read from a clock, so a busy machine gives the same answer as an idle one. */
const STEPS_PER_MS = 10_000;

class OverBudget extends Error {}

const OVER_BUDGET: SchemaVerdict = {
  status: 'unknown',
  reason: 'validation needs more work than limits.schemaMs allows',
};
/** How often the budget is halved at most. */
const HALVINGS = 5;

/** The digests of the validations that used up their budget. A recording is judged several times, and pays once. */
const exhausted = new Set<string>();

function verdictIn(tree: Tree, schema: Json, value: Json, budgetMs: number): SchemaVerdict {
  const validity = checkTree(tree);
  if (validity.status === 'unknown') return validity;
  if (validity.status === 'invalid') return { status: 'unknown', reason: 'the schema itself is not valid' };
  const digest = () => hash('sha256', jsonText([tree.dialect, budgetMs, schema, value]));
  let left = budgetMs * STEPS_PER_MS;
  try {
    if (exhausted.size > 0 && exhausted.has(digest())) return OVER_BUDGET;
    const answer = evaluate(tree, schema, value, (steps) => {
      left -= steps;
      if (left < 0) throw new OverBudget();
    });
    if (answer === true || answer === WITHHELD) return { status: 'valid' };
    if (!isFailure(answer)) return { status: 'unknown', ...answer };
    return { status: 'invalid', path: answer.steps.reduce<string>(childPath, ''), message: answer.message };
  } catch (error) {
    if (error instanceof OverBudget) {
      exhausted.add(digest());
      return OVER_BUDGET;
    }
    if (error instanceof RangeError)
      return { status: 'unknown', reason: 'the schema nests or refers to itself too deeply' };
    throw error;
  }
}

/**
 * Validates a value against a target's schema. Formats are annotations, nothing is fetched, and a string that holds a
 * placeholder meets any constraint on strings.
 */
export function validateValue(schema: Json, value: Json, budgetMs: number): SchemaVerdict {
  return verdictIn(treeOf(schema), schema, value, budgetMs);
}

export type Validator = (schema: Json, value: Json, revision: string) => SchemaVerdict;

/**
 * Validates the values of one recording. A schema that has used up the budget is not tried again, and halves it for
 * the others, so that a catalogue of them cannot keep the command from ending.
 */
export function validatorWithin(budgetMs: number): Validator {
  const costly = new Set<Json>();
  return (schema, value, revision) => {
    if (costly.has(schema)) return OVER_BUDGET;
    const allowed = budgetMs / 2 ** Math.min(costly.size, HALVINGS);
    const [likeliest, ...others] = treesOf(schema, revision);
    const verdict = verdictIn(likeliest, schema, value, allowed);
    if (verdict === OVER_BUDGET) costly.add(schema);
    if (verdict.status !== 'invalid') return verdict;
    return others.every((tree) => verdictIn(tree, schema, value, allowed).status === 'invalid')
      ? verdict
      : { status: 'unknown', reason: 'it is invalid only in some dialects, and neither schema nor revision names one' };
  };
}
