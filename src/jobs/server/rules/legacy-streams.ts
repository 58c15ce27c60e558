import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { groupBy } from '../../../model/collections.ts';
import { dig, type JsonObject, jsonText } from '../../../model/json.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { firstWith, has, lastBefore } from '../../../protocol/revisions.ts';
import { isResponse, notificationsOf, type View } from '../../../protocol/view.ts';
import { idScopeOf, sessionsOf, TRANSPORTS } from './legacy.ts';
import { checkOnce } from './once.ts';

const SENDING = `${TRANSPORTS}#sending-messages-to-the-server`;
const LISTENING = `${TRANSPORTS}#listening-for-messages-from-the-server`;
const RESUMING = `${TRANSPORTS}#resumability-and-redelivery`;

const rules = defineRules(
  { era: 'legacy', transport: 'http' },
  {
    'legacy.sse-response-arrives': should(
      SENDING,
      "A request's stream delivers its response.",
      'Send the response, or replay it on the resumed stream.',
    ),
    'legacy.sse-no-early-close': should(
      `${lastBefore('streamPolling')}/basic/transports#sending-messages-to-the-server`,
      `Up to ${lastBefore('streamPolling')} a stream stays open until its response.`,
      `Close early only under ${firstWith('streamPolling')}.`,
      { until: lastBefore('streamPolling') },
    ),
    'legacy.sse-ends-after-response': should(
      SENDING,
      'A stream ends with its response.',
      'End the HTTP response after the final event.',
    ),
    'legacy.sse-related': should(
      SENDING,
      "A request's stream carries messages about that request.",
      'Send unrelated messages on the GET stream.',
    ),
    'legacy.sse-priming': should(
      SENDING,
      'A stream starts with an event id and empty data.',
      'Send a priming event, if streams can be resumed.',
      { since: firstWith('streamPolling') },
    ),
    'legacy.sse-retry': should(
      SENDING,
      'A stream that is dropped early first sends retry.',
      'Send a retry field before closing the connection.',
      { since: firstWith('streamPolling'), needs: 'a server that closes streams early' },
    ),
    'legacy.disconnect-not-cancel': should(
      SENDING,
      'A disconnect does not cancel the request.',
      'Cancel only on notifications/cancelled.',
      { needs: 'tools.<name>.cancelWitness' },
    ),
    'legacy.get-stream-or-405': must(LISTENING, 'GET gets a stream or 405.', 'Answer 405 if you offer no stream.'),
    'legacy.get-no-responses': must(
      LISTENING,
      'A GET stream carries no responses.',
      'Answer on the stream of the POST.',
    ),
    'legacy.get-unrelated': should(
      LISTENING,
      'A GET stream carries nothing about a running request.',
      'Send progress on the stream of its request.',
    ),
    'legacy.no-broadcast': must(
      `${TRANSPORTS}#multiple-connections`,
      'Each message goes out on one stream.',
      'Pick one stream per message.',
    ),
    'legacy.event-id-unique': must(
      RESUMING,
      'Event ids are unique within a session.',
      'Include the stream in each id.',
    ),
    'legacy.replay-same-stream': must(
      RESUMING,
      'A resumed stream replays only its own messages.',
      'Store events per stream.',
    ),
  },
);

const lastEventId = ({ exchange }: View): string | undefined => headerValue(exchange.request.headers, 'last-event-id');
const eventIds = ({ exchange }: View): string[] => exchange.response?.events?.flatMap(({ id }) => id || []) ?? [];

function checkPriming({ views }: Traffic, reporter: Reporter): void {
  // Without the version header, the server may be speaking a revision that has no priming event.
  const streams = views.filter(
    ({ modern, sse, sent, revision, exchange }) =>
      !modern &&
      sse &&
      sent === 'request' &&
      has(revision, 'streamPolling') &&
      headerValue(exchange.request.headers, 'mcp-protocol-version') === revision,
  );
  const isPrimed = ({ exchange }: View): boolean => {
    const [first] = exchange.response?.events ?? [];
    return Boolean(first?.id) && first?.data === '';
  };
  checkOnce(reporter, 'legacy.sse-priming', streams, isPrimed, {
    message: 'the stream does not start with a priming event',
    // Resuming is optional: without any event id there is nothing to prime.
    severity: streams.some((view) => eventIds(view).length > 0) ? undefined : 'info',
  });
}

