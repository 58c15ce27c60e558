import { messageOf } from '../model/errors.ts';
import type { Bearer } from '../oauth/bearer.ts';
import { headerValues } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';
import type { Outgoing } from './outgoing.ts';
import type { RunState } from './run-state.ts';

/** After this many new tokens that were refused as well, a refusal is no longer put down to the token. */
const FUTILE_RENEWALS = 3;
/** A new token may itself be replaced before the request arrives. */
const MAX_RESENDS = 3;

/** The token that a request is sent with, if we obtained it ourselves. */
export const bearerFor = ({ access }: RunState, { identity }: Outgoing): Bearer | undefined =>
  identity ? identity.bearer : access?.bearer;

/** Whether the request carried this token alone, was meant to be authorized, and was not. */
function wasRefused({ status, exchange: { request, expect } }: View, token: string): boolean {
  const isMeant = expect?.anyOf.every((answer) => [answer.status].flat().includes(401));
  return status === 401 && !isMeant && headerValues(request.headers, 'authorization').join() === token;
}

/** Sends a request with a valid token, and again with a new one if that is refused. A failure halts the run. */
export async function withValidToken(run: RunState, outgoing: Outgoing, send: () => Promise<View>): Promise<View> {
  const bearer = bearerFor(run, outgoing);
  if (!bearer || run.halted) return send();
  const halt = (error: unknown): void => run.halt(`the token could not be renewed: ${messageOf(error)}`);
  for (let [resends, hasRenewed] = [0, false]; ; resends++) {
    await bearer.ready().catch(halt);
    const [, token] = bearer.header;
    const view = await send();
    if (outgoing.identity || !wasRefused(view, token) || resends === MAX_RESENDS) return view;
    await bearer.ready().catch(halt);
    if (bearer.header[1] === token) {
      if (hasRenewed) run.tally.futileRenewals++;
      if (hasRenewed || run.tally.futileRenewals >= FUTILE_RENEWALS) return view;
      hasRenewed = true;
      await bearer.renew().catch(halt);
    }
    Object.assign(view.exchange, { retried: true, purpose: 'housekeeping' });
  }
}
