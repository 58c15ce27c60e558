import { TargetError } from '../model/errors.ts';
import type { Limits } from '../model/limits.ts';
import { TOOL_NAME, TOOL_VERSION } from '../model/package.ts';
import type { Header, Trip, WireRequest } from '../model/wire.ts';
import { isCredentialName } from '../protocol/credentials.ts';
import { bodyOf, MAX_REDIRECTS, redirectOf } from '../protocol/oauth.ts';
import type { TlsOptions } from '../transport/types.ts';

/** No token could be had. The message names the cause. */
export class OAuthError extends TargetError {
  constructor(
    message: string,
    /** The `error` of the authorization server's refusal. */
    readonly code?: string,
  ) {
    super(message);
  }
}

/** Sends one request of the authorization chain, a GET unless stated. A run records it under `label`. */
export type Ask = (label: string, url: URL, request?: Partial<WireRequest>) => Promise<Trip>;

/** `headers` are added where the request has none of that name. */
export function wireRequest(url: URL, request: Partial<WireRequest> = {}, headers: Header[] = []): WireRequest {
  const usual: Header[] = [
    ['Accept', 'application/json'],
    ['User-Agent', `${TOOL_NAME}/${TOOL_VERSION}`],
  ];
  const all = [...usual, ...headers, ...(request.headers ?? [])];
  const byName = new Map(all.map((header) => [header[0].toLowerCase(), header]));
  return { method: 'GET', body: '', ...request, path: url.pathname + url.search, headers: [...byName.values()] };
}

/** Sends a request on a connection of its own. */
export async function sendTo(
  url: URL,
  request: WireRequest,
  options: { timeoutMs: number; limits: Limits; tls?: TlsOptions; signal?: AbortSignal },
): Promise<Trip> {
  const { timeoutMs, limits, tls, signal } = options;
  const { openTransport } = await import('../transport/open.ts');
  const target = { kind: 'http', url: url.origin, tls } as const;
  const transport = await openTransport(target, { limits, startTimeoutMs: timeoutMs, signal });
  const trip = await transport.connect().send(request, { timeoutMs }).done;
  await transport.close();
  // --ca is for the target alone.
  return tls ? trip : { ...trip, endDetail: trip.endDetail?.replace('with --ca', 'in NODE_EXTRA_CA_CERTS') };
}

/** The last reply, and where it redirects to if that was not followed. */
export interface Arrival {
  trip: Trip;
  onwards?: URL;
}

/** Follows redirects within the origin, to a bound. */
export async function follow(get: (url: URL) => Promise<Trip>, start: URL): Promise<Arrival> {
  for (let [url, hops] = [start, 0]; ; hops++) {
    const trip = await get(url);
    const onwards = redirectOf(trip, url);
    if (onwards?.origin !== start.origin || hops === MAX_REDIRECTS) return { trip, onwards };
    url = onwards;
  }
}

export function assertAnswered({ response, end, endDetail }: Trip, url: URL, who = 'the issuer'): void {
  if (!response || end !== 'complete')
    throw new OAuthError(`${who} cannot be reached at ${url.origin}: ${endDetail ?? end}`);
}

/** The credentials in a request of the chain and in its reply. An authorization code is one, though its name hides that. */
export function credentialsIn(trip: Trip, url: URL): string[] {
  const parameters = [...new URLSearchParams(trip.request.body), ...(redirectOf(trip, url)?.searchParams ?? [])];
  const named = [...parameters, ...Object.entries(bodyOf(trip) ?? {})].filter(([name]) => isCredentialName(name));
  const codes = parameters.filter(([name]) => name === 'code');
  return [...named, ...codes].map(([, value]) => value).filter((value) => typeof value === 'string');
}
