import { guarded } from '../credentials.js';
import {
  always,
  answers,
  both,
  failure,
  head,
  headers,
  notice,
  precedes,
  refuses,
  request,
  status,
  streams,
} from '../mutations.js';
import { error, info, STDIO, WITNESSED, warning } from '../proof.js';

const HTTP = { over: 'http' };
const CANCELLED = 'notifications/cancelled';
const SLOW = { slow: { to: 20, delayMs: 20 } };

const isNotification = ({ method }) => String(method).startsWith('notifications/');
const allowsOrigin = (test) =>
  request(
    ({ headers }) => test(headers.origin ?? ''),
    ({ headers }) => delete headers.origin,
  );
const frames = (frame) => request('prompts/list', ({ reply }) => Object.assign(reply, { frame }));
const ignoresCancellation = request(CANCELLED, (call) => call.ignore());
const cancelsOnce = { over: 'stdio', facts: { tools: { count_up: SLOW } } };

/** After a cancellation that passes the test, the next request on the connection fails. */
const upsetBy = (test) =>
  request(always, (call) => {
    if (call.connection.upset && call.id !== undefined) call.answer(failure(-32603));
    call.connection.upset = call.method === CANCELLED && test(call.params);
  });

export default {
  'http.post-endpoint': error('golden-list-prompts', answers('prompts/list', [], 405)),
  'http.origin-refused': [
    error('negative-foreign-origin', allowsOrigin(always), HTTP),
    error(
      'negative-foreign-origin',
      allowsOrigin((origin) => origin.startsWith('http://localhost')),
      HTTP,
    ),
    error(
      'negative-foreign-origin',
      head(({ reply }) => reply.status === 403, { status: 400 }),
      HTTP,
    ),
    error(
      'negative-foreign-origin',
      allowsOrigin((origin) => origin.endsWith('.test')),
      { facts: { forbiddenOrigin: 'https://rival.test' } },
    ),
    warning('negative-foreign-origin', allowsOrigin(always)),
  ],
  'http.response-content-type': [
    error('golden-list-prompts', headers('prompts/list', { 'content-type': 'text/plain' })),
    error(
      'negative-unknown-method',
      head(({ reply }) => reply.status === 404, { headers: {} }),
    ),
  ],
  'http.json-single-object': error('golden-list-prompts', {
    emit: (message, { method }) => (method === 'prompts/list' ? [[message]] : undefined),
  }),
  'http.notification-accepted': [
    error('golden-notification-unanswered', head(isNotification, { status: 204 })),
    error('golden-notification-unanswered', head(isNotification, { body: 'Accepted' })),
  ],
  'http.notification-refused': error('golden-notification-unanswered', answers(isNotification, failure(-32601), 200), {
    lawful: answers(isNotification, failure(-32601), 400),
  }),
  'http.unknown-method': [
    error('negative-unknown-method', status(-32601, 200)),
    error(
      'negative-unknown-method',
      head(({ reply }) => reply.status === 404, { body: 'Not Found' }),
    ),
  ],
  'http.get-405': warning(
    'negative-get',
    head(({ httpMethod }) => httpMethod === 'GET', { status: 404 }),
  ),
  'http.delete-405': warning(
    'negative-delete',
    answers(({ httpMethod }) => httpMethod === 'DELETE', [], 200),
  ),
  'http.session-id-ignored': warning(
    'golden-session-id-ignored',
    answers((call) => call.headers['mcp-session-id'], [], 404),
  ),
  'http.session-id-not-issued': warning('golden-discover', headers('server/discover', { 'mcp-session-id': 'abc' })),
  'http.last-event-id-ignored': warning(
    'golden-last-event-id-ignored',
    refuses((call) => call.headers['last-event-id'], -32600, 400),
  ),
  'http.loopback-bind': warning(
    'golden-loopback-only',
    { alsoListensOn: '127.0.0.2' },
    { ...HTTP, facts: { local: true } },
  ),
  'http.authenticates': info('negative-no-credentials', { options: { tokens: undefined } }, guarded()),

  'sse.notifications-related': error('golden-call-tools', precedes('add', notice('notifications/tools/list_changed'))),
  'sse.ends-after-response': warning(
    'golden-list-prompts',
    both(
      streams('prompts/list', (message) => [message]),
      head('prompts/list', { end: 'hold' }),
    ),
    {
      lawful: streams('prompts/list', (message) => [message]),
    },
  ),
  'sse.no-buffering-header': warning(
    'golden-call-tools',
    headers(always, (sent) => delete sent['x-accel-buffering']),
  ),

  'stdio.stdout-only-messages': [
    error('golden-discover', { greeting: 'Server started\n' }, STDIO),
    error('golden-list-prompts', precedes('prompts/list', { level: 'info', msg: 'listing' }), STDIO),
  ],
  'stdio.one-message-per-line': [
    error(
      'golden-list-prompts',
      frames((text) => `${JSON.stringify(JSON.parse(text), null, 2)}\n`),
      STDIO,
    ),
    error(
      'golden-list-prompts',
      frames((text) => `${JSON.stringify(notice('notifications/hello'))}${text}\n`),
      STDIO,
    ),
  ],
  'stdio.exit-on-eof': warning('golden-exit-at-eof', { lingers: true }, { ...STDIO, timeout: 4000 }),

  'cancel.stdio-silence': warning('golden-cancel-notification', ignoresCancellation, cancelsOnce),
  'cancel.no-response': warning('golden-cancel-notification', ignoresCancellation, cancelsOnce),
  'cancel.http-disconnect': error('golden-cancel-by-disconnect', { deaf: true }, { facts: WITNESSED }),
  'cancel.invalid-ignored': warning(
    'golden-cancellation-invalid',
    upsetBy(({ requestId }) => requestId === undefined),
  ),
  'cancel.race-tolerated': [
    error('golden-cancellation-late', upsetBy(always)),
    error(
      'golden-cancellation-late',
      request(CANCELLED, (call) => call.answer([]) ?? Object.assign(call.reply, { end: 'reset' })),
      STDIO,
    ),
  ],
  'cancel.server-only-for-listen': error(
    ['golden-call-tools', 'golden-listen'],
    streams('add', (message) => [notice(CANCELLED, { requestId: message.id }), message]),
  ),
};
