import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { isInteger, isNumber, isObject, type JsonObject, jsonText } from '../../../model/json.ts';
import { mediaType } from '../../../protocol/headers.ts';
import { describeReply, isResponse, type View } from '../../../protocol/view.ts';
import { refusedByLegacySide, requestFaults } from './request-faults.ts';

const rules = defineRules(
  { era: 'both' },
  {
    'rpc.version-field': must(
      'basic/index#messages',
      'Every message is a JSON object marked jsonrpc "2.0".',
      'Serialise each message as an object with "jsonrpc": "2.0".',
    ),
    'rpc.utf8': must('basic/transports/index#messages', 'Messages are valid UTF-8.', 'Encode the output as UTF-8.'),
    'rpc.request-answered': must(
      'basic/index#messages',
      'A valid request is answered exactly once.',
      'Send one response on every path, including when a handler throws.',
    ),
    'rpc.result-xor-error': must(
      'basic/index#responses',
      'A response has a result or an error, not both or neither.',
      'Leave out the unused member instead of setting it to null.',
    ),
    'rpc.result-id': must(
      'basic/index#result-responses',
      'A result carries the id of its request, in the same JSON type.',
      'Copy the id unchanged; 0, "" and "1" are all valid ids.',
    ),
    'rpc.result-object': must(
      'basic/index#result-responses',
      'A result is an object.',
      'Return an object, even an empty one.',
    ),
    'rpc.error-id': must(
      'basic/index#error-responses',
      'An error carries the id of its request whenever that could be read.',
      'Parse the body before refusing it, and copy its id into the error.',
    ),
    'rpc.error-shape': must(
      'basic/index#error-responses',
      'An error has an integer code and a string message.',
      'Send "error": {"code": <integer>, "message": <string>}.',
    ),
    'rpc.notification-no-id': must(
      'basic/index#notifications',
      'A notification has a method and no id.',
      'Leave the id member out of notifications.',
    ),
    'rpc.notification-no-reply': must(
      'basic/index#notifications',
      'A notification is never answered.',
      'Send no JSON-RPC response when the message has no id.',
    ),
    'rpc.parse-error': should(
      'schema#parseerror',
      'Text that is not JSON gets -32700.',
      'Catch the parse failure, answer -32700 and keep serving.',
    ),
    'rpc.invalid-request': should(
      'schema#invalidrequesterror',
      'JSON that is no valid request is refused.',
      'Check jsonrpc and method first, and answer -32600.',
    ),
    'rpc.unknown-method': should(
      'schema#methodnotfounderror',
      'An unknown method gets -32601.',
      'Answer -32601 for any method without a handler.',
    ),
    'rpc.no-server-requests': must(
      'basic/patterns/index',
      'The server sends no requests of its own.',
      'Ask for input with an input_required result.',
      { era: 'modern' },
    ),
  },
);

/** A refusal by the HTTP layer, whose body need not be JSON-RPC. */
export function isHttpRefusal(view: View, traffic: Traffic): boolean {
  const { status = 200, reply, exchange } = view;
  if (status < 300) return false;
  const speaksJsonRpc = reply !== undefined && ('jsonrpc' in reply || isNumber(view.code));
  const wrongMediaType = (mediaType(exchange.request.headers) ?? 'application/json') !== 'application/json';
  if (
    !speaksJsonRpc ||
    !view.modern ||
    wrongMediaType ||
    refusedByLegacySide(view, traffic) ||
    view.sent === 'no-message' ||
    ![400, 404, 500].includes(status)
  )
    return true;
  const fromTheFront =
    traffic.recording.settings.intermediary || requestFaults(view, traffic).some(({ rawBytes }) => rawBytes);
  return Boolean(fromTheFront) && (reply.id ?? null) === null;
}

function checkId(message: JsonObject, view: View, check: Check): void {
  const failed = 'error' in message && !('result' in message);
  const rule = failed ? 'rpc.error-id' : 'rpc.result-id';
  const detail = {
    message: 'the response does not carry the id of the request',
    path: 'id',
    expected: jsonText(view.id ?? null),
    actual: message.id,
  };
  if (view.sent === 'request') check(rule, message.id === view.id, detail);
  else if (failed && view.modern && (view.sent === 'invalid' || view.sent === 'not-json')) {
    check(rule, (message.id ?? null) === null || jsonText(message.id) === jsonText(view.id), detail);
  }
}

function checkResponse(message: JsonObject, view: View, check: Check): void {
  const { result, error } = message;
  const both = 'result' in message && 'error' in message;
  check(
    'rpc.result-xor-error',
    !both && ('result' in message || 'error' in message),
    `the response has ${both ? 'both result and error' : 'neither result nor error'}`,
  );
  checkId(message, view, check);
  if (both) return;
  if ('result' in message)
    check('rpc.result-object', isObject(result), {
      message: 'the result is not an object',
      path: 'result',
      actual: result,
    });
  if ('error' in message) {
    const sound = isObject(error) && isInteger(error.code) && typeof error.message === 'string';
    check('rpc.error-shape', sound, {
      message: 'the error lacks an integer code or a string message',
      path: 'error',
      actual: error,
    });
  }
}

