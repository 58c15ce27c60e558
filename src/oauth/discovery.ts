import { arrayOf, type JsonObject } from '../model/json.ts';
import type { Trip } from '../model/wire.ts';
import { bearerChallenge } from '../protocol/challenge.ts';
import {
  coversPath,
  documentOf,
  isOutage,
  isSameIssuer,
  issuerDocumentOf,
  issuerMetadataUrls,
  resourceMetadataUrls,
  Step,
  webUrl,
  withoutSlash,
} from '../protocol/oauth.ts';
import { type Ask, assertAnswered, follow, OAuthError } from './http.ts';

/** What a resource server says about the way to a token. */
export interface Protection {
  /** What to send as `resource`. */
  resource: string;
  scope?: string;
  issuers: string[];
  /** Another origin that the metadata is said to be at. It was not asked. */
  elsewhere?: string;
}

/** A target must not get a token for somebody else's API by naming that API as its resource. */
export function resourceOf(endpoint: URL, claimed?: unknown): string {
  const url = webUrl(claimed);
  const isOwn = url?.origin === endpoint.origin && coversPath(url, endpoint) && !url.hash;
  return isOwn ? (claimed as string) : endpoint.origin + (endpoint.pathname === '/' ? '' : endpoint.pathname);
}

/** Reads the resource metadata from the URL in the challenge or a well-known one, but only on the endpoint's origin. */
export async function discoverProtection(
  get: (url: URL) => Promise<Trip>,
  endpoint: URL,
  refusal: Trip,
): Promise<Protection> {
  const challenge = bearerChallenge(refusal.response?.headers);
  const pointer = webUrl(challenge?.get('resource_metadata'));
  let elsewhere = pointer?.origin === endpoint.origin ? undefined : pointer?.origin;
  let document: JsonObject | undefined;
  const urls = [...(pointer && !elsewhere ? [pointer] : []), ...resourceMetadataUrls(endpoint)];
  for (const href of new Set(urls.map((url) => url.href))) {
    const { trip, onwards } = await follow(get, new URL(href));
    if (onwards && onwards.origin !== endpoint.origin) elsewhere ??= onwards.origin;
    document = documentOf(trip);
    if (document) break;
  }
  const texts = (key: string) => arrayOf(document?.[key]).filter((item) => typeof item === 'string');
  return {
    resource: resourceOf(endpoint, document?.resource),
    scope: challenge?.get('scope') || texts('scopes_supported').join(' ') || undefined,
    issuers: texts('authorization_servers').filter(webUrl),
    elsewhere,
  };
}

/** Tries the well-known URLs in the specification's order. Throws only if the issuer does not answer. */
export async function fetchIssuerMetadata(ask: Ask, issuer: string): Promise<JsonObject | undefined> {
  for (const url of issuerMetadataUrls(new URL(issuer))) {
    const { trip } = await follow((next) => ask(Step.issuerMetadata, next), url);
    assertAnswered(trip, url);
    if (isOutage(trip))
      throw new OAuthError(`the issuer is not available: ${url.href} answers HTTP ${trip.response?.status}`);
    const document = issuerDocumentOf(trip);
    if (document) return document;
  }
  return undefined;
}

/** Before resource metadata existed, a server was its own issuer. */
export function isOwnIssuer(issuer: string, protection: Protection | undefined): boolean {
  return protection?.issuers.length === 0 && isSameIssuer(issuer, new URL(protection.resource).origin);
}

/** What the first revision with OAuth has a client assume of a server that publishes no metadata. */
const defaultMetadata = ({ origin }: URL): JsonObject => ({
  issuer: origin,
  authorization_endpoint: `${origin}/authorize`,
  token_endpoint: `${origin}/token`,
  registration_endpoint: `${origin}/register`,
  token_endpoint_auth_methods_supported: ['client_secret_post', 'client_secret_basic'],
  code_challenge_methods_supported: ['S256'],
});

/** Metadata that a client may act on. Only a server that is its own issuer may do without publishing any. */
export async function discoverIssuer(ask: Ask, issuer: string, isOwn: boolean): Promise<JsonObject> {
  const metadata = await fetchIssuerMetadata(ask, issuer);
  if (!metadata && isOwn) return defaultMetadata(new URL(issuer));
  if (!metadata) {
    const tried = issuerMetadataUrls(new URL(issuer)).join(' or ');
    throw new OAuthError(`the issuer ${issuer} has no metadata at ${tried}`);
  }
  if (isSameIssuer(metadata.issuer, issuer)) return metadata;
  const named = JSON.stringify(metadata.issuer ?? null).slice(0, 200);
  throw new OAuthError(`the metadata of ${withoutSlash(issuer)} is that of another issuer: ${named}`);
}
