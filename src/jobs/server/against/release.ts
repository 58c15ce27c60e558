import type { Pin } from '../../../evidence/pins.ts';
import { directViews } from '../../../judge/views.ts';
import type { Era } from '../../../model/case.ts';
import { entriesOf, isInteger, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { ErrorCode, LEGACY_REVISIONS, LIST_METHODS, LISTS, type ListMethod } from '../../../protocol/constants.ts';
import { isCredentialName, isPublicHeader } from '../../../protocol/credentials.ts';
import { listingsIn } from '../../../protocol/listing.ts';
import { NEWEST_LEGACY } from '../../../protocol/revisions.ts';
import { isOpening, isThrottled, type View, viewOf } from '../../../protocol/view.ts';

export type Offered = {
  method: ListMethod;
  items: JsonObject[];
  /** Without it, that an item is absent proves nothing. */
  complete: boolean;
};

/** What one release of a server offers its callers, as far as a file tells. What is absent here is not known. */
export type Release = {
  /** The build or version that it stands for. */
  label?: string;
  era?: Era;
  revision: string;
  /** Whether it serves each era. */
  eras: Partial<Record<Era, boolean>>;
  /** Each capability, and each one within it, such as `resources.subscribe`. */
  capabilities?: string[];
  lists: Offered[];
  /** The pinned tools of which only a digest is known. */
  digests?: Pin[];
  /** How requests without credentials fared. */
  anonymous: { request: string; served: boolean }[];
};

const isOn = (value: Json): boolean => value !== false && value !== null;

function capabilitiesIn(capabilities: JsonObject): string[] {
  const within = (name: string, value: Json, levels: number): string[] =>
    levels > 0
      ? entriesOf(value).flatMap(([key, inner]) =>
          inner === true || isObject(inner) ? [`${name}.${key}`, ...within(`${name}.${key}`, inner, levels - 1)] : [],
        )
      : [];
  // What lies within an extension is its settings, and an empty holder of extensions offers nothing.
  const isHolder = (name: string) => name === 'extensions' || name === 'experimental';
  return entriesOf(capabilities)
    .filter(([, value]) => isOn(value))
    .flatMap(([name, value]) => (isHolder(name) ? within(name, value, 1) : [name, ...within(name, value, 3)]));
}

function erasIn(all: View[], { era }: Recording): Release['eras'] {
  // A refusal may be of a wrong URL or a missing header. Unless the other era was opened, it must be about the opening.
  const isRefusal = (view: View): boolean => {
    const { status = 200, code, error } = view;
    const isAboutRequest = status < 400 || [400, 404, 405].includes(status);
    const isAboutOpening =
      code === ErrorCode.methodNotFound ||
      code === ErrorCode.unsupportedVersion ||
      /protocol.?version|initiali[sz]|session/i.test(String(error?.message));
    const isStated = era?.chosen ? (isInteger(code) ? code !== ErrorCode.internal : status >= 400) : isAboutOpening;
    return isAboutRequest && isStated && !isThrottled(view);
  };
  const handshakes = all.filter(({ method, exchange }) => method === 'initialize' && !exchange.identity);
  const probe = all.find(({ exchange }) => exchange.id === era?.probe);
  const eras: Release['eras'] = {};
  if (handshakes.some(({ result }) => typeof result?.protocolVersion === 'string')) eras.legacy = true;
  else if (handshakes[0] && isRefusal(handshakes[0])) eras.legacy = false;
  if (era?.chosen === 'modern') eras.modern = true;
  else if (probe && isRefusal(probe)) eras.modern = false;
  return eras;
}

/** Names a request so that it is the same in both eras. */
function requestName({ method, params }: View): string {
  if (method === 'initialize' || method === 'server/discover') return 'the opening request';
  return method === 'tools/call' ? `${method} ${String(params.name)}` : String(method);
}

function anonymousIn(all: View[], { era }: Recording): Release['anonymous'] {
  const outcomes = new Map<string, Set<boolean>>();
  for (const view of all) {
    const { http, status, result, exchange } = view;
    if (!http || (exchange.identity ?? 'anonymous') !== 'anonymous' || view.sent !== 'request') continue;
    if (exchange.request.headers.some(([name]) => isCredentialName(name))) continue;
    const isServedWithCredentials = exchange.identity !== undefined && era?.chosen !== undefined;
    // Otherwise a 403 may come from a firewall, and any header of the user's may be a key that has expired.
    const mayHaveKey = exchange.request.headers.some(([name]) => !isPublicHeader(name) && !/^mcp-/i.test(name));
    const refused = isServedWithCredentials ? status === 401 || status === 403 : status === 401 && !mayHaveKey;
    const served = result !== undefined && result.isError !== true;
    const name = requestName(view);
    if (served || refused) outcomes.set(name, (outcomes.get(name) ?? new Set<boolean>()).add(served));
  }
  return [...outcomes]
    .flatMap(([request, seen]) => (seen.size === 1 ? { request, served: seen.has(true) } : []))
    .sort((one, other) => (one.request < other.request ? -1 : 1));
}

export function releaseIn(recording: Recording): Release {
  const { exchanges, era, target } = recording;
  const all = exchanges.filter(({ link }) => !link).map((exchange) => viewOf(exchange, exchanges));
  const views = directViews(recording).filter(({ exchange }) => !exchange.identity && !exchange.response?.clipped);
  const opening = views.find(isOpening);
  const stated = opening?.result?.capabilities;
  const capabilities = isObject(stated) ? capabilitiesIn(stated) : undefined;
  const listings = listingsIn(views);
  const lists = LIST_METHODS.flatMap((method): Offered[] => {
    const listing = listings.find((one) => one.method === method);
    const { member, capability } = LISTS[method];
    if (listing) {
      const complete = listing.complete && listing.pages.every(({ result }) => Array.isArray(result?.[member]));
      return [{ method, items: listing.items, complete }];
    }
    const isUnknown = views.some((view) => view.method === method && view.code === ErrorCode.methodNotFound);
    return isUnknown || capabilities?.includes(capability) === false ? [{ method, items: [], complete: true }] : [];
  });
  return {
    label: target.subject,
    era: era?.chosen,
    revision: opening?.revision ?? NEWEST_LEGACY,
    eras: erasIn(all, recording),
    capabilities,
    lists,
    anonymous: anonymousIn(all, recording),
  };
}

/** Pins hold tools alone, and do not say in which revision they were listed. */
export function releaseOfPins(pins: Pin[]): Release {
  const items = pins.map(({ name, descriptor }) => ({ ...descriptor, name }));
  const digests = pins.filter(({ descriptor }) => !descriptor);
  const oldest = LEGACY_REVISIONS.at(-1) as string;
  return {
    revision: oldest,
    eras: {},
    lists: [{ method: 'tools/list', items, complete: true }],
    digests,
    anonymous: [],
  };
}