function checkCall(message: JsonObject, view: View, check: Check): void {
  const { method } = message;
  if (typeof method !== 'string' || method.startsWith('notifications/') || !('id' in message)) {
    check('rpc.notification-no-id', typeof method === 'string' && !('id' in message), {
      message: 'a notification has an id or lacks a method',
      actual: message,
    });
  } else if (view.modern)
    check('rpc.no-server-requests', false, { message: 'the server sent a request', path: 'method', actual: method });
}

function checkAnswered(view: View, check: Check, traffic: Traffic): void {
  const responses = view.messages.filter(isResponse);
  const { end, response } = view.exchange;
  if (responses.length > 0) {
    check('rpc.request-answered', responses.length === 1, `the request got ${responses.length} responses`);
    return;
  }
  const resumable = !view.modern && view.sse && response?.events?.some(({ id }) => id);
  const mayEndSilently =
    end === 'cancelled' || resumable || (view.method === 'subscriptions/listen' && view.messages.length > 0);
  if (mayEndSilently || requestFaults(view, traffic).some(({ rawBytes }) => rawBytes)) return;
  check('rpc.request-answered', false, {
    message: 'the exchange ended without a response',
    expected: 'one JSON-RPC response',
    actual: describeReply(view),
  });
}

/** On stdio, a request that timed out is blamed only if the process then answered the same method under another id. */
function checkIgnoredIds(traffic: Traffic, reporter: Reporter): void {
  for (const view of traffic.all) {
    const { end, expect, connection, id } = view.exchange;
    if (view.http || view.reply || end !== 'timeout' || expect?.rule !== 'rpc.result-id') continue;
    const servedLater = traffic.all.some(
      ({ exchange, method, result }) =>
        result && method === view.method && exchange.connection === connection && exchange.id > id,
    );
    reporter.on(view)('rpc.request-answered', !servedLater, {
      message: 'a request was never answered, though a later one that differs only in its id was',
      path: 'id',
      actual: view.id,
    });
  }
}

export const rpc: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    if (view.sent === 'notification') {
      const refusedWithoutId =
        (view.status ?? 0) >= 400 && view.error !== undefined && (view.reply?.id ?? null) === null;
      const answered =
        view.reply !== undefined && !refusedWithoutId && (view.result !== undefined || !isHttpRefusal(view, traffic));
      check('rpc.notification-no-reply', !answered, { message: 'a notification got a response', actual: view.reply });
      if (!view.http && view.method !== 'notifications/cancelled')
        check(
          'rpc.request-answered',
          view.exchange.end !== 'reset',
          'the process exited on a notification, and left the next request unanswered',
        );
    }
    if (isHttpRefusal(view, traffic) || (view.sent === 'no-message' && !view.sse)) return;
    if (view.sent === 'request') checkAnswered(view, check, traffic);
    if (view.frames.length === 0) return;

    check('rpc.utf8', !view.exchange.response?.invalidUtf8, 'the reply holds bytes that are not UTF-8');
    check('rpc.no-server-requests', true, '');
    for (const { text, value } of view.http && view.status !== 202 ? view.frames : []) {
      const isMessage = isObject(value) || (Array.isArray(value) && (!view.modern || !view.sse));
      check('rpc.version-field', isMessage, () => ({
        message: 'the reply holds something that is not a JSON object',
        actual: value ?? text,
      }));
    }
    for (const message of view.messages) {
      // On stdio, JSON that is plainly no message is a log line, which the stdio rules report.
      if (!view.http && !('jsonrpc' in message) && message !== view.reply && !('params' in message)) continue;
      check('rpc.version-field', message.jsonrpc === '2.0', {
        message: 'jsonrpc is not "2.0"',
        path: 'jsonrpc',
        expected: '"2.0"',
        actual: message.jsonrpc,
      });
      if (isResponse(message)) checkResponse(message, view, check);
      else checkCall(message, view, check);
    }
  },
  traffic(traffic, reporter) {
    checkIgnoredIds(traffic, reporter);
    // Clients probe a legacy server with server/discover, and cannot fall back if that breaks it.
    const probe = traffic.all.find(({ exchange }) => exchange.id === traffic.recording.era?.probe);
    if (traffic.recording.era?.chosen !== 'legacy' || !probe) return;
    const broke = (probe.status ?? 0) >= 500 || probe.exchange.end === 'reset';
    reporter.on(probe)('rpc.unknown-method', !broke, {
      message: 'server/discover broke the server instead of being refused',
      expected: 'a JSON-RPC error or a 4xx status',
      actual: describeReply(probe),
    });
  },
};
