import { type Check, defineRules, must, type Rule, should } from '../../../judge/define.ts';
import { dig, type Json } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { headerValues } from '../../../protocol/headers.ts';
import { has } from '../../../protocol/revisions.ts';
import {
  anyObject,
  identifier,
  type Members,
  object,
  optional,
  record,
  type Shape,
  string,
  text,
  walkShape,
} from '../../../protocol/shape.ts';
import { implementation, isMetaKey, keyShape, meta } from '../../../protocol/shapes/common.ts';
import type { View } from '../../../protocol/view.ts';
import { checkMirrors, mirrorRules } from './mirrors.ts';

const SENDING = 'basic/transports/streamable-http#sending-messages';
const META = 'basic/index#meta';

export const requestRules: Rule[] = [
  ...defineRules(
    { era: 'both' },
    {
      'client.envelope': must(
        'basic/index#messages',
        'A client sends JSON-RPC 2.0, with the params that the method defines.',
        'Correct the member, and leave out those that have no value.',
      ),
      'client.request-id': must(
        'basic/index#requests',
        'A request has a string or an integer as its id.',
        'Number the requests with a counter.',
      ),
      'client.notification-no-id': must('basic/index#notifications', 'A notification has no id.', 'Leave the id out.'),
      'client.progress-token': must(
        'basic/patterns/progress#progress-flow',
        'A progressToken is a string or an integer that no other running request uses.',
        "Use the request's id as the token.",
      ),
      'client.http-accept': must(
        SENDING,
        'A POST accepts both JSON and an event stream.',
        'Send Accept: application/json, text/event-stream.',
        { transport: 'http' },
      ),
      'client.token-not-in-query': must(
        'basic/authorization/index#token-requirements',
        'An access token stays out of the URL.',
        'Send it in the Authorization header.',
        { transport: 'http' },
      ),
    },
  ),
  ...defineRules(
    { era: 'modern' },
    {
      'client.no-responses': must(SENDING, 'A client sends no JSON-RPC response.', 'Give answers in inputResponses.'),
      'client.http-post': must(
        SENDING,
        'Each message travels alone in a POST.',
        'Send no batch, and keep GET and DELETE for legacy servers.',
        { transport: 'http' },
      ),
      'client.meta-required': must(
        META,
        'Every request states its protocol version and client capabilities in _meta.',
        'Add both to params._meta, on later pages and retries too.',
      ),
      'client.meta-client-info': should(
        META,
        'Every request names the client and its version.',
        `Add ${MetaKey.clientInfo} to params._meta.`,
      ),
      'client.meta-key-format': must(
        META,
        '_meta keys, extension ids and trace values are well formed.',
        'Write keys and ids like com.example/name, and trace values in W3C form.',
      ),
    },
  ),
  ...mirrorRules,
];

const params = (required: Members, optionals: Members = {}): Shape =>
  object(required, { _meta: anyObject, ...optionals });
const paged = optional(params({}, { cursor: string }));
const retried: Members = { inputResponses: anyObject, requestState: string };
const ofTask = params({ taskId: string });

const PARAMS = new Map<string | undefined, Shape>(
  Object.entries({
    initialize: params({ protocolVersion: string, capabilities: anyObject, clientInfo: implementation }),
    'tools/list': paged,
    'prompts/list': paged,
    'resources/list': paged,
    'resources/templates/list': paged,
    'tools/call': params({ name: string }, { arguments: anyObject, ...retried }),
    'prompts/get': params({ name: string }, { arguments: record(() => string), ...retried }),
    'resources/read': params({ uri: string }, retried),
    'completion/complete': params({ ref: object({ type: string }), argument: object({ name: string, value: string }) }),
    'subscriptions/listen': params({ notifications: anyObject }),
    'tasks/get': ofTask,
    'tasks/cancel': ofTask,
    'tasks/update': params({ taskId: string, inputResponses: anyObject }),
  }),
);

