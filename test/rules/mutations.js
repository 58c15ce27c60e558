// Ways to break the reference server. Each returns a mutation, as described in support/mutant.js.
import { MetaKey } from '../../src/protocol/constants.ts';

export const HINTS = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
export const EMPTY = { ...HINTS, content: [], _meta: { [MetaKey.serverInfo]: { name: 'lax', version: '1' } } };
export const TOOL_ERROR = { ...EMPTY, isError: true };
export const ACK = 'notifications/subscriptions/acknowledged';

export const failure = (code, data) => ({ error: { code, message: 'No.', data } });
export const notice = (method, params = {}) => ({ jsonrpc: '2.0', method, params });

/** `which` is a method, a tool's name or a test of the call. */
const selects = (which, call) => (typeof which === 'function' ? which(call) : [call.method, call.tool].includes(which));
/** `change` is a function that edits in place, or members to assign; undefined removes one. */
const apply = (change, target, call) =>
  typeof change === 'function' ? change(target, call) : Object.assign(target, change);

export const always = () => true;

/** Several mutations at once. At most one may use `emit`. */
export function both(...mutations) {
  const inTurn =
    (hook) =>
    (...given) => {
      for (const mutation of mutations) mutation[hook]?.(...given);
    };
  return Object.assign({}, ...mutations, { before: inTurn('before'), edit: inTurn('edit'), head: inTurn('head') });
}

/** Edits the request before the server sees it, which is how a check goes missing. */
export const request = (which, change) => ({ before: (call) => selects(which, call) && change(call) });

export const answers = (which, outputs, status, headers) =>
  request(which, (call) => call.answer(outputs, status, headers));

export const response = (which, change) => ({
  edit: (message, call) => !message.method && selects(which, call) && apply(change, message, call),
});

export const result = (which, change) =>
  response(which, (message, call) => message.result && apply(change, message.result, call));

export const notification = (method, change) => ({
  edit: (message, call) => message.method === method && apply(change, message.params, call),
});

export const head = (which, change) => ({ head: (call) => selects(which, call) && apply(change, call.reply, call) });

export const headers = (which, change) => head(which, (reply, call) => apply(change, reply.headers, call));

function replace(message, outcome, { reply }, status) {
  Object.assign(message, { result: undefined, error: undefined }, structuredClone(outcome));
  reply.status = status;
}

/** Sends this error where the server would have sent a result. */
export const refuses = (which, code, status = 200) =>
  response(which, (message, call) => message.result && replace(message, failure(code), call, status));

/** Sends this result where the server would have sent an error. */
export const serves = (which, served = EMPTY) =>
  response(which, (message, call) => message.error && replace(message, { result: served }, call, 200));

/** Changes the errors that have one code. */
export const errors = (code, change) =>
  response(always, (message, call) => message.error?.code === code && apply(change, message.error, call));

export const status = (code, instead) => errors(code, (_, { reply }) => Object.assign(reply, { status: instead }));

export const recodes = (which, code) =>
  response(which, ({ error }) => error?.code === -32602 && Object.assign(error, { code }));

export const capabilities = (change) =>
  result(
    ({ method }) => method === 'server/discover' || method === 'initialize',
    // A legacy session hands out the server's own object.
    (served) => {
      served.capabilities = structuredClone(served.capabilities);
      apply(change, served.capabilities);
    },
  );

/** A correct server that lacks one feature. */
export const without = (feature) =>
  both(
    capabilities({ [feature]: undefined }),
    refuses(({ method }) => String(method).startsWith(`${feature}/`), -32601, 404),
  );

export const descriptor = (name, change) =>
  result('tools/list', ({ tools }) => {
    for (const tool of tools) if (tool.name === name) apply(change, tool);
  });

/** Adds a tool to the last page. It is not marked read-only, so it is never called. */
export const lastTool = (tool) =>
  result('tools/list', ({ tools, nextCursor }) => {
    const inputSchema = { type: 'object', additionalProperties: false };
    if (nextCursor === undefined) tools.push({ name: 'last', description: 'The last tool.', inputSchema, ...tool });
  });

export const lastToolTaking = (properties, rest) => lastTool({ inputSchema: { type: 'object', properties, ...rest } });

/** Sends `outputsOf(message, call)`, as a stream, in place of each result. */
export const streams = (which, outputsOf) => ({
  emit(message, call) {
    if (!message.result || !selects(which, call)) return undefined;
    call.reply.stream = true;
    return outputsOf(message, call);
  },
});

export const precedes = (which, extra) => streams(which, (message) => [extra, message]);

/** Follows the acknowledgment of each subscription with a notification that is tagged as its own. */
export const onSubscription = (method, params) => ({
  emit: (message) =>
    message.method === ACK ? [message, notice(method, { _meta: message.params._meta, ...params })] : undefined,
});

export const drops = (method) => ({ emit: (message) => (message.method === method ? [] : undefined) });

/** Agrees to this legacy revision, whatever is offered. */
export const agreesTo = (protocolVersion) =>
  request('initialize', ({ params }) => Object.assign(params, { protocolVersion }));
