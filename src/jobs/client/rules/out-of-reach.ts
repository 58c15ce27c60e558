import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';

const STDIO = 'basic/transports/stdio';
const CANCELLATION = 'basic/patterns/cancellation';
const CACHING = 'server/utilities/caching';
const SUBSCRIPTIONS = 'basic/patterns/subscriptions';

const because = (outOfReach: string) => ({ outOfReach });
const BOTH = { era: 'both' } as const;
const NO_CANCELLING = because('The probe contract has no way to cancel a call.');
const SHORT_LIVED = because('A probe exits after its calls, before any background fetch is due.');
const NO_USER = because('A probe answers in place of the user, so what the user saw or chose is unknown.');
const NO_MODEL = because("The answer comes from the probe's stand-in for a model, not from the client.");

/** Requirements on clients that the probe contract cannot show. */
export const outOfReach: RuleSet = {
  rules: [
    ...defineRules(
      { era: 'modern', transport: 'stdio', ...because('A probe is given a URL, so it never speaks stdio.') },
      {
        'client.fallback-probe': should(
          `${STDIO}#backward-compatibility`,
          'On stdio a client opens with server/discover.',
          'Send it first.',
        ),
        'client.fallback-any-error': must(
          `${STDIO}#backward-compatibility`,
          'On stdio, fallback does not depend on one error code.',
          'Fall back after anything but a modern error.',
          because('A probe never speaks stdio. Over HTTP, client.fallback-inspects-body judges the same fault.'),
        ),
        'client.stdio-only-messages': must(
          STDIO,
          'A client writes only messages to stdin, one to a line.',
          'Write compact JSON and a newline.',
          BOTH,
        ),
        'client.stdio-stderr': should(STDIO, "Output on a server's stderr is no failure.", 'Log it or discard it.'),
        'client.stdio-shutdown': should(
          `${STDIO}#shutdown`,
          'A client closes stdin and waits before it kills a server.',
          'Signal only after a grace period.',
          BOTH,
        ),
        'client.stdio-restart': should(
          `${STDIO}#unexpected-termination`,
          'A client restarts a server that exits unexpectedly.',
          'Start it again when it is next needed.',
        ),
        'client.cancel-stdio': must(
          `${STDIO}#cancellation`,
          'On stdio a client cancels with notifications/cancelled.',
          "Send it with the request's id.",
        ),
        'client.subscription-demux': must(
          `${SUBSCRIPTIONS}#receiving-notifications`,
          'Notifications are matched to subscriptions by their id.',
          'Read subscriptionId from _meta.',
        ),
        'client.subscription-resend': must(
          `${SUBSCRIPTIONS}#graceful-closure`,
          'After reconnecting, a client subscribes again.',
          'Send subscriptions/listen again.',
        ),
      },
    ),
    ...defineRules(
      { era: 'modern' },
      {
        'client.cancel-late-response': should(
          `${CANCELLATION}#behavior-requirements`,
          'A response that follows a cancellation is ignored.',
          'Drop it silently.',
          { ...BOTH, ...NO_CANCELLING },
        ),
        'client.timeout': should(
          `${CANCELLATION}#timeouts`,
          'A client gives up on an unanswered request in the end.',
          'Set a maximum that progress cannot extend.',
          {
            ...BOTH,
            ...because('No duration is given, so no wait is long enough to prove a fault.'),
          },
        ),
        'client.cache-private': must(
          `${CACHING}#cache-scope-field`,
          'A private result is not reused under other credentials.',
          'Put the caller in the cache key.',
          because('A probe has one identity.'),
        ),
        'client.cache-no-polling': should(
          `${CACHING}#freshness-calculation`,
          'ttlMs is not a timer for fetching in the background.',
          'Check freshness when the result is needed.',
          SHORT_LIVED,
        ),
        'client.cache-poll-jitter': must(
          `${CACHING}#freshness-calculation`,
          'A client that polls adds jitter and backoff.',
          'Vary and lengthen the interval.',
          SHORT_LIVED,
        ),
        'client.not-found-legacy-code': should(
          'server/resources#error-handling',
          'Both -32602 and -32002 mean that a resource was not found.',
          'Map both to the same error.',
          because('A probe reports an error as free text, which does not show how it was understood.'),
        ),
        'client.elicit-defaults': should(
          'client/elicitation#requested-schema',
          'A client that supports defaults fills them in.',
          'Start the form from the defaults.',
          NO_USER,
        ),
        'client.elicit-no-prefetch': must(
          'client/elicitation#safe-url-handling',
          'An elicitation URL is not opened before the user agrees.',
          'Show the URL and wait.',
          NO_USER,
        ),
        'client.sampling-tool-choice': must(
          'client/sampling#tool-choice-modes',
          'A sampling answer keeps to toolChoice.',
          'Pass the mode to the model.',
          NO_MODEL,
        ),
        'client.sampling-max-tokens': must(
          'client/sampling#sampling-parameters',
          'A sampling answer stays within maxTokens.',
          'Pass the limit to the model.',
          NO_MODEL,
        ),
      },
    ),
  ],
};
