import { decodeJwt } from 'jose';
import { FOREIGN_ORIGIN, isSameIssuer } from '../protocol/oauth.ts';
import { Bearer, isDue, type Token } from './bearer.ts';
import { type ClientCredentials, OAuthClient, type Wanted } from './client.ts';
import { discoverIssuer, isOwnIssuer, type Protection } from './discovery.ts';
import { type Ask, OAuthError } from './http.ts';
import type { OAuthSettings } from './settings.ts';
import { type Login, readLogin, saveLogin } from './store.ts';

/** How a run got in. */
export interface Access {
  issuer: string;
  wanted: Wanted;
  credentials: ClientCredentials;
  bearer: Bearer;
  /** Obtains one of the tokens that the `auth` config names, if the issuer gives one that is fit for its test. */
  obtain(name: string): Promise<Bearer | undefined>;
}

/** Servers allow for a clock that is this far off. */
const CLOCK_SKEW_MS = 5 * 60_000;

/** Undefined for a token that is no JWT. */
function audiencesOf({ accessToken }: Token): string[] | undefined {
  try {
    return [decodeJwt(accessToken).aud ?? []].flat().map(String);
  } catch {
    return undefined;
  }
}

/** The audiences of the tokens for our resource and for another one. */
export type OnAudiences = (audiences: { own: string[]; other: string[] }) => void;

/** Only a refusal is an answer. An issuer that has gone away is no reason to leave a test out. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof OAuthError && error.code) return undefined;
  throw error;
}

export async function accessByClientCredentials(
  ask: Ask,
  settings: OAuthSettings,
  credentials: ClientCredentials,
  named: Protection,
  onAudiences: OnAudiences,
): Promise<Access> {
  const { issuer, otherResource, narrowScope, broaderScope } = settings;
  const metadata = await discoverIssuer(ask, issuer, isOwnIssuer(issuer, named));
  const client = new OAuthClient({ ask, metadata }, credentials);
  const wanted = { resource: settings.resource ?? named.resource, scope: settings.scope ?? named.scope };
  const bearerFor = async (change?: Partial<Wanted>): Promise<Bearer> => {
    const obtain = () => client.clientCredentials({ ...wanted, ...change });
    return new Bearer(await obtain(), obtain);
  };
  const bearer = await bearerFor().catch((error) => {
    // A server lists the scopes of all its callers, and this client may have only some of them.
    if (error.code !== 'invalid_scope' || settings.scope !== undefined) throw error;
    wanted.scope = undefined;
    return bearerFor();
  });

  const upperCase = wanted.resource.replace(/^\w+:\/\/[^/]*/, (origin) => origin.toUpperCase());
  const ways: Record<string, () => Promise<Bearer | undefined>> = {
    disposableToken: () => bearerFor(),
    narrowToken: async () => (narrowScope ? bearerFor({ scope: narrowScope }) : undefined),
    broaderToken: async () => (broaderScope ? bearerFor({ scope: broaderScope }) : undefined),
    async upperCaseAudienceToken() {
      const other = audiencesOf(bearer.token) && (await bearerFor({ resource: upperCase }));
      return other && audiencesOf(other.token)?.includes(upperCase) ? other : undefined;
    },
    // An issuer may ignore `resource`, and the server is then right to accept the token.
    async foreignAudienceToken() {
      const own = audiencesOf(bearer.token);
      if (!own && !otherResource) return undefined;
      const foreign = await bearerFor({ resource: otherResource ?? `${FOREIGN_ORIGIN}/mcp` });
      const other = audiencesOf(foreign.token);
      if (!own || !other) return otherResource ? foreign : undefined;
      onAudiences({ own, other });
      return other.length > 0 && !other.some((audience) => own.includes(audience)) ? foreign : undefined;
    },
  };
  return { issuer, wanted, credentials, bearer, obtain: async (name) => ways[name]?.().catch(unlessRefused) };
}

/** The issuer is asked nothing until the token has to be renewed. */
export function accessByLogin(ask: Ask, endpoint: URL, login: Login, credentials: ClientCredentials): Access {
  const { issuer, resource, expiresAt = Number.POSITIVE_INFINITY } = login;
  const again = (cause: string, how = '') => new OAuthError(`${cause}; run mcp-conform login again${how}`);
  let client: OAuthClient | undefined;
  const refresh = async (old: Token): Promise<Token> => {
    // Another run may have refreshed meanwhile, and a refresh token may be good for one use only.
    const stored = readLogin(endpoint);
    if (!stored || stored.clientId !== login.clientId || !isSameIssuer(stored.issuer, issuer))
      throw again('the sign-in was forgotten or replaced');
    if (stored.accessToken !== old.accessToken && !isDue(stored)) return stored;
    if (!stored.refreshToken) throw again('the issuer gave no refresh token');
    const isOwn = isSameIssuer(issuer, endpoint.origin);
    client ??= new OAuthClient({ ask, metadata: await discoverIssuer(ask, issuer, isOwn) }, credentials);
    const token = await client.refresh(stored.refreshToken, { resource }).catch((error) => {
      if (!(error instanceof OAuthError && error.code)) throw error;
      // A plain login would use the same client again.
      const isClientLost = login.redirectUri && ['invalid_client', 'unauthorized_client'].includes(error.code);
      throw again(error.message, isClientLost ? ' with --register' : '');
    });
    saveLogin(endpoint, { ...stored, ...token, refreshToken: token.refreshToken ?? stored.refreshToken });
    return token;
  };
  const kept = { ...login, expiresAt: undefined };
  const expired = Date.now() > expiresAt + CLOCK_SKEW_MS ? new Bearer(kept, async () => kept) : undefined;
  const obtain: Access['obtain'] = async (name) => (name === 'expiredToken' ? expired : undefined);
  return { issuer, wanted: { resource }, credentials, bearer: new Bearer(login, refresh), obtain };
}
