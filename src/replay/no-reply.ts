// Finds out why the first request got no reply, so that the advice fits the cause.
import { looksUnready, type View } from '../protocol/view.ts';
import { durationOf } from './discovered.ts';
import type { RunState } from './run-state.ts';
import type { Sender } from './sender.ts';

const MARGIN_MS = 1_000;

/** A legacy server may exit on a request that it does not know. One that cannot start also exits when it is sent nothing. */
export async function whyItCannotStart({ transport }: RunState, view: View): Promise<string | undefined> {
  const { end, endDetail } = view.exchange;
  if (end !== 'reset' || !(await transport.exitsUnasked?.(2 * durationOf(view) + MARGIN_MS))) return undefined;
  return `the server does not start: ${endDetail}, as it does when it is sent nothing. Check its arguments, and set any variable that it needs in the environment or under env in the config`;
}

/** Advice for a server that gave no answer of its own. There is none if it looks like a legacy one that ignores discovery. */
export async function adviceOnSilence(sender: Sender, view: View): Promise<string | undefined> {
  const { http } = sender.run;
  const { end } = view.exchange;
  if (view.reply) return undefined;
  if (http && looksUnready(view.exchange)) return 'the server is down or failed on this request, so look at its log';
  if (end !== 'timeout') return undefined;
  if (http) return '--timeout gives it longer';
  const ping = { request: { method: 'ping' }, era: 'legacy', purpose: 'housekeeping', timeoutMs: MARGIN_MS } as const;
  if ((await sender.send({ ...ping, label: 'sign of life', once: true })).reply) return undefined;
  return 'it answers no ping either. If it is slow to start, raise --start-timeout; if it listens on a port, give its URL and --start';
}
