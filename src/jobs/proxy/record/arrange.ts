import type { Link } from '../../../cases/follow.ts';
import { groupBy } from '../../../model/collections.ts';
import { dig, jsonText } from '../../../model/json.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { awaitsAnswer, type View } from '../../../protocol/view.ts';

/** What is about the server's catalogue, which a write seldom changes. */
const DESCRIBING =
  /^(server\/discover|ping|initialize|(tools|prompts|resources\/templates)\/list|subscriptions\/listen)$/;

export interface Conversation {
  views: View[];
  callers: string[];
  /** From the position of a request to that of the reply that gave it a value. */
  links: (Pick<Link, 'from'> & { by: number })[];
  isWrite(view: View): boolean;
}

const opensSession = ({ method, result }: View): boolean => method === 'initialize' && result !== undefined;

/** For each exchange, the position of the `initialize` that opened its session. */
function sessionsOf({ views, callers }: Conversation): (number | undefined)[] {
  const opened = new Map<string | undefined, number>();
  return views.map((view, position) => {
    const { request, response } = view.exchange;
    const key =
      headerValue(opensSession(view) ? response?.headers : request.headers, 'mcp-session-id') ?? callers[position];
    if (opensSession(view)) opened.set(key, position);
    return view.method === 'initialize' && !view.result ? undefined : opened.get(key);
  });
}

/** The position of the request that a response or a cancellation belongs to, or -1. */
function requestOf({ sent, id, params }: View, earlier: View[]): number {
  return earlier.findLastIndex((other) =>
    sent === 'response'
      ? other.messages.some((message) => awaitsAnswer(message) && message.id === id)
      : other.sent === 'request' && other.id === params.requestId,
  );
}

/**
 * Sorts the exchanges of one era into transcripts, as lists of positions. A read stands alone, or with those that it
 * took a value from. Any request may depend on an earlier write, so from the first write on they stay together.
 */
export function arranged(conversation: Conversation): number[][] {
  const { views, callers, links, isWrite } = conversation;
  const sessions = sessionsOf(conversation);
  const leaders = [...views.keys()];
  const leaderOf = (position: number): number => {
    let leader = position;
    while (leaders[leader] !== leader) leader = leaders[leader] as number;
    return leader;
  };
  const join = (one: number, other: number | undefined): void => {
    if (other === undefined || other < 0) return;
    const both = [leaderOf(one), leaderOf(other)];
    leaders[Math.max(...both)] = Math.min(...both);
  };

  const firstAsked = new Map<string, number>();
  let firstWrite: number | undefined;
  for (const [position, view] of views.entries()) {
    const { _meta, ...params } = view.params;
    const key = jsonText([callers[position], view.method, params]);
    const same = firstAsked.get(key);
    if (view.sent === 'response' || view.method === 'notifications/cancelled') {
      const request = requestOf(view, views.slice(0, position));
      join(position, request < 0 ? sessions[position] : request);
    } else if (['notification', 'no-message'].includes(view.sent) && sessions[position] !== undefined) {
      join(position, sessions[position]);
    } else {
      if (isWrite(view)) firstWrite ??= position;
      const changed = () => same !== undefined && jsonText(dig(views[same]?.reply, 'result')) !== jsonText(view.result);
      const dependsOnWrite =
        firstWrite !== undefined && !opensSession(view) && (!DESCRIBING.test(view.method ?? '') || changed());
      join(position, dependsOnWrite ? firstWrite : same);
      if (same === undefined) firstAsked.set(key, position);
    }
  }
  for (const { by, from } of links) join(by, from);

  // Each transcript repeats the handshakes of its sessions, so that it can be judged alone.
  const isHandshake = (position: number) =>
    /^(initialize|notifications\/initialized)$/.test(views[position]?.method ?? '');
  const handshakes = groupBy([...views.keys()].filter(isHandshake), (position) => sessions[position] ?? -1);
  return [...groupBy([...views.keys()], leaderOf).values()].map((members) => {
    const needed = members.flatMap((position) => handshakes.get(sessions[position] ?? Number.NaN) ?? []);
    return [...new Set([...needed, ...members])].sort((one, other) => one - other);
  });
}
