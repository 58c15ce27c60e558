import type { Json } from '../model/json.ts';
import { isFailure } from './answer.ts';
import { evaluate } from './evaluate.ts';
import type { Tree } from './tree.ts';

/** Whether a value meets a subschema of a valid tree, or undefined if that cannot be told. Call it within a budget. */
export function quickCheck(tree: Tree, schema: Json, value: Json): boolean | undefined {
  const answer = evaluate(tree, schema, value, () => {});
  return answer === true || (isFailure(answer) ? false : undefined);
}
