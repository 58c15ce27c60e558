import { Ajv } from 'ajv';
import { dig, entriesOf, isObject, type Json, type JsonObject, rounded } from '../../model/json.ts';
import { LOG_LEVELS } from '../../protocol/constants.ts';
import { anyObject, flag, listOf, mapOf, oneOf, text } from '../../yaml/schema.ts';
import { hasTasks } from './meta.ts';
import { validatorFor } from './schemas.ts';

const having = (required: JsonObject, optional: JsonObject = {}): JsonObject => ({
  ...anyObject,
  properties: { _meta: anyObject, ...required, ...optional },
  required: Object.keys(required),
});
const either = (...anyOf: JsonObject[]): JsonObject => ({ anyOf });
const number = { type: 'number' };
const base64 = { ...text, pattern: '^[A-Za-z0-9+/]*={0,2}$' };
const described = { title: text, description: text };

const contents = either(having({ uri: text, text }), having({ uri: text, blob: base64 }));
const block = either(
  having({ type: oneOf('text'), text }),
  having({ type: oneOf('image', 'audio'), data: base64, mimeType: text }),
  having({ type: oneOf('resource_link'), uri: text, name: text }),
  having({ type: oneOf('resource'), resource: contents }),
);
const inputRequests = mapOf(
  either(
    having({
      method: oneOf('elicitation/create'),
      params: either(having({ message: text, requestedSchema: anyObject }), having({ message: text, url: text })),
    }),
    having({
      method: oneOf('sampling/createMessage'),
      params: having({ messages: listOf(anyObject), maxTokens: number }),
    }),
    having({ method: oneOf('roots/list') }),
  ),
);
const task = having({
  taskId: text,
  status: oneOf('working', 'input_required', 'completed', 'failed', 'cancelled'),
  createdAt: text,
  lastUpdatedAt: text,
  ttlMs: { type: ['integer', 'null'] },
});
const taskDetails = either(
  having({ status: oneOf('working', 'cancelled') }),
  having({ status: oneOf('input_required'), inputRequests }),
  having({ status: oneOf('completed'), result: anyObject }),
  having({ status: oneOf('failed'), error: having({ code: { type: 'integer' }, message: text }) }),
);
const page = (member: string, item: JsonObject) =>
  having({ [member]: listOf(item) }, { nextCursor: { type: ['string', 'null'] } });

/** What a message must hold, by method or `resultType`. Unknown members pass. */
const SHAPES: Record<string, JsonObject> = {
  'server/discover': having({ supportedVersions: listOf(text), capabilities: anyObject }),
  'tools/list': page('tools', having({ name: text })),
  'prompts/list': page('prompts', having({ name: text }, { ...described, arguments: listOf(having({ name: text })) })),
  'resources/list': page('resources', having({ uri: text, name: text }, described)),
  'resources/templates/list': page('resourceTemplates', having({ uriTemplate: text, name: text }, described)),
  'tools/call': having({ content: listOf(block) }, { isError: flag }),
  'prompts/get': having({ messages: listOf(having({ role: oneOf('user', 'assistant'), content: block })) }, described),
  'resources/read': having({ contents: listOf(contents) }),
  'completion/complete': having({
    completion: having({ values: { ...listOf(text), maxItems: 100 } }, { hasMore: flag }),
  }),
  'tasks/get': { allOf: [task, taskDetails] },
  'notifications/progress': having({ progress: number }, { total: number, message: text }),
  'notifications/message': having({ level: oneOf(...LOG_LEVELS), data: {} }, { logger: text }),
  input_required: {
    ...having({}, { inputRequests, requestState: text }),
    ...either(having({ inputRequests }), having({ requestState: text })),
  },
  task,
};
const ANY_RESULT = having({});
const TAKES_ROUNDS = ['tools/call', 'prompts/get', 'resources/read'];
const ajv = new Ajv({ strict: false, validateSchema: false, meta: false });

export function vet(
  method: string,
  result: JsonObject,
  tool?: JsonObject,
  capabilities?: JsonObject,
): string | undefined {
  const type = result.resultType ?? 'complete';
  const expected =
    type === 'complete' ||
    (type === 'input_required' && TAKES_ROUNDS.includes(method)) ||
    (type === 'task' && method === 'tools/call' && hasTasks(capabilities));
  if (!expected) return 'an unexpected resultType';
  if (!ajv.validate(SHAPES[type === 'complete' ? method : type] ?? ANY_RESULT, rounded(result)))
    return 'a malformed result';
  if (
    type === 'input_required' &&
    !entriesOf(result.inputRequests).every(([, request]) => isDeclared(request, capabilities))
  ) {
    return 'a request for input that the caller cannot give';
  }
  if (method === 'tasks/get' && isObject(result.result)) return vet('tools/call', result.result, tool);

  const { structuredContent, isError } = result;
  const schema = method === 'tools/call' && type === 'complete' ? tool?.outputSchema : undefined;
  if (!isObject(schema) || (isError && structuredContent === undefined)) return undefined;
  const conforms =
    structuredContent !== undefined && validatorFor(schema).compile(rounded(schema))(rounded(structuredContent));
  return conforms ? undefined : 'a result that breaks its outputSchema';
}

function isDeclared(request: Json, { elicitation, sampling, roots }: JsonObject = {}): boolean {
  const method = dig(request, 'method');
  if (method === 'roots/list') return isObject(roots);
  if (method === 'sampling/createMessage')
    return isObject(dig(request, 'params', 'tools') ? dig(sampling, 'tools') : sampling);
  if (!isObject(elicitation)) return false;
  // A capability that names no mode means form mode.
  return dig(request, 'params', 'mode') === 'url'
    ? isObject(elicitation.url)
    : isObject(elicitation.form) || !elicitation.url;
}
