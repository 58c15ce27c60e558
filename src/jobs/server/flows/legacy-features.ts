import { dig, type JsonObject } from '../../../model/json.ts';
import { now } from '../../../model/wire.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { succeeded } from '../../../protocol/outcome.ts';
import { notificationsOf, type View, viewOf } from '../../../protocol/view.ts';
import type { Message, Served } from '../../../replay/discovered.ts';
import type { Flow } from '../../../replay/flow.ts';
import { FULL_CAPABILITIES } from '../../../replay/input-answers.ts';
import { expecting, type Outgoing } from '../../../replay/outgoing.ts';
import { nameIn } from '../../../replay/requests.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { confirm, endSession, initialize } from '../../../replay/session.ts';
import { EARLY_PING } from '../rules/latitude.ts';
import { configuredCalls } from './configured.ts';
import { ANSWERED } from './exercise.ts';
import { inOwnSession, legacyFlow, QUIET_MS, withStream } from './legacy-session.ts';
import { CHANGE_MS } from './subscriptions.ts';

// What a legacy session negotiates: the server's own requests, logging and subscriptions.

const EARLY_PING_MS = 1_000;
const POLL_MS = 20;
/** Without URL mode, and without tools in sampling. */
const PLAIN_CAPABILITIES = { elicitation: {}, sampling: {}, roots: {} };
const TOLERATED = expecting(
  'capability.unknown-tolerated',
  { reply: 'result' },
  { status: [401, 403, 409, 503], because: 'the number of sessions may be limited' },
);

/** Delays `notifications/initialized` and pings meanwhile. Until then the server may send only pings and logs. */
async function confirmLate(sender: Sender): Promise<void> {
  let confirmed: Promise<void> | undefined;
  const outgoing = { request: sender.run.discovered.simplest, label: EARLY_PING };
  await sender.send(outgoing, async (live) => {
    // The Java SDK answers no request before the notification, so the wait for this reply is limited.
    await live.until(() => false, EARLY_PING_MS);
    confirmed ??= sender.run.pause(QUIET_MS).then(() => confirm(sender));
    await confirmed;
    await live.until(() => false, EARLY_PING_MS);
  });
}

/** Acts while listening as a client does, since a server may send its requests on the GET stream. */
const listening = (sender: Sender, act: (heard: JsonObject[]) => Promise<unknown>): Promise<unknown> =>
  sender.run.http ? withStream(sender, { label: 'GET stream' }, (live) => act(live.messages)) : act([]);

async function callEach(sender: Sender, calls: Pick<Served, 'request'>[], suffix = ''): Promise<Served[]> {
  const answered: Served[] = [];
  for (const { request } of calls)
    answered.push({ request, view: await sender.send({ request, label: nameIn(request) + suffix, expect: ANSWERED }) });
  return answered;
}

async function callWithLogs(sender: Sender): Promise<Served[]> {
  const { discovered, variableCalls } = sender.run;
  const setLevel = (level: string, outgoing?: Outgoing): Promise<View> =>
    sender.send({ request: { method: 'logging/setLevel', params: { level } }, ...outgoing });
  const twin = discovered.advertises('logging') ? await setLevel('debug') : undefined;
  const answered = await callEach(sender, variableCalls);
  if (!twin?.result) return answered;
  const logging = answered.filter(({ view }) => notificationsOf(view, 'notifications/message').length > 0);
  if (logging.length > 0 && (await setLevel('emergency')).result) await callEach(sender, logging, ' with few logs');
  const expect = expecting('log.invalid-level', { error: ErrorCode.invalidParams });
  await setLevel('mcp-conform-no-such-level', { label: 'an unknown level', twin, expect });
  // Some servers have one level for all their clients, which must not be left without logs.
  await setLevel('debug');
  return answered;
}

const needsMore = ({ method, params }: JsonObject): boolean =>
  (method === 'elicitation/create' && dig(params, 'mode') === 'url') ||
  (method === 'sampling/createMessage' && (dig(params, 'tools') ?? dig(params, 'toolChoice')) !== undefined);

async function declareEverything(sender: Sender): Promise<void> {
  await initialize(sender, { capabilities: FULL_CAPABILITIES, expect: TOLERATED });
  if (!sender.channel.session) notApplicable('the server opened no further session');
  await confirmLate(sender);
  let demanding: Served[] = [];
  await listening(sender, async (heard) => {
    demanding = (await callWithLogs(sender)).filter(({ view }) => [...view.messages, ...heard].some(needsMore));
  });
  await endSession(sender);
  if (demanding.length === 0) return;
  const plain = sender.fork();
  await inOwnSession(plain, { capabilities: PLAIN_CAPABILITIES }, () =>
    listening(plain, () => callEach(plain, demanding, ' with fewer capabilities')),
  );
}

async function whileSubscribed(sender: Sender, act?: () => Promise<unknown>): Promise<boolean> {
  const { discovered } = sender.run;
  const uri = discovered.advertises('resources', 'subscribe') && discovered.items('resources/list')[0]?.uri;
  const send = (method: string): Promise<View> =>
    sender.send({ request: { method, params: { uri } }, expect: ANSWERED });
  const isSubscribed = Boolean(uri) && (await send('resources/subscribe')).result !== undefined;
  await act?.();
  if (isSubscribed) await send('resources/unsubscribe');
  return Boolean(uri);
}

/** Makes each call that is known to change a list, and waits for the announcement on any stream of the session. */
async function awaitChanges(sender: Sender): Promise<void> {
  const { run } = sender;
  const calls = configuredCalls(run, 'changes');
  const due = new Set<string>();
  const change = async (request: Message, kinds: string[], heard: JsonObject[]): Promise<void> => {
    const view = await sender.send({ request, label: 'a call that changes a list' });
    if (!succeeded(view)) return;
    for (const kind of kinds) if (run.discovered.advertises(kind, 'listChanged')) due.add(kind);
    sender.observe('listsChanged', [...due]);
    // On stdio, later lines are added to the exchange that has ended.
    const isAnnounced = (kind: string): boolean =>
      [...viewOf(view.exchange).messages, ...heard].some(
        ({ method }) => method === `notifications/${kind}/list_changed`,
      );
    const deadline = now() + CHANGE_MS;
    while (!kinds.every((kind) => !due.has(kind) || isAnnounced(kind)) && now() < deadline && !run.halted)
      await run.pause(POLL_MS);
  };
  await inOwnSession(sender, {}, () =>
    listening(sender, (heard) =>
      whileSubscribed(sender, async () => {
        for (const [request, { changes = [] }] of calls) await change(request, changes, heard);
      }),
    ),
  );
}

export const legacyFeatureFlows: Flow[] = [
  legacyFlow('golden-legacy-capabilities', declareEverything),
  {
    name: 'golden-legacy-subscribe',
    era: 'legacy',
    selfContained: true,
    play: async (sender) =>
      (await whileSubscribed(sender)) || notApplicable('it needs resources.subscribe and a listed resource'),
  },
  // Few runs have the facts for it, so its process is not started ahead.
  legacyFlow('golden-legacy-changes', (sender) => awaitChanges(sender.fork()), {
    phase: 'disturb',
    selfContained: true,
    ownProcess: false,
  }),
];