function checkRequestStream(view: View, check: Check): void {
  const events = view.exchange.response?.events ?? [];
  if (view.exchange.end === 'cancelled') return;
  check('legacy.sse-response-arrives', view.reply !== undefined, 'the response never arrived');
  const closedEarly = !view.frames.some(({ value }) => [value].flat().some(isResponse));
  if (!has(view.revision, 'streamPolling'))
    check('legacy.sse-no-early-close', !closedEarly, 'the stream closed before the response');
  else if (closedEarly)
    check(
      'legacy.sse-retry',
      events.some(({ retry }) => retry !== undefined),
      'the connection was dropped without a retry field',
    );
}

/**
 * What tells apart a message that is sent only once. Others may repeat: logs, errors without an id, and progress whose
 * token is not that of one request.
 */
function identityOf(message: JsonObject, scope: string | number, byToken: Map<unknown, View[]>): string | undefined {
  if (message.method === 'notifications/progress') {
    const token = dig(message, 'params', 'progressToken');
    return token !== undefined && byToken.get(token)?.length === 1 ? jsonText(message) : undefined;
  }
  if ((message.id ?? null) === null) return undefined;
  return jsonText(isResponse(message) ? message : [scope, message]);
}

/** The same message for a later request, or for one with the same id, was made anew. */
const isRepeat = (earlier: View, later: View): boolean =>
  earlier.sent === 'request' &&
  (earlier.id === later.id || (later.sent === 'request' && earlier.exchange.endedAt < later.exchange.sentAt));

function checkSession(session: View[], traffic: Traffic, reporter: Reporter): void {
  const streams = session.filter(({ sse }) => sse);
  const scoped = (view: View, eventId = ''): string => jsonText([idScopeOf(view, traffic), eventId]);
  const owners = new Map<string, View>();
  const byToken = groupBy(session, ({ meta }) => meta.progressToken);
  const carriers = new Map<string, View>();
  for (const view of streams.filter((stream) => lastEventId(stream) === undefined)) {
    const check = reporter.on(view);
    for (const id of eventIds(view)) {
      check('legacy.event-id-unique', !owners.has(scoped(view, id)), {
        message: 'an event id is used twice in the session',
        actual: id,
      });
      if (!owners.has(scoped(view, id))) owners.set(scoped(view, id), view);
    }
    for (const identity of view.exchange.resumed
      ? []
      : view.messages.flatMap((message) => identityOf(message, idScopeOf(view, traffic), byToken) ?? [])) {
      const other = carriers.get(identity) ?? view;
      check('legacy.no-broadcast', other === view || isRepeat(other, view), 'a message went out on two streams');
      carriers.set(identity, view);
    }
  }
  for (const view of streams) {
    const origin = owners.get(scoped(view, lastEventId(view)));
    if (!origin) continue;
    const foreignEvent = eventIds(view).some((id) => (owners.get(scoped(view, id)) ?? origin) !== origin);
    const foreignResponse = view.messages.some((message) => isResponse(message) && message.id !== origin.id);
    reporter.on(view)(
      'legacy.replay-same-stream',
      !foreignEvent && !foreignResponse,
      "a resumed stream replayed another stream's message",
    );
  }
}

export const legacyStreams: RuleSet = {
  rules,
  exchange(view, check) {
    if (view.modern || !view.sse) return;
    if (view.sent === 'request') checkRequestStream(view, check);
    if (view.exchange.request.method !== 'GET' || lastEventId(view) !== undefined) return;
    check('legacy.get-no-responses', !view.reply, { message: 'a response came on the GET stream', actual: view.reply });
    const progress = notificationsOf(view, 'notifications/progress')[0];
    check('legacy.get-unrelated', !progress, {
      message: 'progress came on the GET stream',
      path: 'params.progressToken',
      actual: dig(progress, 'params', 'progressToken'),
    });
  },
  traffic(traffic, reporter) {
    checkPriming(traffic, reporter);
    for (const session of sessionsOf(traffic)) checkSession(session, traffic, reporter);
  },
};
