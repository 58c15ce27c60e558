import type { Answer } from '../../../model/case.ts';
import { ErrorCode } from '../../../protocol/constants.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { isResponse } from '../../../protocol/view.ts';
import type { Flow } from '../../../replay/flow.ts';
import { FULL_CAPABILITIES } from '../../../replay/input-answers.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { nameIn } from '../../../replay/requests.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { confirm, endSession, initialize, type Opening, openSession } from '../../../replay/session.ts';
import { EARLY_PING } from '../rules/latitude.ts';
import { ANSWERED } from './exercise.ts';

/** How long a silent server is given to send what it should not. */
const QUIET_MS = 100;
const EARLY_PING_MS = 1_000;
const STREAM_HEAD_MS = 1_000;
const STREAM_OR_405: Answer[] = [{ status: 200, reply: 'stream' }, { status: 405 }];

/** Works in a session of the case's own, and ends it. */
async function inOwnSession(sender: Sender, opening: Opening, work: () => Promise<unknown>): Promise<void> {
  await openSession(sender, opening);
  if (!sender.channel.session) notApplicable('the server opened no further session');
  await work();
  await endSession(sender);
}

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

/** Opens the GET stream, and acts while it is open. */
async function withStream(sender: Sender, second: boolean, act: () => Promise<unknown>): Promise<void> {
  const expect = second ? undefined : expecting('legacy.get-stream-or-405', ...STREAM_OR_405);
  await sender
    .fork()
    .send({ httpMethod: 'GET', label: second ? 'second GET stream' : 'GET stream', expect }, async (live) => {
      await live.until(() => live.status !== undefined, STREAM_HEAD_MS);
      if (live.status !== undefined && live.status !== 200) await live.until(() => false);
      await act();
      await live.until(() => false, QUIET_MS / 2);
    });
}

async function callChattyTools(sender: Sender): Promise<void> {
  const calls = sender.run.variableCalls;
  for (const { request } of new Set([...calls.filter(({ view }) => view.messages.length > 1), ...calls.slice(0, 1)])) {
    await sender.send({ request, meta: { progressToken: sender.run.nextRequestId() }, label: nameIn(request) });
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
  legacyFlow('golden-legacy-capabilities', async (sender) => {
    const { discovered } = sender.run;
    await initialize(sender, { capabilities: FULL_CAPABILITIES });
    if (!sender.channel.session) notApplicable('the server opened no further session');
    await confirmLate(sender);
    if (discovered.advertises('logging'))
      await sender.send({ request: { method: 'logging/setLevel', params: { level: 'debug' } } });
    for (const { request } of sender.run.variableCalls)
      await sender.send({ request, label: nameIn(request), expect: ANSWERED });
    await endSession(sender);
  }),
  legacyFlow(
    'golden-legacy-get-stream',
    (sender) =>
      inOwnSession(sender, {}, () =>
        withStream(sender, false, () => withStream(sender, true, () => callChattyTools(sender))),
      ),
    { transport: 'http' },
  ),
  legacyFlow(
    'golden-legacy-version-offers',
    async (sender) => {
      const refusal = { error: ErrorCode.invalidParams, because: 'the specification shows this answer too' };
      const expect = expecting('legacy.version-counteroffer', { reply: 'result' }, refusal);
      const { result } = await initialize(sender, { revision: '1999-01-01', label: 'an unknown version', expect });
      await endSession(sender);
      const agreed = sender.run.main.session?.revision;
      for (const revision of new Set([String(result?.protocolVersion ?? agreed), agreed])) {
        const own = sender.fork();
        await initialize(own, { revision, label: 'the version that the server offered' });
        await endSession(own);
      }
    },
    { forks: 1 },
  ),
  legacyFlow('golden-legacy-batch', async (sender) => {
    const revision = firstWith('batches');
    await inOwnSession(sender, { revision }, async () => {
      if (sender.channel.session?.revision !== revision) return;
      const pings = [0, 1].map(() => ({ jsonrpc: '2.0', id: sender.run.nextRequestId(), method: 'ping' }));
      await sender.send({
        body: JSON.stringify(pings),
        label: 'a batch',
        expect: expecting('legacy.batch-received', { reply: 'any' }),
      });
    });
  }),
  legacyFlow(
    'golden-legacy-resume',
    (sender) =>
      inOwnSession(sender, {}, async () => {
        // Many servers stream only a call that has progress to report.
        const { discovered, variableCalls } = sender.run;
        const request = variableCalls.find(({ view }) => view.sse)?.request ?? discovered.simplest;
        const send = () => sender.send({ request, meta: { progressToken: sender.run.nextRequestId() } });
        const first = await send();
        await send();
        const lastId = first.exchange.response?.events?.find(({ id }) => id)?.id;
        if (lastId === undefined) return;
        const outgoing = {
          httpMethod: 'GET',
          headers: { 'Last-Event-ID': lastId },
          label: 'a finished stream, resumed',
        };
        await sender
          .fork()
          .send(outgoing, (live) => live.until(() => live.messages.filter(isResponse).length > 1, 2 * QUIET_MS));
      }),
    { transport: 'http' },
  ),
  legacyFlow(
    'negative-legacy-ended-session',
    async (sender) => {
      if (sender.run.main.session?.id === undefined) notApplicable('it requires: session');
      const twin = await openSession(sender);
      if (sender.channel.session?.id === undefined) notApplicable('the server opened no further session');
      const { status = 0 } = await sender.send({
        httpMethod: 'DELETE',
        expect: expecting('legacy.session-delete', { status: ['2xx', 405] }),
      });
      if (status >= 300) return;
      await sender.send({
        request: sender.run.discovered.simplest,
        twin,
        expect: expecting('legacy.session-ended-404', { status: 404 }),
      });
    },
    { transport: 'http', selfContained: true },
  ),
];
