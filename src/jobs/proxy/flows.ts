import { headerValue } from '../../protocol/headers.ts';
import { readTrip } from '../../protocol/view.ts';
import type { Live, Watch } from '../../replay/attempt.ts';
import { isLight } from '../../replay/discovered.ts';
import type { Flow } from '../../replay/flow.ts';
import { secondIdentity } from '../../replay/identities.ts';
import { FULL_CAPABILITIES } from '../../replay/input-answers.ts';
import type { Identity, Outgoing } from '../../replay/outgoing.ts';
import { notApplicable, type RunState, someOf } from '../../replay/run-state.ts';
import type { Sender } from '../../replay/sender.ts';
import { endSession, openSession } from '../../replay/session.ts';
import { listen } from '../server/flows/subscriptions.ts';
import { ADDITIVE, ADDITIVE_META, type ReferenceOrigin, type Script } from './origin.ts';
import { IN_STEP } from './proxied-request.ts';

/** The reference server's tool that makes it announce changes. */
export const ANNOUNCER = 'announce_change';
const STREAMS_IN_STEP = 3;
const TRACE_CONTEXT = {
  traceparent: '00-5f2c1e7a9b3d4c60a1e8f7d6c5b4a392-1a2b3c4d5e6f7081-01',
  tracestate: 'conform=1',
  baggage: 'suite=conform',
};

/** These requests are for the hop's rules alone, which also judge what the server's rules do not. */
const send = (sender: Sender, outgoing: Outgoing, watch?: Watch) =>
  sender.send({ ...outgoing, purpose: 'probe' }, watch);
const inStep = ({ run }: Sender) => ({ progressToken: IN_STEP + run.nextRequestId() });

async function sendAdditions(sender: Sender): Promise<void> {
  const { discovered } = sender.run;
  const meta = { ...TRACE_CONTEXT, ...ADDITIVE_META };
  const repeatable = discovered.representatives.filter(
    ({ request, view }) => request.method !== 'tools/call' && isLight(view),
  );
  for (const { request } of [...repeatable, ...sender.run.variableCalls.slice(0, 1)]) {
    const unknown = { 'Mcp-Param-Conform-Zone': 'a, b', 'Mcp-Param-Conform_Id': '=?base64?w6k=?=' };
    const headers = discovered.era === 'modern' && request.method === 'tools/call' ? unknown : {};
    await send(sender, { request, meta, headers, set: { 'params.futureMember': ADDITIVE }, label: request.method });
  }
  const cancelled = { method: 'notifications/cancelled', params: { requestId: 'none', futureMember: ADDITIVE } };
  await send(sender, { request: cancelled, meta, label: 'a notification' });
}

async function streamInStep(sender: Sender, outgoing: Outgoing = {}): Promise<void> {
  const chatty = sender.run.variableCalls.filter(({ view }) =>
    view.exchange.origin?.some((trip) => readTrip(trip).messages.length > 1),
  );
  for (const { request } of chatty.slice(0, STREAMS_IN_STEP))
    await send(sender, { ...outgoing, request, meta: inStep(sender) });
}

/** Has the reference origin send an event, and waits for it. */
async function awaitAnnouncement(sender: Sender, live: Live, outgoing: Outgoing = {}): Promise<void> {
  if (!sender.run.discovered.item('tools/list', ANNOUNCER) || !sender.run.permits.mayCall(ANNOUNCER)) return;
  const before = live.messages.length;
  const request = { method: 'tools/call', params: { name: ANNOUNCER, arguments: {} } };
  const { result } = await send(sender, { ...outgoing, request });
  if (result) await live.until(() => live.messages.length > before);
}

async function playLegacySession(sender: Sender, isReference: boolean): Promise<void> {
  const legacy = { era: 'legacy' } as const;
  await openSession(sender, { capabilities: FULL_CAPABILITIES, purpose: 'probe' });
  if (!sender.channel.session) notApplicable('no legacy session could be opened');
  await streamInStep(sender, legacy);
  const get = (headers: Outgoing['headers'], watch: Watch) =>
    send(sender.fork(), { ...legacy, httpMethod: 'GET', headers }, watch);
  // A proxy may keep the headers back until the first event.
  const opened: Watch = (live) => live.until(() => live.status !== undefined, 250);
  await get({}, async (live) => {
    await opened(live);
    if (isReference && (live.status ?? 200) === 200) await awaitAnnouncement(sender, live, legacy);
    await get({ 'Last-Event-ID': 'conform-0' }, opened);
  });
  await send(sender, { ...legacy, request: { method: 'ping' }, label: 'after a second GET stream' });
  await endSession(sender);
}

