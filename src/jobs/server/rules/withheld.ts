import { defineRules, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { awaitsAnswer, notificationsOf, type View, viewOf } from '../../../protocol/view.ts';
import { durationOf, isQuick } from '../../../replay/discovered.ts';
import { asksForMore } from '../handlers/crashes.ts';

const DOC = 'docs/limits.md#things-withheld';

/** The label of a ping that is sent only if a GET stream has been without headers for long. */
export const HEADERS_OVERDUE = 'ping while the headers of a stream are overdue';

const rules = defineRules(
  { era: 'both' },
  {
    'rpc.not-withheld': should(
      DOC,
      'No reply or acknowledgment is withheld while other requests are served.',
      'Answer on every path. If the work is only slow, report progress or raise --timeout.',
    ),
    'sse.headers-at-once': should(
      DOC,
      'A stream that is opened for listening gets its headers at once.',
      'Flush the status and headers before the first event, also in compressing middleware and proxies.',
      { transport: 'http' },
    ),
  },
);

/** Rules that say more precisely why there was no reply. */
const MORE_PRECISE = ['rpc.request-answered', 'handler.answers', 'handler.server-survives'];
const SOON_MS = 1_000;

/** Whether the server was serving others at once while it kept this request waiting, or just afterwards. */
function othersWereServed(view: View, { recording }: Traffic): boolean {
  const { sentAt, endedAt, connection } = view.exchange;
  const halfway = sentAt + durationOf(view) / 2;
  // The sign of life that follows a timeout is a control, and so is not among the views.
  return recording.exchanges
    .filter((other) => !other.link && other.sentAt > halfway)
    .filter((other) => (view.http ? other.sentAt < endedAt + SOON_MS : other.connection === connection))
    .map((other) => viewOf(other))
    .some((other) => other.result !== undefined && isQuick(other));
}

const isAtWork = (view: View): boolean =>
  notificationsOf(view, 'notifications/progress').length > 0 ||
  view.messages.some(awaitsAnswer) ||
  asksForMore(view.params.arguments, undefined);

/** The rule that a timeout breaks and what never came, unless silence is an answer to what was sent. */
function whatIsWithheld({ method, sent, status, http, messages, exchange }: View): [string, string] | undefined {
  const lacksHead = http && status === undefined;
  const isListening =
    method === 'subscriptions/listen' || (exchange.request.method === 'GET' && !exchange.request.path);
  if (isListening && lacksHead) return ['sse.headers-at-once', 'the status and headers of the stream'];
  if (isListening) return method && messages.length === 0 ? ['rpc.not-withheld', 'the acknowledgment'] : undefined;
  if (sent === 'request') return ['rpc.not-withheld', 'the response'];
  return lacksHead ? ['rpc.not-withheld', 'the HTTP status'] : undefined;
}

function checkTimeout(view: View, traffic: Traffic, reporter: Reporter): void {
  const [rule, missing] = whatIsWithheld(view) ?? [];
  if (!rule || isAtWork(view) || MORE_PRECISE.some((other) => reporter.reported(view, other))) return;
  if (!othersWereServed(view, traffic)) return;
  reporter.on(view)(rule, false, {
    message: `${missing} never came, while other requests were served`,
    subject: view.exchange.label ?? view.method,
    actual: view.exchange.endDetail,
  });
}

export const withheld: RuleSet = {
  rules,
  exchange({ method, sse, reply, exchange }, check) {
    if (reply && method === (exchange.era === 'modern' ? 'server/discover' : 'initialize'))
      check('rpc.not-withheld', true, '');
    if (sse && (method === 'subscriptions/listen' || exchange.request.method === 'GET'))
      check('sse.headers-at-once', true, '');
  },
  traffic(traffic, reporter) {
    for (const view of traffic.all) {
      const { end, purpose, link, retried, unjudged } = view.exchange;
      if (end === 'timeout' && !view.reply && !(purpose ?? link ?? retried ?? unjudged))
        checkTimeout(view, traffic, reporter);
    }
    for (const { exchange: ping, result } of traffic.all) {
      if (ping.label !== HEADERS_OVERDUE || !result) continue;
      const stream = traffic.all.find(
        ({ exchange }) => exchange.case === ping.case && exchange.request.method === 'GET',
      );
      if (stream)
        reporter.on(stream)('sse.headers-at-once', false, {
          message: 'the status and headers of the GET stream were held back, while other requests were served',
          expected: 'HTTP 200 or 405 at once',
        });
    }
  },
};
