import { type Change, changesBetween } from '../../../model/changes.ts';
import type { JsonObject } from '../../../model/json.ts';
import { headerValue, mediaType } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';
import { describeReply } from '../../../protocol/view.ts';
import { describeChange, isMetaAddition, MOST_CHANGES } from './changes.ts';
import { combined, describeHeader, mcpHeaderNames } from './headers.ts';
import type { BoundaryCheck, Sides } from './views.ts';

const MESSAGE_TYPES = ['application/json', 'text/event-stream'];

export function judgeHead({ client, origin }: Sides, check: BoundaryCheck): void {
  const [sent, received] = [origin.exchange.response?.headers, client.exchange.response?.headers];
  const judge = (name: string, holds: boolean): boolean =>
    check('proxy.response-header', holds, () => describeHeader(name, sent, received, 'response'));
  for (const name of mcpHeaderNames(sent)) judge(name, combined(sent, name) === combined(received, name));
  // A proxy may add a challenge of its own beside the origin's.
  for (const name of ['www-authenticate', 'retry-after'])
    judge(name, (combined(received, name) ?? '').includes(combined(sent, name) ?? ''));
  if (origin.messages.length > 0 && client.messages.length > 0) {
    const isKept = mediaType(sent) === mediaType(received);
    judge(
      'content-type',
      isKept || [sent, received].every((headers) => MESSAGE_TYPES.includes(mediaType(headers) ?? '')),
    );
  }
  const isPublic = (view: View): boolean =>
    /\b(public|s-maxage)\b/i.test(headerValue(view.exchange.response?.headers, 'cache-control') ?? '');
  if (origin.result?.cacheScope === 'private')
    check('proxy.cache-scope', isPublic(origin) || !isPublic(client), () =>
      describeHeader('cache-control', sent, received, 'response'),
    );
}

export function judgeStatus({ client, origin }: Sides, check: BoundaryCheck): boolean {
  const replies = () => ({ expected: describeReply(origin), actual: describeReply(client) });
  if (client.sent === 'notification' && !origin.reply)
    check('proxy.notification-reply', client.messages.length === 0, () => ({
      message: 'the origin sent no message in reply to a notification, but the client got one',
      ...replies(),
    }));
  const isSame = client.status === origin.status;
  // Whether a stream's last event got through is a question for the rules on streams.
  if (origin.error && !(isSame && client.sse && !client.reply))
    check('proxy.error-collapsed', client.error !== undefined && (isSame || client.code === origin.code), () => ({
      message: "the proxy replaced the origin's error",
      ...replies(),
    }));
  return check('proxy.status', isSame, () => ({ message: 'the proxy changed the HTTP status', ...replies() }));
}

function ruleOf({ steps: [part, member] }: Change, response: JsonObject): string {
  if (part === 'id') return 'proxy.id';
  if ('error' in response) return 'proxy.error';
  return member === 'cacheScope' || member === 'ttlMs' ? 'proxy.cache-scope' : 'proxy.result';
}

/** Compares a response that the origin sent with the one that the client got in its place. */
export function judgeResponse(
  sent: JsonObject,
  received: JsonObject,
  { client, origin }: Sides,
  check: BoundaryCheck,
): void {
  const whole = 'error' in sent ? 'error' : 'result';
  const changes = changesBetween(sent, received, { most: MOST_CHANGES }).filter(
    // An id that the proxy replaced on the way in is reported there.
    ({ steps, before, after }) => !(steps[0] === 'id' && before === origin.id && after === client.id),
  );
  for (const rule of new Set(['proxy.id', `proxy.${whole}`, ...changes.map((change) => ruleOf(change, sent))])) {
    const own = changes.filter((change) => ruleOf(change, sent) === rule);
    if (own.length === 0) check(rule, true, () => ({ message: '' }));
    for (const change of own)
      check(rule, false, () => ({
        ...describeChange(change, `the ${whole}`),
        ...(isMetaAddition(change) && { severity: 'warning' }),
      }));
  }
}
