import { type Check, defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, dig, entriesOf, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { notificationsOf, type View } from '../../../protocol/view.ts';

const SUBSCRIPTIONS = 'basic/patterns/subscriptions';
const OPENING = `${SUBSCRIPTIONS}#opening-a-stream`;
const ACKNOWLEDGMENT = `${SUBSCRIPTIONS}#acknowledgment`;
const ACK = 'notifications/subscriptions/acknowledged';
const closing = { needs: 'tools.<name>.endsSubscriptions' };

const rules = defineRules(
  { era: 'modern' },
  {
    'subscribe.listen-served': should(
      OPENING,
      'A server that advertises changes serves subscriptions/listen.',
      'Implement it as a stream, or drop listChanged and subscribe.',
    ),
    'subscribe.ack-first': must(
      ACKNOWLEDGMENT,
      'A subscription starts with its acknowledgment.',
      `Send ${ACK} before anything else.`,
    ),
    'subscribe.ack-shape': must(
      'schema#subscriptionsacknowledgednotificationparams',
      'The acknowledgment holds a filter.',
      'Send params.notifications as an object.',
    ),
    'subscribe.ack-subset': should(
      ACKNOWLEDGMENT,
      'Only what was requested and is supported is acknowledged.',
      'Intersect the requested filter with your capabilities.',
      { hardened: true },
    ),
    'subscribe.id-tagged': must(
      'basic/index#meta',
      'Each notification of a subscription carries its id.',
      `Copy the request id, in its JSON type, to _meta["${MetaKey.subscriptionId}"].`,
    ),
    'subscribe.only-requested': must(
      OPENING,
      'Only requested kinds of change are sent.',
      "Check each listener's filter before notifying.",
      { hardened: true },
    ),
    'subscribe.known-kinds': must(
      OPENING,
      'A subscription carries no kind of notification that its filter cannot ask for.',
      "Send an extension's notifications only to listeners who asked for them.",
    ),
    'subscribe.no-request-scoped': must(
      OPENING,
      'A subscription carries no progress or logs.',
      'Send them on the stream of their own request.',
    ),
    'subscribe.updated-shape': must(
      'schema#resourceupdatednotificationparams',
      'A resource update has a uri, and was subscribed to.',
      'Send params.uri, and only to those who subscribed.',
      { era: 'both' },
    ),
    'subscribe.graceful-close': should(
      `${SUBSCRIPTIONS}#graceful-closure`,
      'A subscription that the server ends gets a closing result.',
      'Answer the listen request before closing the stream.',
      closing,
    ),
    'subscribe.close-shape': must(
      'schema#subscriptionslistenresult',
      'A closing result carries the subscription id.',
      `Add _meta["${MetaKey.subscriptionId}"] to the result.`,
    ),
    // The specification's pages disagree on how the end is announced. Either way passes; no announcement is a warning.
    'subscribe.close-cancelled': must(
      'basic/patterns/cancellation',
      'A subscription that the server ends is told so.',
      'Send notifications/cancelled or a closing result.',
      { transport: 'stdio', severity: 'warning', ...closing },
    ),
  },
);

/** The filter member behind each change notification, and the capability behind that. */
const FILTERS = new Map<unknown, [member: string, ...capability: string[]]>([
  ['notifications/tools/list_changed', ['toolsListChanged', 'tools', 'listChanged']],
  ['notifications/prompts/list_changed', ['promptsListChanged', 'prompts', 'listChanged']],
  ['notifications/resources/list_changed', ['resourcesListChanged', 'resources', 'listChanged']],
  ['notifications/resources/updated', ['resourceSubscriptions', 'resources', 'subscribe']],
  ['notifications/tasks', ['taskIds']],
]);

const isOn = (value: Json | undefined): boolean => value === true || arrayOf(value).length > 0;
const tagOf = (notification: JsonObject): Json | undefined =>
  dig(notification, 'params', '_meta', MetaKey.subscriptionId);

function checkAcknowledged(acknowledged: Json | undefined, view: View, check: Check, traffic: Traffic): void {
  check('subscribe.ack-subset', true, '');
  for (const [member, value] of entriesOf(acknowledged).filter((entry) => isOn(entry[1]))) {
    const requested = dig(view.params, 'notifications', member);
    const capability = [...FILTERS.values()].find(([name]) => name === member)?.slice(1) ?? [];
    const asked = isOn(requested) && arrayOf(value).every((entry) => arrayOf(requested).includes(entry));
    const supported = capability.length === 0 || traffic.advertises(...capability) !== false;
    check('subscribe.ack-subset', asked && supported, {
      message: `the acknowledgment lists something ${asked ? 'the server does not advertise' : 'that was not requested'}`,
      path: 'params.notifications',
      actual: member,
    });
  }
}

function checkSubscription(view: View, check: Check, traffic: Traffic): void {
  // stdio has one channel, so untagged progress, logs and the like belong to other requests.
  const own = notificationsOf(view).filter(
    (message) => view.http || tagOf(message) !== undefined || message.method === ACK || FILTERS.has(message.method),
  );
  const acknowledged = dig(
    own.find(({ method }) => method === ACK),
    'params',
    'notifications',
  );
  if (own.length > 0 || view.result) {
    check('subscribe.ack-first', own[0]?.method === ACK, {
      message: 'the subscription did not start with its acknowledgment',
      path: 'method',
      expected: ACK,
      actual: own[0]?.method,
    });
  }
  if (acknowledged !== undefined) checkAcknowledged(acknowledged, view, check, traffic);
  // We cannot know which notifications an extension's filter member stands for.
  const asksForExtension = entriesOf(view.params.notifications).some(
    ([member]) => ![...FILTERS.values()].some(([known]) => known === member),
  );
  const forTasks = isOn(dig(view.params, 'notifications', 'taskIds'));

  for (const notification of own) {
    const { method } = notification;
    const at = { path: 'method', actual: method };
    const requestScoped = method === 'notifications/progress' || method === 'notifications/message';
    if (
      !check(forTasks ? 'tasks.no-progress-or-log' : 'subscribe.no-request-scoped', !requestScoped, {
        message: 'a subscription carries progress or a log',
        ...at,
      })
    )
      continue;
    if (method === 'notifications/cancelled') continue;
    check('subscribe.id-tagged', tagOf(notification) === view.id, {
      message: 'a notification does not carry the id of its subscription',
      path: `params._meta["${MetaKey.subscriptionId}"]`,
      expected: jsonText(view.id),
      actual: tagOf(notification),
    });
    const member = FILTERS.get(method)?.[0];
    check('subscribe.known-kinds', member !== undefined || method === ACK || asksForExtension, {
      message: 'a notification is of a kind that was not requested',
      ...at,
    });
    const requested = member === undefined || isOn(dig(view.params, 'notifications', member));
    const agreed = member === undefined || acknowledged === undefined || isOn(dig(acknowledged, member));
    check('subscribe.only-requested', requested && agreed, {
      message: `a notification was not ${requested ? 'acknowledged' : 'requested'}`,
      severity: requested ? 'warning' : undefined,
      ...at,
    });
  }

  if (view.result) {
    const tag = dig(view.result, '_meta', MetaKey.subscriptionId);
    check('subscribe.close-shape', tag === view.id, {
      message: 'the closing result does not carry the subscription id',
      path: `result._meta["${MetaKey.subscriptionId}"]`,
      expected: jsonText(view.id),
      actual: tag,
    });
  }
  if (
    own.length > 0 &&
    (view.exchange.end === 'complete' || view.exchange.label === 'subscription ended by the server')
  ) {
    const signalled = view.reply !== undefined || notificationsOf(view, 'notifications/cancelled').length > 0;
    check('subscribe.graceful-close', signalled, 'the server ended the subscription without a closing result');
    check('subscribe.close-cancelled', signalled, 'the server ended the subscription without saying so');
  }
}

export const subscribe: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    if (!view.modern) return;
    if (view.method === 'subscriptions/listen') {
      // We leave an open stream without a message only after waiting for its first one.
      if (view.sse && view.exchange.end === 'cancelled' && view.messages.length === 0)
        check('subscribe.ack-first', false, {
          message: 'the stream was opened, but the subscription was never acknowledged',
          subject: view.exchange.label,
        });
      checkSubscription(view, check, traffic);
    } else if (!view.http) {
      for (const notification of notificationsOf(view).filter(({ method }) => FILTERS.has(method))) {
        const listened = traffic.all.some(
          ({ method, exchange }) =>
            method === 'subscriptions/listen' &&
            exchange.connection === view.exchange.connection &&
            exchange.sentAt <= view.exchange.endedAt,
        );
        const detail = {
          message: 'a change notification belongs to no subscription',
          path: 'method',
          actual: notification.method,
        };
        check(listened ? 'subscribe.id-tagged' : 'subscribe.only-requested', false, detail);
      }
    }
  },
};
