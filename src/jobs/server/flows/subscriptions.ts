import { dig, type JsonObject } from '../../../model/json.ts';
import type { Expectation } from '../../../model/recording.ts';
import { ErrorCode, MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import type { Watch } from '../../../replay/attempt.ts';
import { CAPABLE } from '../../../replay/converse.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting, type Outgoing } from '../../../replay/outgoing.ts';
import type { RunState } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { configuredCalls } from './configured.ts';

/** How long a subscription is kept open, to catch messages that should not be on it. */
const LINGER_MS = 150;
/** No deadline applies to a change notification, so this is generous. */
export const CHANGE_MS = 3_000;
const KINDS = ['tools', 'prompts', 'resources'] as const;

function everything({ discovered }: RunState): JsonObject {
  const uris = discovered.items('resources/list').map(({ uri }) => uri as string);
  return {
    ...Object.fromEntries(KINDS.map((kind) => [`${kind}ListChanged`, true])),
    resourceSubscriptions: uris.slice(0, 20),
  };
}

function expectationOf({ discovered }: RunState): Expectation {
  const advertised =
    KINDS.some((kind) => discovered.advertises(kind, 'listChanged')) || discovered.advertises('resources', 'subscribe');
  const otherwise = advertised ? [] : [{ error: ErrorCode.methodNotFound }, { reply: 'result' as const }];
  return expecting('subscribe.listen-served', { reply: 'stream' }, ...otherwise);
}

/** Opens a subscription, acts once it has begun, and ends it. */
export function listen(sender: Sender, notifications: JsonObject, outgoing: Outgoing, act: Watch): Promise<View> {
  const { run } = sender;
  const request = { ...outgoing.request, method: 'subscriptions/listen', params: { notifications } };
  return sender.send(
    { expect: expectationOf(run), timeoutMs: run.options.timeoutMs + 2 * CHANGE_MS, ...outgoing, request },
    async (live) => {
      const { timeoutMs } = run.options;
      const hasBegun = (): boolean => live.messages.length > 0;
      // The specification sets no deadline for a reply, so this outwaits the request: silence is recorded as a timeout.
      await live.until(() => hasBegun() || live.status !== undefined, timeoutMs + 3 * CHANGE_MS);
      // Once the stream is open the subscription is accepted, and the acknowledgement should follow soon.
      await live.until(hasBegun, timeoutMs / 3);
      if (live.ended || !hasBegun()) return;
      await act(live);
      if (!run.http && !live.ended)
        await sender.send({ request: { method: 'notifications/cancelled', params: { requestId: live.id } } });
    },
  );
}

const linger: Watch = (live) => live.until(() => false, LINGER_MS);

/** Waits for each announcement that a call is known to cause, on a subscription to just that kind. */
async function awaitChanges(sender: Sender): Promise<void> {
  const { run } = sender;
  for (const [request, { changes = [] }] of configuredCalls(run, 'changes')) {
    const call = (): Promise<View> => sender.send({ request, meta: CAPABLE, label: 'a call that changes a list' });
    for (const kind of changes.filter((name) => run.discovered.advertises(name, 'listChanged'))) {
      const method = `notifications/${kind}/list_changed`;
      const expect = expecting(`${kind}.list-changed`, { events: [{ method }] });
      await listen(sender, { [`${kind}ListChanged`]: true }, { label: kind, expect }, async (live) => {
        await call();
        await live.until(() => live.messages.some((message) => message.method === method), CHANGE_MS);
        await linger(live);
      });
    }
    for (const filter of [everything(run), {}])
      await listen(sender, filter, {}, (live) => call().then(() => linger(live)));
  }
}

export const subscriptionFlows: Flow[] = [
  {
    name: 'golden-listen',
    era: 'modern',
    play: (sender) =>
      listen(sender, everything(sender.run), {}, async (live) => {
        // A call with progress and logs, neither of which may show on the subscription.
        const calls = sender.run.variableCalls;
        const chatty = calls.find(({ view }) => view.messages.length > 1) ?? calls[0];
        const serial = sender.run.nextRequestId();
        // The token has the JSON type, string or number, that the first call of this tool did not use.
        const progressToken = typeof chatty?.view.meta.progressToken === 'number' ? String(serial) : serial;
        const meta = { progressToken, [MetaKey.logLevel]: 'debug' };
        await Promise.all([
          linger(live),
          chatty && sender.send({ request: chatty.request, meta, label: 'a call while listening' }),
        ]);
      }),
  },
  {
    name: 'golden-listen-one-kind',
    era: 'modern',
    selfContained: true,
    async play(sender) {
      const kind = KINDS.find((name) => sender.run.discovered.advertises(name, 'listChanged')) ?? 'tools';
      await listen(sender, { [`${kind}ListChanged`]: true }, { request: { id: 'listen-1' } }, linger);
    },
  },
  {
    name: 'golden-listen-to-nothing',
    era: 'modern',
    selfContained: true,
    play(sender) {
      // Notifications must carry the subscription's id even if it is 0. On stdio another case may be using that id.
      const request = sender.run.http ? { id: 0 } : {};
      return listen(sender, { toolsListChanged: false }, { request, expect: undefined }, linger);
    },
  },
  { name: 'golden-listen-to-changes', era: 'modern', phase: 'disturb', selfContained: true, play: awaitChanges },
  {
    name: 'golden-listen-ended-by-server',
    era: 'modern',
    phase: 'disturb',
    selfContained: true,
    async play(sender) {
      for (const [request] of configuredCalls(sender.run, 'endsSubscriptions')) {
        await listen(sender, everything(sender.run), { label: 'subscription ended by the server' }, async (live) => {
          await sender.send({ request, meta: CAPABLE, label: 'a call that ends subscriptions' });
          await live.until(
            () => live.messages.some((message) => dig(message, 'method') === 'notifications/cancelled'),
            CHANGE_MS,
          );
        });
      }
    },
  },
];
