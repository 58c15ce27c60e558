import type { Expectation } from '../../evidence/types.ts';
import { ErrorCode, MetaKey } from '../../protocol/constants.ts';
import { dig, type JsonObject } from '../../protocol/json.ts';
import type { View } from '../../protocol/view.ts';
import type { Watch } from '../attempt.ts';
import type { Flow } from '../flow.ts';
import { type Draft, expecting, type Lane } from '../lane.ts';
import type { Stage } from '../stage.ts';
import { configuredCalls } from './configured.ts';
import { CAPABLE } from './converse.ts';

/** How long a subscription is kept open for what it should not carry. */
const LINGER_MS = 150;
/** No deadline applies to a change notification, so this is generous. */
const CHANGE_MS = 3_000;
const ACK = 'notifications/subscriptions/acknowledged';
const KINDS = ['tools', 'prompts', 'resources'] as const;

function everything({ offer }: Stage): JsonObject {
  const uris = offer.items('resources/list').map(({ uri }) => uri as string);
  return {
    ...Object.fromEntries(KINDS.map((kind) => [`${kind}ListChanged`, true])),
    resourceSubscriptions: uris.slice(0, 20),
  };
}

function expectationOf({ offer }: Stage): Expectation {
  const advertised =
    KINDS.some((kind) => offer.advertises(kind, 'listChanged')) || offer.advertises('resources', 'subscribe');
  const otherwise = advertised ? [] : [{ error: ErrorCode.methodNotFound }, { reply: 'result' as const }];
  return expecting('subscribe.listen-served', { reply: 'stream' }, ...otherwise);
}

/** Opens a subscription, acts once it has begun, and ends it. */
export async function listen(lane: Lane, notifications: JsonObject, draft: Draft, act: Watch): Promise<View> {
  const { stage } = lane;
  const request = { ...draft.request, method: 'subscriptions/listen', params: { notifications } };
  let unacknowledged = false;
  const view = await lane.send(
    { expect: expectationOf(stage), timeoutMs: stage.options.timeoutMs + 2 * CHANGE_MS, ...draft, request },
    async (live) => {
      const { timeoutMs } = stage.options;
      const hasBegun = (): boolean => live.messages.length > 0;
      // Nothing has a deadline, so silence is recorded as a timeout.
      await live.until(() => hasBegun() || live.status !== undefined, timeoutMs + 3 * CHANGE_MS);
      // But a server that opens the stream has accepted the subscription, and has nothing left to wait for.
      await live.until(hasBegun, timeoutMs / 3);
      if (live.ended) return;
      unacknowledged = !hasBegun();
      if (unacknowledged) return;
      await act(live);
      if (!stage.http && !live.ended)
        await lane.send({ request: { method: 'notifications/cancelled', params: { requestId: live.id } } });
    },
  );
  if (unacknowledged && view.sse)
    view.exchange.expect = expecting('subscribe.ack-first', { events: [{ method: ACK }] });
  return view;
}

const linger: Watch = (live) => live.until(() => false, LINGER_MS);

/** Waits for each announcement that a call is known to cause, on a subscription to just that kind. */
async function awaitChanges(lane: Lane): Promise<void> {
  const { stage } = lane;
  for (const [request, { changes = [] }] of configuredCalls(stage, 'changes')) {
    const call = (): Promise<View> => lane.send({ request, meta: CAPABLE, label: 'a call that changes a list' });
    for (const kind of changes.filter((name) => stage.offer.advertises(name, 'listChanged'))) {
      const method = `notifications/${kind}/list_changed`;
      const expect = expecting(`${kind}.list-changed`, { events: [{ method }] });
      await listen(lane, { [`${kind}ListChanged`]: true }, { label: kind, expect }, async (live) => {
        await call();
        await live.until(() => live.messages.some((message) => message.method === method), CHANGE_MS);
        await linger(live);
      });
    }
    for (const filter of [everything(stage), {}])
      await listen(lane, filter, {}, (live) => call().then(() => linger(live)));
  }
}

export const subscriptionFlows: Flow[] = [
  {
    name: 'golden-listen',
    era: 'modern',
    play: (lane) =>
      listen(lane, everything(lane.stage), {}, async (live) => {
        // A call with progress and logs, neither of which may show on the subscription.
        const calls = lane.stage.variableCalls;
        const chatty = calls.find(({ view }) => view.messages.length > 1) ?? calls[0];
        const serial = lane.stage.nextRequestId();
        // The JSON type that its first call did not use.
        const progressToken = typeof chatty?.view.meta.progressToken === 'number' ? String(serial) : serial;
        const meta = { progressToken, [MetaKey.logLevel]: 'debug' };
        await Promise.all([
          linger(live),
          chatty && lane.send({ request: chatty.request, meta, label: 'a call while listening' }),
        ]);
      }),
  },
  {
    name: 'golden-listen-one-kind',
    era: 'modern',
    selfContained: true,
    async play(lane) {
      const kind = KINDS.find((name) => lane.stage.offer.advertises(name, 'listChanged')) ?? 'tools';
      await listen(lane, { [`${kind}ListChanged`]: true }, { request: { id: 'listen-1' } }, linger);
    },
  },
  {
    name: 'golden-listen-to-nothing',
    era: 'modern',
    selfContained: true,
    play(lane) {
      // A falsy id must tag its notifications too. On stdio another case may be using it.
      const request = lane.stage.http ? { id: 0 } : {};
      return listen(lane, { toolsListChanged: false }, { request, expect: undefined }, linger);
    },
  },
  { name: 'golden-listen-to-changes', era: 'modern', phase: 'disturb', selfContained: true, play: awaitChanges },
  {
    name: 'golden-listen-ended-by-server',
    era: 'modern',
    phase: 'disturb',
    selfContained: true,
    async play(lane) {
      for (const [request] of configuredCalls(lane.stage, 'endsSubscriptions')) {
        await listen(lane, everything(lane.stage), { label: 'subscription ended by the server' }, async (live) => {
          await lane.send({ request, meta: CAPABLE, label: 'a call that ends subscriptions' });
          await live.until(
            () => live.messages.some((message) => dig(message, 'method') === 'notifications/cancelled'),
            CHANGE_MS,
          );
        });
      }
    },
  },
];