/** Reports under one rule every place where a value departs from its shape. */
export function checkShape(
  check: Check,
  rule: string,
  shape: Shape,
  value: Json | undefined,
  view: View,
  path: string[],
): void {
  const departures = walkShape(shape, value, view.revision, path).departures.filter(
    (departure) => departure.rule !== 'meta.key-reverse-dns',
  );
  if (departures.length === 0) check(rule, true, '');
  for (const { path, expected, actual } of departures)
    check(rule, false, { message: 'a member is missing or malformed', path, expected, actual });
}

function checkEnvelope(view: View, check: Check): void {
  const { sent, method, request } = view;
  check('client.http-post', sent !== 'batch' && sent !== 'no-message', {
    message: sent === 'batch' ? 'the body is a batch' : 'the HTTP method is not POST',
    // The clause binds messages, and a bare GET or DELETE carries none.
    severity: view.exchange.request.body === '' ? 'warning' : undefined,
  });
  if (sent === 'no-message' || (sent === 'batch' && (view.modern || has(view.revision, 'batches')))) return;
  check('client.no-responses', sent !== 'response', 'the client sent a response');
  if (sent === 'response') return;
  const version = text('"2.0"', (value) => value === '2.0');
  const envelope = object({ jsonrpc: string, method: string, params: PARAMS.get(method) ?? optional(params({})) });
  if (!check('client.envelope', sent !== 'not-json' && sent !== 'batch', 'the body is not one JSON object')) return;
  checkShape(check, 'client.envelope', envelope, request, view, []);
  checkShape(check, 'client.envelope', version, request.jsonrpc, view, ['jsonrpc']);
  if (method?.startsWith('notifications/')) {
    check('client.notification-no-id', !('id' in request), { message: 'a notification has an id', subject: method });
  } else if ('id' in request || PARAMS.has(method) || method === 'server/discover') {
    checkShape(check, 'client.request-id', identifier, request.id, view, ['id']);
  }
}

function checkMeta(view: View, check: Check): void {
  const inMeta = (rule: string, shape: Shape, ...path: string[]) =>
    checkShape(check, rule, shape, dig(view.meta, ...path), view, ['params', '_meta', ...path]);
  if (view.meta.progressToken !== undefined) inMeta('client.progress-token', identifier, 'progressToken');
  inMeta('client.meta-required', object({ [MetaKey.version]: string, [MetaKey.capabilities]: anyObject }));
  inMeta('client.meta-client-info', object({ name: string, version: string }), MetaKey.clientInfo);
  inMeta('client.meta-key-format', meta);
  const extensions = record((key) => keyShape('an id with a prefix', key.includes('/') && isMetaKey(key), key));
  inMeta('client.meta-key-format', optional(extensions), MetaKey.capabilities, 'extensions');
}

function checkHttp({ exchange: { request } }: View, check: Check): void {
  const query = new URLSearchParams(request.path?.split('?')[1]);
  const bearer = /^bearer +(.+)/i.exec(headerValues(request.headers, 'authorization').join())?.[1];
  const leaks = query.has('access_token') || [...query.values()].some((value) => value === bearer);
  check('client.token-not-in-query', !leaks, 'the query string holds an access token');
  if (request.method !== 'POST') return;
  const accept = headerValues(request.headers, 'accept').join(', ');
  const types = accept.split(',').map((entry) => entry.split(';')[0]?.trim().toLowerCase());
  check('client.http-accept', types.includes('application/json') && types.includes('text/event-stream'), {
    message: 'Accept does not list both media types',
    expected: 'application/json, text/event-stream',
    actual: accept || undefined,
  });
}

/**
 * Judges one message that a client sent, by `requestRules`.
 * `inputSchemaOf` gives a tool's schema if the client has been sent it, and otherwise undefined.
 */
export function checkClientRequest(view: View, check: Check, inputSchemaOf: (tool: string) => Json | undefined): void {
  checkEnvelope(view, check);
  if (view.http) checkHttp(view, check);
  if (view.method === undefined || view.id === undefined || view.method.startsWith('notifications/')) return;
  checkMeta(view, check);
  if (view.http && view.modern) checkMirrors(view, check, inputSchemaOf);
}
