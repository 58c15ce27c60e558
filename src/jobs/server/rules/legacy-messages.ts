import { defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, dig, isInteger, isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { LOG_LEVELS } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { firstWith, has, NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { elicitParams, requiredElicitations, samplingParams } from '../../../protocol/shapes/input.ts';
import { isResponse, notificationsOf, type View } from '../../../protocol/view.ts';
import { checkElicitation } from './elicit.ts';
import { idScopeOf, sessionsOf } from './legacy.ts';
import { CAPABILITY_FOR } from './mrtr.ts';
import { checkSampling } from './sampling.ts';
import { checkShape } from './shapes.ts';

// The requests and notifications that a server sends in a legacy session, judged by what that session negotiated.

const ELICITATION_REQUIRED = -32042;

const rules = defineRules(
  { era: 'legacy' },
  {
    'legacy.change-advertised': should(
      `${NEWEST_LEGACY}/basic/lifecycle#capability-negotiation`,
      'A list is announced as changed only if listChanged is advertised.',
      'Advertise listChanged, since clients do not listen otherwise.',
      { needs: 'a server that announces a change' },
    ),
    'legacy.update-subscribed': should(
      `${NEWEST_LEGACY}/schema#resourceupdatednotification`,
      'Resource updates go only to a client that subscribed.',
      'Keep the subscriptions of each session apart.',
      { needs: 'a server that announces an update' },
    ),
    'legacy.cancels-own': must(
      `${NEWEST_LEGACY}/basic/utilities/cancellation#behavior-requirements`,
      'The server cancels only requests of its own.',
      "End a client's request with a result or an error.",
      { needs: 'a server that cancels a request' },
    ),
  },
);

const isServerRequest = (message: JsonObject): boolean =>
  typeof message.method === 'string' && 'id' in message && !isResponse(message);

/** `declared` is undefined if the handshake was not recorded. */
function checkAsked(
  request: JsonObject,
  declared: Json | undefined,
  view: View,
  traffic: Traffic,
  reporter: Reporter,
): void {
  const { method, params } = request;
  const capability = CAPABILITY_FOR.get(method);
  if (!capability) return;
  const check = reporter.on(view);
  const exists = capability !== 'elicitation' || has(view.revision, 'elicitation');
  const isDeclared = declared === undefined || dig(declared, capability) !== undefined;
  const message = exists
    ? `the client did not declare ${capability}`
    : `elicitation came with ${firstWith('elicitation')}`;
  if (!check('legacy.negotiated-only', exists && isDeclared, { message, path: 'method', actual: method })) return;
  if (capability === 'roots') return;
  const [shape, checkParams] =
    capability === 'elicitation' ? [elicitParams, checkElicitation] : [samplingParams, checkSampling];
  checkShape(shape, params, 'params', view, check);
  if (isObject(params)) checkParams({ params, path: 'params', declared }, view, check, traffic);
}

function checkRequests(session: View[], traffic: Traffic, reporter: Reporter): void {
  const handshake = session.find(({ method }) => method === 'initialize');
  const initialized = session.find(({ method }) => method === 'notifications/initialized');
  if (handshake && initialized) reporter.on(handshake)('legacy.quiet-until-initialized', true, '');
  const ids = new Set<string>();
  for (const view of session.filter(
    ({ exchange }) => headerValue(exchange.request.headers, 'last-event-id') === undefined,
  )) {
    for (const { value: request, at } of view.frames) {
      if (!isObject(request) || !isServerRequest(request)) continue;
      const { id, method } = request;
      const check = reporter.on(view);
      const scoped = jsonText([idScopeOf(view, traffic), id]);
      check('legacy.server-request-id', (typeof id === 'string' || isInteger(id)) && !ids.has(scoped), {
        message: 'a request id is reused or has the wrong type',
        path: 'id',
        actual: id,
      });
      ids.add(scoped);
      checkAsked(request, handshake && (handshake.params.capabilities ?? {}), view, traffic, reporter);
      if (initialized && method !== 'ping')
        check('legacy.quiet-until-initialized', at >= initialized.exchange.sentAt, {
          message: 'a request came before notifications/initialized',
          path: 'method',
          actual: method,
        });
    }
  }
}

function checkNotifications(session: View[], traffic: Traffic, reporter: Reporter): void {
  if (!session.some(({ method }) => method === 'initialize')) return;
  const asked = new Set(session.flatMap(({ messages }) => messages.filter(isServerRequest).map(({ id }) => id)));
  const ours = new Set(session.map(({ id }) => id));
  // An update may be about a part of the resource, so any subscription will do.
  const isSubscribed = session.some(({ method }) => method === 'resources/subscribe');
  for (const view of session) {
    for (const { method, params } of notificationsOf(view)) {
      const check = reporter.on(view);
      const [, kind] = /^notifications\/(tools|prompts|resources)\/list_changed$/.exec(String(method)) ?? [];
      if (kind && traffic.capabilities)
        check(
          'legacy.change-advertised',
          traffic.advertises(kind, 'listChanged') === true,
          `the server announces a change without advertising ${kind}.listChanged`,
        );
      if (method === 'notifications/resources/updated')
        check(
          'legacy.update-subscribed',
          isSubscribed,
          'a resource update went to a client that had subscribed to nothing',
        );
      const target = dig(params, 'requestId');
      if (method === 'notifications/cancelled' && target !== undefined)
        check('legacy.cancels-own', asked.has(target) || !ours.has(target), {
          message: "the server cancelled a request of the client's",
          path: 'params.requestId',
          actual: target,
        });
    }
  }
}

/** Judges the logs of each request by the level that was in force from its start to its end. */
function checkLogLevels(session: View[], reporter: Reporter): void {
  const settings = session.filter(({ method }) => method === 'logging/setLevel');
  for (const [index, { params, result, http, exchange }] of settings.entries()) {
    const threshold = LOG_LEVELS.indexOf(params.level as string);
    // Without a session id, a server cannot tell whose level it is.
    if (!result || threshold < 0 || (http && headerValue(exchange.request.headers, 'mcp-session-id') === undefined))
      continue;
    const until = settings[index + 1]?.exchange.sentAt ?? Number.POSITIVE_INFINITY;
    for (const view of session.filter(({ exchange: { id, endedAt } }) => id > exchange.id && endedAt <= until)) {
      for (const entry of view.method === 'logging/setLevel' ? [] : notificationsOf(view, 'notifications/message')) {
        const level = dig(entry, 'params', 'level');
        if (!LOG_LEVELS.includes(level as string)) continue;
        reporter.on(view)('log.threshold', LOG_LEVELS.indexOf(level as string) >= threshold, {
          message: 'a log is below the level that logging/setLevel asked for',
          path: 'params.level',
          expected: `${params.level} or above`,
          actual: level,
        });
      }
    }
  }
}

function checkAnnounced(traffic: Traffic, reporter: Reporter): void {
  for (const [name, kinds] of traffic.observations('listsChanged')) {
    const heard = traffic.all.flatMap((view) => (view.exchange.case === name ? notificationsOf(view) : []));
    for (const kind of ['tools', 'prompts', 'resources'].filter((one) => arrayOf(kinds).includes(one))) {
      const isAnnounced = heard.some(({ method }) => method === `notifications/${kind}/list_changed`);
      reporter.on(name)(
        `${kind}.list-changed`,
        isAnnounced,
        `the ${kind} changed, and no stream of the session said so`,
      );
    }
  }
}

export const legacyMessages: RuleSet = {
  rules,
  exchange(view, check) {
    if (!view.modern && view.code === ELICITATION_REQUIRED && has(view.revision, 'elicitationIds'))
      checkShape(requiredElicitations, view.error, 'error', view, check);
  },
  traffic(traffic, reporter) {
    for (const session of sessionsOf(traffic)) {
      checkRequests(session, traffic, reporter);
      checkNotifications(session, traffic, reporter);
      checkLogLevels(session, reporter);
    }
    checkAnnounced(traffic, reporter);
  },
};
