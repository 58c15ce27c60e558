import { dig, entriesOf, isObject, type Json, type JsonObject } from '../model/json.ts';
import { DEFAULT_LIMITS } from '../model/limits.ts';
import { ErrorCode, TASKS_EXTENSION } from '../protocol/constants.ts';
import { sampleArguments } from '../schema/sample.ts';

/** Everything that a server may ask of us, and that we can answer. */
export const FULL_CAPABILITIES: JsonObject = {
  elicitation: { form: {}, url: {} },
  sampling: { tools: {} },
  roots: {},
  extensions: { [TASKS_EXTENSION]: {} },
};

/** A made-up answer to an input request. Without `consent` an elicitation is declined, as is any URL. */
function answerTo(request: Json, consent: boolean): JsonObject | undefined {
  switch (dig(request, 'method')) {
    case 'ping':
      return {};
    case 'roots/list':
      return { roots: [] };
    case 'sampling/createMessage':
      return {
        role: 'assistant',
        content: { type: 'text', text: 'sample' },
        model: 'mcp-conform',
        stopReason: 'endTurn',
      };
    case 'elicitation/create': {
      const schema = dig(request, 'params', 'requestedSchema');
      const content = consent && isObject(schema) && sampleArguments(schema, DEFAULT_LIMITS.schemaMs);
      return content ? { action: 'accept', content } : { action: 'decline' };
    }
    default:
      return undefined;
  }
}

export function inputResponses(requests: Json | undefined, consent: boolean, configured: JsonObject = {}): JsonObject {
  return Object.fromEntries(
    entriesOf(requests).map(([key, request]) => [key, dig(configured, key) ?? answerTo(request, consent)]),
  );
}

/** The response to a request that a legacy server sent us. It may come from any call, so nothing is consented to. */
export function legacyResponse(request: JsonObject): JsonObject {
  const result = answerTo(request, false);
  return {
    id: request.id,
    ...(result ? { result } : { error: { code: ErrorCode.methodNotFound, message: 'Method not found' } }),
  };
}
