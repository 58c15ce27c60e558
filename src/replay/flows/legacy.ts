import type { Answer } from '../../evidence/types.ts';
import { ErrorCode, LEGACY_REVISIONS } from '../../protocol/constants.ts';
import { isResponse } from '../../protocol/view.ts';
import type { Flow } from '../flow.ts';
import { FULL_CAPABILITIES } from '../input-answers.ts';
import { nameIn } from '../items.ts';
import { expecting, type Lane } from '../lane.ts';
import { confirm, endSession, initialize, type Opening, openSession } from '../session.ts';
import { notApplicable } from '../stage.ts';
import { ANSWERED } from './exercise.ts';

/** How long a silent server is given to send what it should not. */
const QUIET_MS = 100;
const EARLY_PING_MS = 1_000;
const STREAM_HEAD_MS = 1_000;
const STREAM_OR_405: Answer[] = [{ status: 200, reply: 'stream' }, { status: 405 }];

/** Works in a session of the case's own, and ends it. */
async function inOwnSession(lane: Lane, opening: Opening, work: () => Promise<unknown>): Promise<void> {
  await openSession(lane, opening);
  if (!lane.link.session) notApplicable('the server opened no further session');
  await work();
  await endSession(lane);
}

/** Until the notification the server may send nothing but pings and logs, so it is given time and a cause to. */
async function confirmLate(lane: Lane): Promise<void> {
  let confirmed: Promise<void> | undefined;
  const draft = { request: lane.stage.offer.simplest, label: 'ping before initialized' };
  const { exchange } = await lane.send(draft, async (live) => {
    // Operation begins with the notification, and the Java SDK holds every request until then.
    await live.until(() => false, EARLY_PING_MS);
    confirmed ??= lane.stage.pause(QUIET_MS).then(() => confirm(lane));
    await confirmed;
    await live.until(() => false, EARLY_PING_MS);
  });
  if (exchange.end === 'cancelled') exchange.unjudged = true;
}

/** Opens the GET stream, and acts while it is open. */
async function withStream(lane: Lane, second: boolean, act: () => Promise<unknown>): Promise<void> {
  const expect = second ? undefined : expecting('legacy.get-stream-or-405', ...STREAM_OR_405);
  const { exchange } = await lane
    .fork()
    .send({ httpMethod: 'GET', label: second ? 'second GET stream' : 'GET stream', expect }, async (live) => {
      await live.until(() => live.status !== undefined, STREAM_HEAD_MS);
      if (live.status !== undefined && live.status !== 200) await live.until(() => false);
      await act();
      await live.until(() => false, QUIET_MS / 2);
    });
  // A server may hold its headers back until it has an event.
  if (!exchange.response && exchange.end === 'cancelled') exchange.unjudged = true;
}

async function callChattyTools(lane: Lane): Promise<void> {
  const calls = lane.stage.variableCalls;
  for (const { request } of new Set([...calls.filter(({ view }) => view.messages.length > 1), ...calls.slice(0, 1)])) {
    await lane.send({ request, meta: { progressToken: lane.stage.nextRequestId() }, label: nameIn(request) });
  }
}

const legacyFlow = (name: string, play: Flow['play'], traits: Partial<Flow> = {}): Flow => ({
  name,
  era: 'legacy',
  ownProcess: true,
  play,
  ...traits,
});

export const legacyFlows: Flow[] = [
  legacyFlow('golden-legacy-capabilities', async (lane) => {
    const { offer } = lane.stage;
    await initialize(lane, { capabilities: FULL_CAPABILITIES });
    if (!lane.link.session) notApplicable('the server opened no further session');
    await confirmLate(lane);
    if (offer.advertises('logging'))
      await lane.send({ request: { method: 'logging/setLevel', params: { level: 'debug' } } });
    for (const { request } of lane.stage.variableCalls)
      await lane.send({ request, label: nameIn(request), expect: ANSWERED });
    await endSession(lane);
  }),
  legacyFlow(
    'golden-legacy-get-stream',
    (lane) =>
      inOwnSession(lane, {}, () => withStream(lane, false, () => withStream(lane, true, () => callChattyTools(lane)))),
    { transport: 'http' },
  ),
  legacyFlow('golden-legacy-version-offers', async (lane) => {
    const refusal = { error: ErrorCode.invalidParams, because: 'the specification shows this answer too' };
    const expect = expecting('legacy.version-counteroffer', { reply: 'result' }, refusal);
    const { result } = await initialize(lane, { revision: '1999-01-01', label: 'an unknown version', expect });
    await endSession(lane);
    const agreed = lane.stage.main.session?.revision;
    for (const revision of new Set([String(result?.protocolVersion ?? agreed), agreed])) {
      const own = lane.fork();
      await initialize(own, { revision, label: 'the version that the server offered' });
      await endSession(own);
    }
  }),
  legacyFlow('golden-legacy-batch', async (lane) => {
    const revision = LEGACY_REVISIONS[2];
    await inOwnSession(lane, { revision }, async () => {
      if (lane.link.session?.revision !== revision) return;
      const pings = [0, 1].map(() => ({ jsonrpc: '2.0', id: lane.stage.nextRequestId(), method: 'ping' }));
      await lane.send({
        body: JSON.stringify(pings),
        label: 'a batch',
        expect: expecting('legacy.batch-received', { reply: 'any' }),
      });
    });
  }),
  legacyFlow(
    'golden-legacy-resume',
    (lane) =>
      inOwnSession(lane, {}, async () => {
        // Many servers stream only a call that has progress to report.
        const { offer, variableCalls } = lane.stage;
        const request = variableCalls.find(({ view }) => view.sse)?.request ?? offer.simplest;
        const send = () => lane.send({ request, meta: { progressToken: lane.stage.nextRequestId() } });
        const first = await send();
        await send();
        const lastId = first.exchange.response?.events?.find(({ id }) => id)?.id;
        if (lastId === undefined) return;
        const draft = { httpMethod: 'GET', headers: { 'Last-Event-ID': lastId }, label: 'a finished stream, resumed' };
        await lane
          .fork()
          .send(draft, (live) => live.until(() => live.messages.filter(isResponse).length > 1, 2 * QUIET_MS));
      }),
    { transport: 'http' },
  ),
  legacyFlow(
    'negative-legacy-ended-session',
    async (lane) => {
      if (lane.stage.main.session?.id === undefined) notApplicable('it requires: session');
      const twin = await openSession(lane);
      if (lane.link.session?.id === undefined) notApplicable('the server opened no further session');
      const { status = 0 } = await lane.send({
        httpMethod: 'DELETE',
        expect: expecting('legacy.session-delete', { status: ['2xx', 405] }),
      });
      if (status >= 300) return;
      await lane.send({
        request: lane.stage.offer.simplest,
        twin,
        expect: expecting('legacy.session-ended-404', { status: 404 }),
      });
    },
    { transport: 'http', selfContained: true },
  ),
];
