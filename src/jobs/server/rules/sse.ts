import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { dig } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { isResponse, notificationsOf } from '../../../protocol/view.ts';
import { HTTP } from './http.ts';

const RECEIVING = `${HTTP}#receiving-messages`;

const rules = defineRules(
  { era: 'modern', transport: 'http' },
  {
    'sse.notifications-related': must(
      RECEIVING,
      "A request's stream carries only notifications about that request.",
      'Send change notifications on subscriptions/listen, and progress on its own stream.',
    ),
    'sse.ends-after-response': should(
      RECEIVING,
      'A stream ends with its response.',
      'End the HTTP response after the final event.',
    ),
    'sse.no-buffering-header': should(
      RECEIVING,
      'A stream carries X-Accel-Buffering: no.',
      'Add that header. A proxy in front may have consumed it.',
    ),
  },
);

const FOR_SUBSCRIBERS = /^notifications\/(\w+\/list_changed|resources\/updated|subscriptions\/acknowledged|tasks)$/;

export const sse: RuleSet = {
  rules,
  exchange(view, check, traffic) {
    const { end, response } = view.exchange;
    if (!view.sse || view.sent !== 'request' || !response) return;
    if (view.reply) {
      const ended = end !== 'held-open' && end !== 'timeout' && isResponse(view.messages.at(-1));
      check(
        view.modern ? 'sse.ends-after-response' : 'legacy.sse-ends-after-response',
        ended,
        'the stream went on after the response',
      );
    }
    if (response.headers.length > 0 && !traffic.recording.settings.intermediary) {
      check(
        'sse.no-buffering-header',
        headerValue(response.headers, 'x-accel-buffering')?.toLowerCase() === 'no',
        'the stream lacks X-Accel-Buffering: no',
      );
    }
    if (view.method === 'subscriptions/listen') return;
    for (const { method, params } of notificationsOf(view)) {
      const at = {
        message: 'a notification does not concern the request of its stream',
        path: 'method',
        actual: method,
      };
      // A legacy call that changes a list may fairly announce that on its own stream.
      const unrelated = FOR_SUBSCRIBERS.test(String(method)) && (view.modern || view.method !== 'tools/call');
      const tagged = dig(params, '_meta', MetaKey.subscriptionId) !== undefined;
      check(view.modern ? 'sse.notifications-related' : 'legacy.sse-related', !unrelated && !tagged, at);
    }
  },
};
