import { ErrorCode } from '../../../protocol/constants.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import { isResponse } from '../../../protocol/view.ts';
import type { Live } from '../../../replay/attempt.ts';
import type { Flow } from '../../../replay/flow.ts';
import { expecting } from '../../../replay/outgoing.ts';
import { nameIn } from '../../../replay/requests.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { endSession, initialize, openSession } from '../../../replay/session.ts';
import { HEADERS_OVERDUE } from '../rules/withheld.ts';
import { inOwnSession, legacyFlow, QUIET_MS, STREAM_HEAD_MS, withStream } from './legacy-session.ts';
import { useAgreedRevision } from './versions.ts';

const STREAM_OR_405 = expecting('legacy.get-stream-or-405', { status: 200, reply: 'stream' }, { status: 405 });

/** Shows whether the server goes on serving while a stream has no headers. */
async function awaitHeaders(sender: Sender, live: Live): Promise<void> {
  const isOpen = (): boolean => live.status !== undefined || live.ended;
  const request = sender.run.discovered.simplest;
  if (isOpen() || !(await sender.send({ request })).result) return;
  if (!(await live.until(isOpen, STREAM_HEAD_MS))) await sender.send({ request, label: HEADERS_OVERDUE });
}

async function callChattyTools(sender: Sender): Promise<void> {
  const calls = sender.run.variableCalls;
  for (const { request } of new Set([...calls.filter(({ view }) => view.messages.length > 1), ...calls.slice(0, 1)])) {
    await sender.send({ request, meta: { progressToken: sender.run.nextRequestId() }, label: nameIn(request) });
  }
}

export const legacyFlows: Flow[] = [
  legacyFlow(
    'golden-legacy-get-stream',
    (sender) =>
      inOwnSession(sender, {}, () =>
        withStream(sender, { label: 'GET stream', expect: STREAM_OR_405 }, async (live) => {
          await awaitHeaders(sender, live);
          await withStream(sender, { label: 'second GET stream' }, () => callChattyTools(sender));
        }),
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
      if (sender.channel.session?.revision !== revision || !(await useAgreedRevision(sender))) return;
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
