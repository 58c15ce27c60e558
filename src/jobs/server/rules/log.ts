import { isDeepStrictEqual } from 'node:util';
import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig, type JsonObject } from '../../../model/json.ts';
import { LOG_LEVELS, MetaKey } from '../../../protocol/constants.ts';
import { notificationsOf, type View } from '../../../protocol/view.ts';
import { reveals, suppliedSecrets } from './secrets.ts';

const LOGGING = 'server/utilities/logging';
const PER_REQUEST = `${LOGGING}#per-request-log-level`;

const rules = defineRules(
  { era: 'modern' },
  {
    'log.capability-declared': must(
      `${LOGGING}#capabilities`,
      'A server that logs advertises logging.',
      'Add "logging": {} to the capabilities.',
      { era: 'both' },
    ),
    'log.opt-in': must(
      PER_REQUEST,
      'Logs are sent only to a request that set a logLevel.',
      'Check the logLevel of each request before logging to it.',
    ),
    'log.own-stream': must(
      PER_REQUEST,
      'Logs travel only with the request that asked for them.',
      'Never send logs on a subscription.',
    ),
    'log.threshold': should(
      PER_REQUEST,
      'Logs respect the requested level and precede the response.',
      'Filter by the logLevel of the request or, in the legacy era, by the level of the session.',
      { era: 'both' },
    ),
    'log.shape': must(
      'schema#loggingmessagenotificationparams',
      'A log has a known level and data.',
      'Use a syslog level name such as "warning", and put the text in data.',
      { era: 'both' },
    ),
    'log.invalid-level': should(
      `${LOGGING}#error-handling`,
      'An unknown log level gets -32602.',
      'Validate the level.',
      { era: 'both' },
    ),
    'log.no-secrets': must(
      `${LOGGING}#security`,
      'Logs hold no credentials.',
      'Keep headers and secrets out of log notifications.',
      { era: 'both', needs: 'credentials, or secrets' },
    ),
  },
);

/** How long after its response a log line on stdio may still be that request's. */
const STDIO_LAG_MS = 1_000;

function mayBelongToAnother(entry: JsonObject, view: View, traffic: Traffic): boolean {
  const { exchange: own, http } = view;
  if (http) return false;
  const askers = traffic.all.filter(
    ({ exchange, meta }) =>
      meta[MetaKey.logLevel] !== undefined &&
      exchange.connection === own.connection &&
      exchange.sentAt <= own.endedAt &&
      exchange.endedAt + STDIO_LAG_MS >= own.sentAt,
  );
  // If an equal call that asked for logs got this entry before its response, this copy is not that call's, arriving late.
  const repeats = askers.some(
    (asker) =>
      asker.method === view.method &&
      asker.params.name === view.params.name &&
      asker.messages.slice(0, asker.messages.indexOf(asker.reply ?? {})).some((sent) => isDeepStrictEqual(sent, entry)),
  );
  return askers.some(({ exchange }) => !repeats || exchange.endedAt > own.sentAt);
}

export const log: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const requested = view.meta[MetaKey.logLevel];
    for (const entry of notificationsOf(view, 'notifications/message')) {
      if (traffic.capabilities)
        check(
          'log.capability-declared',
          traffic.advertises('logging') === true,
          'the server logs without advertising logging',
        );
      const secrets = suppliedSecrets(view, traffic);
      if (secrets.length > 0)
        check('log.no-secrets', !reveals(entry, secrets), {
          message: 'a log notification holds a secret that we supplied',
          path: 'params.data',
        });

      if (!view.modern) continue;
      const onSubscription =
        dig(entry, 'params', '_meta', MetaKey.subscriptionId) !== undefined ||
        (view.http && view.method === 'subscriptions/listen');
      if (!check('log.own-stream', !onSubscription, 'a log notification was sent on a subscription')) continue;
      check(
        'log.opt-in',
        requested !== undefined || mayBelongToAnother(entry, view, traffic),
        'the server logged to a request without a logLevel',
      );
      const level = dig(entry, 'params', 'level');
      if (!LOG_LEVELS.includes(requested as string) || !LOG_LEVELS.includes(level as string)) continue;
      const severeEnough = LOG_LEVELS.indexOf(level as string) >= LOG_LEVELS.indexOf(requested as string);
      check('log.threshold', severeEnough, {
        message: 'a log is below the requested level',
        path: 'params.level',
        expected: `${requested} or above`,
        actual: level,
      });
      check(
        'log.threshold',
        !view.reply || view.messages.indexOf(entry) < view.messages.indexOf(view.reply),
        'a log came after the response',
      );
    }
  },
};
