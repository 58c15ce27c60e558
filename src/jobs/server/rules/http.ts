import { type Check, defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { isObject } from '../../../model/json.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { headerValue, mediaType } from '../../../protocol/headers.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import type { View } from '../../../protocol/view.ts';
import { describeReply } from '../../../protocol/view.ts';
import { isHttpRefusal } from './rpc.ts';

export const HTTP = 'basic/transports/streamable-http';
const SENDING = `${HTTP}#sending-messages`;
const EARLIER = `${HTTP}#earlier-streamable-http-revisions`;
const SECURITY = `${HTTP}#security--endpoint`;

/** The server decides which origins it accepts; only on loopback, or by the user's word, is one known to be bad. */
export function unlessOriginIsKnownBad(traffic: Traffic, view: View | undefined): 'warning' | undefined {
  const { transport, name, fromFile } = traffic.recording.target;
  const forbidden = headerValue(view?.exchange.request.headers, 'origin') === traffic.input('forbiddenOrigin');
  return forbidden || (transport === 'http' && (fromFile || isLoopbackUrl(name))) ? undefined : 'warning';
}

const rules = defineRules(
  { era: 'modern', transport: 'http' },
  {
    'http.post-endpoint': must(
      HTTP,
      'The endpoint accepts POST.',
      'Route every POST on this path to the MCP handler.',
      { era: 'both' },
    ),
    'http.origin-refused': must(
      SECURITY,
      'A foreign Origin gets HTTP 403.',
      'Compare the whole Origin with an allowlist before anything else.',
      { soften: unlessOriginIsKnownBad },
    ),
    'http.response-content-type': must(
      SENDING,
      'A reply is application/json or text/event-stream.',
      'Set Content-Type on every JSON-RPC reply.',
      { era: 'both' },
    ),
    'http.json-single-object': must(
      SENDING,
      'A JSON reply is one object.',
      'Use an SSE stream to send more than one message.',
    ),
    'http.notification-accepted': must(
      SENDING,
      'An accepted notification gets 202 and no body.',
      'Answer 202 with an empty body.',
      { era: 'both' },
    ),
    'http.notification-refused': must(
      SENDING,
      'A refused notification gets an HTTP error status.',
      'Answer 4xx, or accept it with 202.',
      { era: 'both' },
    ),
    'http.unknown-method': must(
      `${HTTP}#protocol-version-header`,
      'An unknown method gets HTTP 404 with -32601.',
      'Send -32601 with status 404.',
    ),
    'http.get-405': should(EARLIER, 'A modern-only server answers GET with 405.', 'Answer GET with 405.', {
      hardened: true,
    }),
    'http.delete-405': should(EARLIER, 'A modern-only server answers DELETE with 405.', 'Answer DELETE with 405.', {
      hardened: true,
    }),
    'http.session-id-ignored': should(
      EARLIER,
      'A modern-only server ignores Mcp-Session-Id.',
      'Do not read Mcp-Session-Id on modern requests.',
      { hardened: true },
    ),
    'http.session-id-not-issued': should(
      EARLIER,
      'A modern-only server sends no Mcp-Session-Id.',
      'Remove the header from modern replies.',
      { hardened: true },
    ),
    'http.last-event-id-ignored': should(
      EARLIER,
      'A modern-only server ignores Last-Event-ID.',
      'Do not read Last-Event-ID on modern requests.',
      { hardened: true },
    ),
    'http.loopback-bind': should(
      SECURITY,
      'A local server listens on loopback only.',
      'Bind to 127.0.0.1, not 0.0.0.0.',
      { era: 'both', needs: 'local' },
    ),
    'http.authenticates': should(
      SECURITY,
      'Callers are authenticated.',
      'Require a token, unless the server is meant to be public.',
      { era: 'both', severity: 'info' },
    ),
  },
);

function checkAcknowledgement(view: View, check: Check): void {
  const { status = 0, exchange } = view;
  const detail = { expected: 'HTTP 202 with no body, or an HTTP error status', actual: describeReply(view) };
  const acceptable = status >= 400 || (status === 202 && exchange.response?.body === '' && view.frames.length === 0);
  if (view.sent === 'response')
    check('legacy.client-response-accepted', acceptable, {
      message: 'a posted response got neither 202 nor an error status',
      ...detail,
    });
  else if (view.error || status >= 300)
    check('http.notification-refused', status >= 400, {
      message: 'a notification was refused without an HTTP error status',
      ...detail,
    });
  else
    check('http.notification-accepted', acceptable, {
      message: 'a notification was accepted with another status or a body',
      ...detail,
    });
}

export const http: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const { response } = view.exchange;
    if (!view.http || !response) return;
    if (traffic.modernOnly || traffic.hardened) {
      check(
        'http.session-id-not-issued',
        headerValue(response.headers, 'mcp-session-id') === undefined,
        'the reply carries Mcp-Session-Id',
      );
    }
    if (view.sent === 'notification' || view.sent === 'response') checkAcknowledgement(view, check);
    if (view.sent !== 'request') return;
    check('http.post-endpoint', view.status !== 405 || view.error !== undefined, {
      message: 'the endpoint refused a POST',
      actual: describeReply(view),
    });
    const notFound = view.code === ErrorCode.methodNotFound;
    // A gateway may refuse a method that it does not know in its own way.
    const refusedInFront = view.status === 401 || view.status === 403 || traffic.recording.settings.intermediary;
    if (notFound || (view.exchange.expect?.rule === 'rpc.unknown-method' && !refusedInFront)) {
      check('http.unknown-method', notFound && view.status === 404, {
        message: notFound ? '-32601 came under another status' : 'an unknown method got another answer',
        expected: 'HTTP 404 with error -32601',
        actual: describeReply(view),
      });
    }
    if (isHttpRefusal(view, traffic)) return;
    const type = mediaType(response.headers);
    // A recorded transcript need not state the response headers.
    if (response.headers.length > 0 || !traffic.fromFile) {
      check('http.response-content-type', type === 'application/json' || type === 'text/event-stream', {
        message: 'the reply has another Content-Type',
        expected: 'application/json or text/event-stream',
        actual: type,
      });
    }
    if (!view.sse && (type ?? 'application/json') === 'application/json') {
      check('http.json-single-object', isObject(view.frames[0]?.value), () => ({
        message: 'the body is not one JSON object',
        actual: response.body,
      }));
    }
  },
  traffic(traffic, reporter) {
    for (const [name, accepts] of traffic.observations('acceptsOtherAddress')) {
      reporter.on(name)('http.loopback-bind', !accepts, 'the port also accepts connections on another address');
    }
    const anonymous = traffic.views.filter(({ exchange }) => exchange.identity === 'anonymous');
    if (anonymous[0])
      reporter.on(anonymous[0])(
        'http.authenticates',
        anonymous.some(({ result }) => !result),
        'requests are served without credentials',
      );
  },
};
