import type { Watch } from '../../../replay/attempt.ts';
import type { Flow } from '../../../replay/flow.ts';
import type { Outgoing } from '../../../replay/outgoing.ts';
import { notApplicable } from '../../../replay/run-state.ts';
import type { Sender } from '../../../replay/sender.ts';
import { endSession, type Opening, openSession } from '../../../replay/session.ts';

// What the cases share that work in a legacy session of their own.

/** How long a silent server is given to send what it should not. */
export const QUIET_MS = 100;
export const STREAM_HEAD_MS = 1_000;
/** The requests that are sent meanwhile have timeouts of their own. */
const STREAM_LIFE_MS = 3_600_000;

export const legacyFlow = (name: string, play: Flow['play'], traits: Partial<Flow> = {}): Flow => ({
  name,
  era: 'legacy',
  ownProcess: true,
  play: (sender) =>
    sender.run.discovered.servesOneClient ? notApplicable('the server serves one client at a time') : play(sender),
  ...traits,
});

/** Works in a session of the case's own, and ends it. */
export async function inOwnSession(sender: Sender, opening: Opening, work: () => Promise<unknown>): Promise<void> {
  await openSession(sender, opening);
  if (!sender.channel.session) notApplicable('the server opened no further session');
  await work();
  await endSession(sender);
}

/** Opens the GET stream, and acts while it is open, or once it has been refused. */
export function withStream(sender: Sender, outgoing: Outgoing, act: Watch): Promise<unknown> {
  return sender.fork().send({ httpMethod: 'GET', timeoutMs: STREAM_LIFE_MS, ...outgoing }, async (live) => {
    await live.until(() => live.status !== undefined, STREAM_HEAD_MS);
    if (live.status !== undefined && live.status !== 200) await live.until(() => false, STREAM_HEAD_MS);
    await act(live);
    await live.until(() => false, QUIET_MS / 2);
  });
}
