import type { Detail } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig } from '../../../model/json.ts';
import type { Exchange, Recording } from '../../../model/recording.ts';
import type { Trip } from '../../../model/wire.ts';
import { type View, viewOf } from '../../../protocol/view.ts';

export { Boundary } from '../presentation.ts';

/** Like a `Check`, for one boundary. The detail is made only for a finding. */
export type BoundaryCheck = (rule: string, holds: boolean, detail: () => Detail) => boolean;

/** An exchange that reached the origin, as each end saw it. */
export interface Sides {
  client: View;
  origin: View;
  traffic: Traffic;
}

/** In a transcript, which does not say how long its origin waited. */
const STATED_WAIT_MS = 1_000;

export const setUp = ({ input }: Recording, key: string) => dig(input, 'proxy', key);

export const waitOf = ({ recording }: Traffic): number => Number(setUp(recording, 'waitMs') ?? STATED_WAIT_MS);

export function isNegative({ case: name, twin }: Exchange): boolean {
  return name.startsWith('negative-') || (twin !== undefined && !name.startsWith('golden-'));
}

export function atOrigin(exchange: Exchange, trip: Trip): View {
  return viewOf({ ...exchange, response: undefined, endDetail: undefined, resumed: undefined, ...trip });
}

/** After a retry or a redirect, it is the last reply that the proxy passes on. */
export function answeringTrip({ origin = [] }: Exchange): Trip | undefined {
  return origin.findLast(({ response }) => response) ?? origin.at(-1);
}

/** Who refused the request, if the client saw it refused. */
export function refuserOf(exchange: Exchange): string | undefined {
  const refuses = ({ status = 0, error }: View): boolean => status >= 400 || error !== undefined;
  const seen = viewOf(exchange);
  if (!refuses(seen)) return undefined;
  const trip = answeringTrip(exchange);
  const given = trip && atOrigin(exchange, trip);
  if (!given || !refuses(given)) return 'the intermediary';
  const isKept = given.status === seen.status && given.code === seen.code;
  return isKept ? 'the origin' : 'the origin, whose reply the proxy changed';
}

export function withRefuser(message: string, exchange: Exchange | undefined): string {
  const refuser = exchange && refuserOf(exchange);
  return refuser ? `${message} (refused by ${refuser})` : message;
}
