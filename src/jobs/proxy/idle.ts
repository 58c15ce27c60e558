import { isSelected } from '../../cases/selection.ts';
import type { Live } from '../../replay/attempt.ts';
import type { Flow } from '../../replay/flow.ts';
import { notApplicable } from '../../replay/run-state.ts';
import { Sender } from '../../replay/sender.ts';
import { endSession, openSession } from '../../replay/session.ts';
import type { Correlator } from './correlator.ts';

/** Just over the shortest timeout that most proxies can be given. */
export const DEFAULT_IDLE_MS = 1_050;
/** A proxy may drop a comment, so its arrival cannot be waited for. */
const AFTER_COMMENT_MS = 25;
/** A busy proxy acts late, so each wait is this much longer while other cases run, when that costs nothing. */
const BUSY_MS = 150;
const TRAITS = { name: 'proxy-idle-stream', rule: 'proxy.stream-cut', era: 'both', selfContained: true } as const;

/** The stream is opened with the first cases and awaited after the last, so that its silence costs little time. */
export function idleFlows(idleMs: number, correlator: Correlator): Flow[] {
  let silence: Promise<void> | undefined;
  let endOthers = (): void => {};
  const others = new Promise<void>((resolve) => {
    endOthers = resolve;
  });

  const wait = async (live: Live, ms: number): Promise<void> => {
    await live.until(() => false, ms);
    await Promise.race([others, live.until(() => false, BUSY_MS)]);
  };
  const keepSilent = async (sender: Sender): Promise<void> => {
    const { discovered, options } = sender.run;
    const modern = discovered.era === 'modern';
    if (!modern) await openSession(sender, { purpose: 'probe' });
    const outgoing = modern
      ? { request: { method: 'subscriptions/listen', params: { notifications: {} } } }
      : { httpMethod: 'GET' };
    const timeoutMs = options.timeoutMs + idleMs + 2 * BUSY_MS;
    const { sse, status = 200 } = await sender.send({ ...outgoing, timeoutMs, purpose: 'probe' }, async (live) => {
      // The silence counts from the start of the stream, which on a busy machine is long after the request.
      await live.until(() => (modern ? live.messages.length > 0 : live.status !== undefined), options.timeoutMs / 3);
      await wait(live, idleMs);
      // A deadline for writing, as Go's servers have, shows only at the next write.
      correlator.latestOn(sender.channel.connection)?.nudge();
      await wait(live, AFTER_COMMENT_MS);
      // Timers run before I/O, so the stream's end may have come and not been read yet.
      await live.until(() => false, 1);
    });
    await endSession(sender);
    if (!sse && status < 500) notApplicable('the server keeps no stream open');
  };

  const begin = async ({ run }: Sender): Promise<void> => {
    if (idleMs === 0 || !isSelected(run.options.settings, TRAITS.name, TRAITS.rule)) return;
    const sender = new Sender(run, TRAITS.name, run.connect());
    silence = keepSilent(sender);
    // The second flow reports it.
    silence.catch(() => undefined);
  };
  const finish = async (): Promise<void> => {
    if (!silence) notApplicable('no idle time was asked for');
    await correlator.settled();
    endOthers();
    await silence;
  };
  return [
    { ...TRAITS, phase: 'survey', play: begin },
    { ...TRAITS, phase: 'finish', play: finish },
  ];
}
