import type { Answer, Era, Stimulus } from '../model/case.ts';
import type { JsonObject } from '../model/json.ts';
import type { Expectation, Purpose } from '../model/recording.ts';
import type { Header } from '../model/wire.ts';
import type { Bearer } from '../oauth/bearer.ts';
import type { View } from '../protocol/view.ts';
/** A caller other than the usual one. Its headers replace the user's. */
export interface Identity {
  name: string;
  headers: Header[];
  /** A token that the run obtained for it, which is sent besides them. */
  bearer?: Bearer;
}

/** A request to send, and what to note beside it for the judge. */
export interface Outgoing extends Stimulus {
  label?: string;
  expect?: Expectation;
  twin?: View;
  identity?: Identity;
  /** The `result` or `error` for each request that a legacy server makes meanwhile. Others get made-up ones. */
  responses?: JsonObject[];
  purpose?: Purpose;
  era?: Era;
  /** Another path on the target's origin. */
  path?: string;
  timeoutMs?: number;
  /** A refusal for being too quick is the answer, not a reason to wait. */
  impatient?: true;
  /** Whether a control follows this failure. By default it does, unless the request is `impatient` or sent `once`. */
  needsControl?: (view: View) => boolean;
  /** Sent once: whatever happens is the answer. */
  once?: true;
}

export function expecting(rule: string, ...anyOf: Answer[]): Expectation {
  return { rule, anyOf };
}
