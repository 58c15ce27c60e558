import { isDeepStrictEqual } from 'node:util';
import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { dig } from '../../../model/json.ts';
import { isResponse, notificationsOf } from '../../../protocol/view.ts';
import { HTTP } from './http.ts';

const CANCELLATION = 'basic/patterns/cancellation';
const slow = { needs: 'tools.<name>.slow' };

const rules = defineRules(
  { era: 'both' },
  {
    // Work that cannot be stopped may go on, so late messages are at most a warning.
    'cancel.stdio-silence': must(
      'basic/transports/stdio#cancellation',
      'Nothing more is sent for a cancelled request.',
      'Stop the handler and drop its output.',
      { era: 'modern', transport: 'stdio', severity: 'warning', ...slow },
    ),
    'cancel.no-response': should(
      `${CANCELLATION}#behavior-requirements`,
      'A cancelled request is not answered.',
      'Stop the handler on notifications/cancelled.',
      slow,
    ),
    'cancel.http-disconnect': must(
      `${HTTP}#cancellation`,
      'Closing the stream cancels the request.',
      'Abort the handler when the client disconnects.',
      { era: 'modern', transport: 'http', needs: 'tools.<name>.cancelWitness' },
    ),
    'cancel.invalid-ignored': should(
      `${CANCELLATION}#error-handling`,
      'A cancellation that is malformed or unknown is ignored.',
      'Drop such notifications silently.',
    ),
    'cancel.race-tolerated': must(
      `${CANCELLATION}#timing-considerations`,
      'A cancellation that comes too late does no harm.',
      'Ignore cancellations of finished requests.',
    ),
    'cancel.server-only-for-listen': must(
      `${CANCELLATION}#behavior-requirements`,
      'The server cancels only subscriptions.',
      'End other requests with a result or an error.',
      { era: 'modern' },
    ),
  },
);

export const cancel: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    if (!view.http && view.method === 'notifications/cancelled') {
      const known = traffic.all.some(({ id }) => id !== undefined && id === view.params.requestId);
      const rule = known ? 'cancel.race-tolerated' : 'cancel.invalid-ignored';
      check(rule, view.exchange.end !== 'reset', 'the process exited on a cancellation');
    }
    if (view.method === 'subscriptions/listen') check('cancel.server-only-for-listen', true, '');
    for (const { params } of notificationsOf(view, 'notifications/cancelled')) {
      const target = dig(params, 'requestId');
      const endsListen = traffic.all.some(({ method, id }) => method === 'subscriptions/listen' && id === target);
      check('cancel.server-only-for-listen', endsListen, {
        message: 'the server cancelled something other than a subscription',
        path: 'params.requestId',
        actual: target,
      });
    }
  },
  traffic(traffic, reporter) {
    for (const call of traffic.labelled('cancelled call')) {
      // A message may already be on its way when we cancel. It is late only once a later request has been answered.
      const fence = traffic.labelled('request after cancelling').find(({ exchange }) => exchange.id > call.exchange.id);
      if (!fence?.reply) continue;
      const late = call.frames.filter(({ at }) => at > fence.exchange.endedAt);
      reporter.on(call)(
        'cancel.no-response',
        !late.some(({ value }) => isResponse(value)),
        'a cancelled request was answered',
      );
      reporter.on(call)(
        'cancel.stdio-silence',
        late.every(({ value }) => isResponse(value)),
        'notifications went on after the cancellation',
      );
    }
    for (const before of traffic.labelled('witness before')) {
      const after = traffic
        .labelled('witness after')
        .findLast(({ exchange }) => exchange.case === before.exchange.case);
      if (!before.result || !after?.result) continue;
      const cancelled = !isDeepStrictEqual(before.result.content, after.result.content);
      reporter.on(after)(
        'cancel.http-disconnect',
        cancelled,
        'the witness shows no cancellation after the client disconnected',
      );
      reporter.on(after)(
        'legacy.disconnect-not-cancel',
        !cancelled,
        'the witness shows that a disconnect cancelled the request',
      );
    }
  },
};
