import { messageOf } from '../model/errors.ts';
import type { Bearer, Token } from '../oauth/bearer.ts';
import { headerValues } from '../protocol/headers.ts';
import { isResponse, type View } from '../protocol/view.ts';
import type { Outgoing } from './outgoing.ts';
import { CaseStop, type RunState } from './run-state.ts';

/** After this many new tokens that were refused as well, a refusal is no longer put down to the token. */
const FUTILE_RENEWALS = 3;
/** A new token may itself be replaced before the request arrives. */
const MAX_RESENDS = 3;

/** A JWT's expiry is rounded down to the second. */
const ROUNDING_MS = 1_000;

/** The token that a request is sent with, if we obtained it ourselves. */
export const bearerFor = ({ access }: RunState, { identity }: Outgoing): Bearer | undefined =>
  identity ? identity.bearer : access?.bearer;

/** Whether the request carried this token alone, was meant to be authorized, and was not. */
function wasRefused({ status, exchange: { request, expect } }: View, token: string): boolean {
  const isMeant = expect?.anyOf.every((answer) => [answer.status].flat().includes(401));
  return status === 401 && !isMeant && headerValues(request.headers, 'authorization').join() === token;
}

/** No rule judges the exchange. */
const setAside = ({ exchange }: View) => Object.assign(exchange, { retried: true, purpose: 'housekeeping' });

/** A server may end a stream when the token that opened it expires. One that can be resumed has lost nothing. */
function wasCutAtExpiry(view: View, { expiresAt = Number.POSITIVE_INFINITY }: Token): boolean {
  const { end, response } = view.exchange;
  if (!view.sse || !['complete', 'reset'].includes(end) || Date.now() < expiresAt - ROUNDING_MS) return false;
  const isResumable = !view.modern && view.sent === 'request' && response?.events?.some(({ id }) => id);
  return view.method === 'subscriptions/listen' || !(view.messages.some(isResponse) || isResumable);
}

/**
 * Sends a request with a valid token, and again with a new one if that is refused or expires under its stream.
 * A failure to renew halts the run.
 */
export async function withValidToken(
  run: RunState,
  outgoing: Outgoing,
  send: () => Promise<View>,
  isSafeToRepeat: (view: View, run: RunState) => boolean,
): Promise<View> {
  const bearer = bearerFor(run, outgoing);
  if (!bearer || run.halted) return send();
  const halt = (error: unknown): void => run.halt(`the token could not be renewed: ${messageOf(error)}`);
  for (let [resends, hasRenewed] = [0, false]; ; resends++) {
    await bearer.ready().catch(halt);
    const [, token] = bearer.header;
    const sentWith = bearer.token;
    const view = await send();
    if (resends < MAX_RESENDS && wasCutAtExpiry(view, sentWith)) {
      setAside(view);
      if (!isSafeToRepeat(view, run))
        throw new CaseStop('could-not-run', 'the token expired during a call that is not safe to repeat');
      if (bearer.token === sentWith) await bearer.renew().catch(halt);
      continue;
    }
    if (outgoing.identity || !wasRefused(view, token) || resends === MAX_RESENDS) return view;
    await bearer.ready().catch(halt);
    if (bearer.header[1] === token) {
      if (hasRenewed) run.tally.futileRenewals++;
      if (hasRenewed || run.tally.futileRenewals >= FUTILE_RENEWALS) return view;
      hasRenewed = true;
      await bearer.renew().catch(halt);
    }
    setAside(view);
  }
}
