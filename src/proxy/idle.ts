import type { Exchange } from '../evidence/types.ts';
import type { Live } from '../replay/attempt.ts';
import type { Flow } from '../replay/flow.ts';
import { Lane } from '../replay/lane.ts';
import { endSession, openSession } from '../replay/session.ts';
import { notApplicable } from '../replay/stage.ts';
import { isSelected } from '../rules/selection.ts';
import type { Hop } from './hop.ts';

/** Just over the shortest timeout that most proxies can be given. */
export const DEFAULT_IDLE_MS = 1_050;
/** A proxy may drop a comment, so its arrival cannot be waited for. */
const AFTER_COMMENT_MS = 25;
/** A busy proxy acts late, so each wait is this much longer while other cases run, when that costs nothing. */
const BUSY_MS = 150;
const TRAITS = { name: 'proxy-idle-stream', rule: 'proxy.stream-cut', era: 'both', selfContained: true } as const;

/**
 * The stream is opened with the first cases and awaited after the last, so that its silence costs little time.
 * If it is still open then, `meanwhile` gets its exchange as that will be if nothing more happens.
 */
export function idleFlows(idleMs: number, hop: Hop, meanwhile: (expected: Exchange) => Promise<unknown>): Flow[] {
  let begun: { lane: Lane; silence: Promise<void> } | undefined;
  let endOthers = (): void => {};
  const others = new Promise<void>((resolve) => {
    endOthers = resolve;
  });

  const wait = async (live: Live, ms: number): Promise<void> => {
    await live.until(() => false, ms);
    await Promise.race([others, live.until(() => false, BUSY_MS)]);
  };
  const keepSilent = async (lane: Lane): Promise<void> => {
    const { offer, options } = lane.stage;
    const modern = offer.era === 'modern';
    if (!modern) await openSession(lane, { unjudged: true });
    const draft = modern
      ? { request: { method: 'subscriptions/listen', params: { notifications: {} } } }
      : { httpMethod: 'GET' };
    const timeoutMs = options.timeoutMs + idleMs + 2 * BUSY_MS;
    const { sse, status = 200 } = await lane.send({ ...draft, timeoutMs, unjudged: true }, async (live) => {
      // The silence counts from the start of the stream, which on a busy machine is long after the request.
      await live.until(() => (modern ? live.messages.length > 0 : live.status !== undefined), options.timeoutMs / 3);
      await wait(live, idleMs);
      // A deadline for writing, as Go's servers have, shows only at the next write.
      hop.latestOn(lane.link.connection)?.nudge();
      await wait(live, AFTER_COMMENT_MS);
      // Timers run before I/O, so the stream's end may have come and not been read yet.
      await live.until(() => false, 1);
    });
    await endSession(lane);
    if (!sse && status < 500) notApplicable('the server keeps no stream open');
  };

  const begin = async ({ stage }: Lane): Promise<void> => {
    if (idleMs === 0 || !isSelected(stage.options.settings, TRAITS.name, TRAITS.rule)) return;
    const lane = new Lane(stage, TRAITS.name, stage.connect());
    begun = { lane, silence: keepSilent(lane) };
    // The second flow reports it.
    begun.silence.catch(() => undefined);
  };
  const finish = async ({ stage }: Lane): Promise<void> => {
    const { lane, silence } = begun ?? notApplicable('no idle time was asked for');
    await hop.settled();
    endOthers();
    const open = stage.exchanges.findLast((exchange) => exchange.case === TRAITS.name);
    // A legacy session has further requests to come.
    const rest = open?.era === 'modern' && hop.latestOn(lane.link.connection)?.ifLeftNow();
    if (rest) await meanwhile({ ...open, ...rest });
    await silence;
  };
  return [
    { ...TRAITS, phase: 'survey', play: begin },
    { ...TRAITS, phase: 'finish', play: finish },
  ];
}
