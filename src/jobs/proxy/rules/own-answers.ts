import { isDeepStrictEqual } from 'node:util';
import type { Traffic } from '../../../judge/traffic.ts';
import { isIncidental } from '../../../judge/views.ts';
import type { JsonObject } from '../../../model/json.ts';
import { jsonText } from '../../../model/json.ts';
import { isCredentialName } from '../../../protocol/credentials.ts';
import { hasMarkers, headerValue } from '../../../protocol/headers.ts';
import { describeReply, saysTooSoon, type View } from '../../../protocol/view.ts';
import { requestFaults } from '../../server/rules/request-faults.ts';
import { Boundary, type BoundaryCheck, isNegative, type Sides } from './views.ts';

function credentialsOf({ exchange }: View): string {
  const credentials = exchange.request.headers.filter(([name]) => isCredentialName(name));
  return jsonText(
    credentials.length > 0 ? credentials.map(([name, value]) => [name.toLowerCase(), value]).sort() : exchange.identity,
  );
}

/** A cache may count a lifetime down, and take the notes of the first request off. */
const gist = ({ ttlMs, _meta, ...rest }: JsonObject): JsonObject => rest;

/** The exchanges in which the origin gave the result that this client got. */
function sourcesOf({ result, method }: View, forwarded: Sides[]): Sides[] {
  return forwarded.filter(
    ({ origin }) =>
      result && origin.result && origin.method === method && isDeepStrictEqual(gist(origin.result), gist(result)),
  );
}

/** Returns false if the client got a private result that the origin gave only to others. */
export function judgePrivacy(
  client: View,
  origin: View | undefined,
  forwarded: Sides[],
  check: BoundaryCheck,
): boolean {
  if (client.result?.cacheScope !== 'private' && origin?.result?.cacheScope !== 'private') return true;
  const isFresh = isDeepStrictEqual(origin?.result, client.result);
  const sources = isFresh
    ? []
    : sourcesOf(client, forwarded).filter((source) => source.origin.result?.cacheScope === 'private');
  const isOwn =
    sources.length === 0 || sources.some((source) => credentialsOf(source.client) === credentialsOf(client));
  return check('proxy.private-cache', isOwn, () => ({
    message: 'the proxy served a private result that the origin had given to another identity',
    boundary: Boundary.intermediary,
  }));
}

function mayComeFromCache(client: View, forwarded: Sides[]): boolean {
  const sources = sourcesOf(client, forwarded);
  // What no origin gave in this recording may have been stored before it began.
  if (sources.length === 0) return Number(client.result?.ttlMs) > 0;
  const keyOf = ({ params: { _meta, futureMember, ...key } }: View): JsonObject => key;
  return sources.some(
    (source) => Number(source.origin.result?.ttlMs) > 0 && isDeepStrictEqual(keyOf(source.client), keyOf(client)),
  );
}

/** Whether a proxy has no ground to refuse the request. */
function isBeyondReproach(view: View, traffic: Traffic): boolean {
  const { identity, case: name, era, request } = view.exchange;
  // A proxy may serve one era only, and offer no GET stream or DELETE.
  const opensOtherEra = view.method === 'initialize' && era !== (traffic.recording.era?.chosen ?? era);
  const isMessage =
    ['request', 'notification', 'response'].includes(view.sent) && !request.path?.includes('/.well-known/');
  const faults = requestFaults(view, traffic).filter(({ rule }) => rule || !name.startsWith('proxy-'));
  return isMessage && !opensOtherEra && !isNegative(view.exchange) && !identity && faults.length === 0;
}

/** Judges a reply that the proxy gave without asking the origin. */
export function judgeOwnAnswer(client: View, traffic: Traffic, forwarded: Sides[], check: BoundaryCheck): void {
  const { status = 0, exchange } = client;
  const detail = (message: string) => () => ({ message, actual: describeReply(client) });
  // A keep-alive connection may close just as it is used, and the request is then sent again.
  const wasRaced = exchange.end === 'reset' && isIncidental(exchange) && !exchange.response;
  const wasTooSoon = exchange.waited ?? saysTooSoon(client);
  if (exchange.end === 'cancelled' || wasRaced || wasTooSoon || (status >= 300 && status < 400)) return;
  if (client.sent === 'notification' && status < 300)
    check('proxy.notification-reply', client.messages.length === 0, detail('the proxy replied to a notification'));
  if (client.result) {
    check(
      'proxy.forwarded',
      mayComeFromCache(client, forwarded),
      detail('the proxy gave a result that no cache may give for this request'),
    );
  } else if (isBeyondReproach(client, traffic)) {
    const isEncoded = exchange.request.headers.some(([name, value]) => /^mcp-/i.test(name) && hasMarkers(value));
    const rule =
      client.modern && isEncoded && status === 400 && !exchange.case.startsWith('proxy-')
        ? 'proxy.decode-before-use'
        : 'proxy.forwarded';
    // A variation on a served request has an expectation of its own, which says what refusals are fair.
    if (exchange.twin === undefined || rule === 'proxy.decode-before-use')
      check(rule, false, detail('a well-formed request did not reach the origin'));
  } else if (requestFaults(client, traffic).length > 0 && status > 0) {
    check(
      'proxy.validation-status',
      status >= 400,
      detail('the proxy refused a faulty request with a status of success'),
    );
  }
}

/** `origin` is undefined when the proxy answered by itself. */
export function judgeRedirect(client: View, origin: View | undefined, traffic: Traffic, check: BoundaryCheck): void {
  const { status = 0, exchange } = client;
  const locationOf = (view: View | undefined) => headerValue(view?.exchange.response?.headers, 'location');
  if (status < 300 || status >= 400 || (locationOf(client) ?? locationOf(origin)) === undefined) return;
  const blame = (isOrigins: boolean): string => {
    if (!origin) return Boundary.intermediary;
    return isOrigins ? Boundary.origin : Boundary.response;
  };
  if (exchange.request.method !== 'GET')
    check('proxy.redirect', status === 307 || status === 308, () => ({
      message: 'a client follows this redirect with GET, and so loses its request',
      actual: `HTTP ${status}`,
      boundary: blame(origin?.status === status),
    }));
  const host = headerValue(exchange.request.headers, 'host');
  const front = URL.parse(traffic.fromFile ? `http://${host ?? 'proxy.invalid'}` : traffic.recording.target.name);
  const location = locationOf(client);
  const next = location === undefined ? null : URL.parse(location, front?.href);
  // A transcript without a Host header does not tell which address the client used.
  if (!front || (traffic.fromFile && !host && next)) return;
  const isUpgrade = next?.protocol === 'https:' && front.protocol === 'http:' && next.hostname === front.hostname;
  const hostAtOrigin = headerValue(origin?.exchange.request.headers, 'host');
  check('proxy.redirect', next?.origin === front.origin || isUpgrade, () => ({
    message: 'the redirect does not lead to the address that the client used',
    expected: front.origin,
    actual: location,
    // An origin can only name the address that the proxy gave it.
    boundary: blame(locationOf(origin) === location && next?.host !== hostAtOrigin),
  }));
}
