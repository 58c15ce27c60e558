import type { Operation } from '../../../arguments/operation.ts';
import { requestOf } from '../../../arguments/operation.ts';
import { dig, type JsonObject, jsonText } from '../../../model/json.ts';
import type { View } from '../../../protocol/view.ts';
import type { Message } from '../../../replay/discovered.ts';
import { callableTools, promptsOf, readableTemplates } from '../../../replay/requests.ts';
import type { RunState } from '../../../replay/run-state.ts';
import { treeOf } from '../../../schema/tree.ts';
import { applied, changesOf, type Varying } from './changes.ts';
import { argumentsIn } from './fault.ts';
import { fitsAll } from './places.ts';
import { type Suspicion, suspicionsOf } from './refusals.ts';

// What `run` and `fuzz` both need in order to vary a call.

const MOST_COUNTERPARTS = 4;

/** A tool that may write is called over and over only on a server that the user called disposable. */
export function variable(run: RunState): Varying[] {
  const { permits, options } = run;
  const tools = callableTools(run).filter(
    ({ name, mayWrite }) => (!mayWrite || permits.calls === 'all') && !permits.factsOf(name).rateLimit,
  );
  return [...tools, ...promptsOf(run), ...readableTemplates(run)].map((operation) => ({
    operation,
    tree: treeOf(operation.schema),
    source: run.arguments,
    budgetMs: options.settings.limits.schemaMs,
    bold: run.canRestart,
  }));
}

export const isValid = ({ operation, tree }: Varying, values: JsonObject = {}): boolean =>
  fitsAll(tree, [operation.schema], values);

/** Undefined `values` leave `arguments` out. */
export const messageOf = (operation: Operation, values: JsonObject | undefined): Message =>
  values ? requestOf(operation, values) : { method: operation.method, params: { name: operation.name } };

/** Arguments that would show whether a refusal is for what it seems to be. None if it is plainly fair. */
export function counterparts(varying: Varying, refused: View): [Suspicion, JsonObject][] {
  const suspicions = refused.method === 'resources/read' ? [] : suspicionsOf(refused, varying.operation.schema);
  if (suspicions.length === 0) return [];
  const given = argumentsIn(refused);
  const changes = changesOf(varying, given).filter(
    ({ kind, value, within }) => kind !== 'edge' && value !== null && within.length === 0,
  );
  const pairs = suspicions.flatMap((suspicion) => {
    const others = changes.filter(
      ({ path, value }) => jsonText(path) === jsonText(suspicion.path) && value !== dig(given, ...path),
    );
    const all = suspicion.path.length === 0 ? [{}] : others.slice(0, 2).map((change) => applied(given, change));
    return all
      .filter((values) => isValid(varying, values))
      .map((values): [Suspicion, JsonObject] => [suspicion, values]);
  });
  return pairs.slice(0, MOST_COUNTERPARTS);
}

/** How two calls are sent by themselves before they overlap. In this order, an answer that alternates is no one's own. */
export const inTurns = <T>(one: T, other: T): T[] => [one, other, other, one];