/** The caller that the user gave, and one whose results must stay apart from it. */
function twoIdentities(run: RunState): [Identity | undefined, Identity] {
  const { headers, facts } = run.options;
  if (facts.secondIdentity) return [undefined, secondIdentity(run)];
  if (headerValue(headers, 'authorization')) notApplicable('it needs secondIdentity in the config');
  const bearer = (name: string): Identity => ({
    name,
    headers: [...headers, ['Authorization', `Bearer mcp-conform-${name}-caller`]],
  });
  return [bearer('first'), bearer('second')];
}

async function readAsTwo(sender: Sender, requests: Outgoing['request'][]): Promise<void> {
  const [first, second] = twoIdentities(sender.run);
  for (const request of requests) {
    // Some caches store a reply only once it has been asked for twice.
    for (const identity of [first, first, second]) {
      const { status } = await send(sender, { request, identity });
      if (status === 401 || status === 403) notApplicable('an identity was refused; see secondIdentity in the config');
    }
  }
}

function scriptedFlows(origin: ReferenceOrigin | undefined): Flow[] {
  const read = (script: Script): Outgoing => ({
    request: {
      method: 'resources/read',
      params: { uri: origin?.uriOf(script) ?? notApplicable('it needs the reference origin') },
    },
    label: script,
    // The origin fails these on purpose, and a proxy may then take it out of service.
    needsControl: ({ exchange }) => !exchange.origin?.length,
  });
  const plain = (name: string, scripts: Script[], traits: Partial<Flow> = {}): Flow => ({
    name,
    era: 'modern',
    selfContained: true,
    async play(sender) {
      for (const script of scripts) await send(sender, read(script));
    },
    ...traits,
  });
  return [
    plain('proxy-challenge', ['unauthorized', 'forbidden']),
    plain('proxy-redirect', ['redirect']),
    // Last, since a proxy may take an origin that fails out of service.
    plain('proxy-server-error', ['failure'], { phase: 'finish' }),
    {
      name: 'proxy-disconnect',
      era: 'modern',
      selfContained: true,
      async play(sender) {
        const meta = { progressToken: sender.run.nextRequestId() };
        await send(sender, { ...read('endless'), meta }, (live) => live.until(() => live.messages.length > 0));
        const started = origin?.started('silent');
        await send(sender, read('silent'), (live) => Promise.race([started, live.until(() => false)]));
      },
    },
    {
      name: 'proxy-private-results',
      era: 'modern',
      rule: 'proxy.private-cache',
      play(sender) {
        const served = sender.run.discovered.representatives.filter(
          ({ view }) => view.result?.cacheScope === 'private',
        );
        const requests = origin ? [read('private').request] : served.map(({ request }) => request);
        return readAsTwo(sender, someOf(requests, 'the server marks no result as private'));
      },
    },
  ];
}

/** The cases that only a proxy run has, besides the idle stream. Without `origin`, the user's own server stands behind the proxy. */
export function proxyFlows(origin: ReferenceOrigin | undefined): Flow[] {
  return [
    { name: 'proxy-additive-members', era: 'both', play: sendAdditions },
    { name: 'proxy-stream-in-step', era: 'both', play: streamInStep },
    { name: 'proxy-legacy-session', era: 'both', play: (sender) => playLegacySession(sender, origin !== undefined) },
    {
      name: 'proxy-listen',
      era: 'modern',
      // After the cases whose own subscriptions would hear the announcement.
      phase: 'disturb',
      async play(sender) {
        if (!origin) notApplicable('it needs the reference origin');
        await listen(sender, { toolsListChanged: true }, { purpose: 'probe' }, (live) =>
          awaitAnnouncement(sender, live),
        );
      },
    },
    ...scriptedFlows(origin),
  ];
}
