import { defineRules, must, type RuleSet } from '../../../judge/define.ts';
import { dig, isNumber, jsonText } from '../../../model/json.ts';
import { notificationsOf } from '../../../protocol/view.ts';

const PROGRESS = 'basic/patterns/progress';

const rules = defineRules(
  { era: 'both' },
  {
    'progress.shape': must(
      'schema#progressnotificationparams',
      'Progress has a token and a numeric value.',
      'Send progressToken as given, and progress and total as numbers.',
    ),
    'progress.known-token': must(
      `${PROGRESS}#behavior-requirements`,
      'Progress uses only the token of a running request.',
      'Report progress only when asked, with the token unchanged.',
    ),
    'progress.increasing': must(
      `${PROGRESS}#progress-flow`,
      'Progress grows with each notification.',
      'Skip a notification whose value has not grown.',
    ),
    'progress.stops': must(
      `${PROGRESS}#implementation-notes`,
      'Progress stops with the response.',
      'Send the last progress notification before the result.',
    ),
  },
);

export const progress: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    let previous: number | bigint | undefined;
    for (const notification of notificationsOf(view, 'notifications/progress')) {
      const [token, value] = [dig(notification, 'params', 'progressToken'), dig(notification, 'params', 'progress')];
      if (token === undefined || view.method === 'subscriptions/listen' || view.sent === 'batch') continue;
      const own = token === view.meta.progressToken;
      const at = {
        path: 'params.progressToken',
        expected: jsonText(view.meta.progressToken) ?? 'no progress',
        actual: token,
      };
      const known = own || traffic.all.some(({ meta }) => meta.progressToken === token);
      if (!check('progress.known-token', known, { message: 'no request supplied this progress token', ...at }))
        continue;
      if (!own) {
        const rule = view.modern ? 'sse.notifications-related' : 'legacy.sse-related';
        if (view.sent === 'request')
          check(rule, false, { message: 'the stream carries progress for another request', ...at });
        continue;
      }
      // With the legacy era's built-in tasks, the token of a call that became a task outlives the response.
      const late = view.reply !== undefined && view.messages.indexOf(notification) > view.messages.indexOf(view.reply);
      check(
        'progress.stops',
        !late || (!view.modern && view.result?.task !== undefined),
        'progress was sent after the response',
      );
      if (!isNumber(value)) continue;
      if (previous !== undefined)
        check('progress.increasing', value > previous, {
          message: 'progress did not grow',
          path: 'params.progress',
          expected: `more than ${previous}`,
          actual: value,
        });
      previous = value;
    }
  },
};
