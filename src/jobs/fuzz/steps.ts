import type { Operation } from '../../arguments/operation.ts';
import type { Selector } from '../../model/case.ts';
import type { JsonObject, JsonPath } from '../../model/json.ts';
import type { Varying } from '../server/handlers/changes.ts';

/** Where a later step finds a value of an earlier one: in its reply, or among its own arguments. */
export type Source = { capture: Selector } | { argument: JsonPath };

export interface Link {
  /** In the arguments of the step that has the link. */
  path: JsonPath;
  /** The earlier step's id. If that step is gone, the argument keeps the value that it last had. */
  from: number;
  source: Source;
}

export interface Step {
  id: number;
  /** Without one, the step asks whether the server is still there. */
  subject?: Subject;
  /** Undefined leaves `arguments` out. */
  values?: JsonObject;
  links?: Link[];
  /** It is sent without waiting for the answer to the step before it. */
  overlaps?: true;
  delayMs?: number;
}

/** A tool, prompt or resource that is fuzzed, and what has been learnt of it. */
export interface Subject extends Varying {
  operation: Operation;
  /** The arguments that are varied: the first that succeeded, or else the best guess. */
  base?: JsonObject;
  hasSucceeded: boolean;
  calls: number;
  /** How long its last few calls took, and its slowest. */
  recentMs: number[];
  slowestMs: number;
}

let steps = 0;

export const stepOf = (subject?: Subject, values?: JsonObject, more: Partial<Step> = {}): Step => ({
  id: steps++,
  subject,
  values,
  ...more,
});

export const writes = ({ subject }: Step): boolean => subject?.operation.mayWrite ?? false;
