import { isObject, type JsonObject, parseJson } from '../model/json.ts';
import type { Trip } from '../model/wire.ts';
import { headerValue } from './headers.ts';
import { isLoopbackUrl } from './loopback.ts';

// Facts of OAuth that both the requests and the rules need.

/** The labels under which the requests of the authorization chain are recorded. */
export const Step = {
  resourceMetadata: 'resource metadata',
  issuerMetadata: 'issuer metadata',
  clientCredentials: 'client credentials',
  refresh: 'refresh',
  registration: 'registration',
  codeOnlyRegistration: 'registration for authorization_code alone',
  authorization: 'authorization',
  foreignRedirect: 'foreign redirect URI',
  code: 'code',
  reusedCode: 'reused code',
  wrongVerifier: 'wrong verifier',
  cleanUp: 'clean-up',
} as const;

/** Holds the requests by which a run obtains and renews its tokens. */
export const SIGN_IN_CASE = 'golden-sign-in';

export const MAX_REDIRECTS = 5;
/** Nobody owns this name, so nothing that is addressed to it arrives anywhere. */
export const FOREIGN_ORIGIN = 'https://mcp-conform.invalid';

export const withoutSlash = (text: string): string => text.replace(/\/$/, '');

export function webUrl(text: unknown): URL | undefined {
  const url = typeof text === 'string' && /^https?:\/\//i.test(text) && URL.parse(text);
  return url || undefined;
}

/** Plain HTTP is allowed on loopback only. */
export const isSecure = (url: URL): boolean => url.protocol === 'https:' || isLoopbackUrl(url.href);

/** For an issuer that a person typed. The specification's own comparison is exact. */
export function isSameIssuer(one: unknown, other: string): boolean {
  const url = webUrl(one);
  return url !== undefined && withoutSlash(url.href) === withoutSlash(webUrl(other)?.href ?? '');
}

const at = ({ origin }: URL, paths: string[]): URL[] => [...new Set(paths)].map((path) => new URL(origin + path));

/** In the order in which a client tries them. */
export function resourceMetadataUrls(endpoint: URL): URL[] {
  const root = '/.well-known/oauth-protected-resource';
  return at(endpoint, [root + withoutSlash(endpoint.pathname), root]);
}

/** In the order in which a client tries them. */
export function issuerMetadataUrls(issuer: URL): URL[] {
  const [path, openId] = [withoutSlash(issuer.pathname), '/.well-known/openid-configuration'];
  return at(issuer, [`/.well-known/oauth-authorization-server${path}`, openId + path, path + openId]);
}

/** Whether a resource's path is that of the endpoint, or of something that holds it. */
export const coversPath = (resource: URL, endpoint: URL): boolean =>
  `${withoutSlash(endpoint.pathname)}/`.startsWith(`${withoutSlash(resource.pathname)}/`);

export function redirectOf({ response }: Trip, from: URL): URL | undefined {
  const location = headerValue(response?.headers, 'location');
  const redirects = [301, 302, 303, 307, 308].includes(response?.status ?? 0);
  return (redirects && location !== undefined && URL.parse(location, from.href)) || undefined;
}

/** Such an exchange says nothing about what the request deserved. */
export const isOutage = ({ response, end }: Trip): boolean =>
  end !== 'complete' || [429, 502, 503, 504].includes(response?.status ?? 502);

export function bodyOf({ response }: Trip): JsonObject | undefined {
  const value = parseJson(response?.body ?? '');
  return isObject(value) ? value : undefined;
}

export const documentOf = (trip: Trip): JsonObject | undefined =>
  trip.response?.status === 200 ? bodyOf(trip) : undefined;

/** Some hosts answer every path with the same JSON, which is no metadata. */
export function issuerDocumentOf(trip: Trip): JsonObject | undefined {
  const document = documentOf(trip);
  return ['issuer', 'authorization_endpoint', 'token_endpoint'].some((key) => document?.[key]) ? document : undefined;
}

/** RFC 8414: an issuer that lists no grant types offers the authorization code. */
export const offersCodes = ({ grant_types_supported: grants }: JsonObject): boolean =>
  !Array.isArray(grants) || grants.includes('authorization_code');
