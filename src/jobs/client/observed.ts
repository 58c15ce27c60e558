import { unescape as percentDecoded } from 'node:querystring';
import type { Era } from '../../model/case.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { NAME_SOURCE } from '../../protocol/constants.ts';
import type { Reading } from '../../protocol/view.ts';
import type { Setup } from './oauth/setup.ts';

export type Call = {
  method: string;
  params?: JsonObject;
  /** The rule that the client breaks if its caller does not get what the reply means. */
  rule?: string;
  /** The client may also decline to make the call, or refuse its result. */
  optional?: boolean;
};

/** One line that a probe printed. */
export type Output = { result: Json } | { error: string };

/** What a case records besides its exchanges. */
export type Observed = {
  probe: string;
  scenario: string;
  era: Era;
  calls: Call[];
  /** One for each call. Absent unless the probe kept to its contract. */
  outputs?: Output[];
  /** In a case of the corpus, which has no `calls`. */
  deliveries?: Delivery[];
  /** In an OAuth scenario, which has no `calls` either. The other two members are URLs. */
  oauth?: { setup: Setup; resource: string; issuer: string };
};

/** What became of one payload. Its exchanges have its name as their label. */
export type Delivery = {
  payload: string;
  /** The arguments that the probe was given, as abridged JSON text. */
  given?: string;
  /** The line that the probe printed for it, abridged. */
  line?: string;
  /** Why there is no line. Completes "the probe …". */
  fault?: string;
};

/** Labels an exchange in which the scripted server would not speak the client's era at all. */
export const TURNED_AWAY = 'turned away';

/** Where legacy scenarios are served, so that a client with an allowlist can be told to fall back there alone. */
export const ALLOWLISTED_PATH = '/legacy/mcp';

/** Equal for requests that ask for the same list, tool, prompt, resource or task. */
export function topicOf({ method = '', params }: Pick<Reading, 'method'> & { params?: JsonObject }): string {
  const name = params?.[NAME_SOURCE.get(method) ?? ''];
  return typeof name === 'string' ? `${method} ${percentDecoded(name)}` : method;
}

export function isRetry(params: JsonObject): boolean {
  return params.requestState !== undefined || params.inputResponses !== undefined;
}
