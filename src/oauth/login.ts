import { UsageError } from '../model/errors.ts';
import type { Header, Trip } from '../model/wire.ts';
import { isSameIssuer, isSecure, Step } from '../protocol/oauth.ts';
import { authorizationRequest, type Browse, openCallback, withOfflineAccess } from './authorize.ts';
import { type ClientCredentials, configuredClient, type Issuer, OAuthClient, register } from './client.ts';
import { discoverIssuer, discoverProtection, isOwnIssuer } from './discovery.ts';
import { type Ask, assertAnswered, OAuthError } from './http.ts';
import type { OAuthSettings } from './settings.ts';
import type { Login } from './store.ts';

export interface LoginOptions {
  endpoint: URL;
  settings: Partial<OAuthSettings>;
  /** An earlier sign-in, whose registered client may serve again. */
  earlier?: Login;
  ask: Ask;
  /** Sends the endpoint an MCP request. */
  knock(headers: Header[]): Promise<Trip>;
  say(line: string): void;
  /** Whether the user lets us register a client. */
  mayRegister(issuer: string): Promise<boolean>;
  browse: Browse;
  signal: AbortSignal;
}

function chooseIssuer(listed: string[], refusal: Trip, { endpoint, settings }: LoginOptions): string {
  const status = refusal.response?.status;
  if (!settings.issuer && listed.length === 0 && status !== 401)
    throw new OAuthError(`the server asks for no token (HTTP ${status}) and names no authorization server`);
  // Before resource metadata existed, a server was its own issuer.
  const issuer = settings.issuer ?? listed[0] ?? endpoint.origin;
  if (isSecure(new URL(issuer))) return issuer;
  throw new OAuthError(`the issuer ${issuer} uses plain HTTP, which is allowed on loopback only`);
}

/** The client that the user named, or else the one that we registered last time. */
async function knownClient(
  issuer: string,
  { settings, earlier }: LoginOptions,
): Promise<ClientCredentials | undefined> {
  if (settings.clientId) return configuredClient(settings);
  const fits = earlier?.redirectUri && (settings.redirectUri ?? earlier.redirectUri) === earlier.redirectUri;
  return fits && !settings.register && isSameIssuer(earlier.issuer, issuer) ? earlier : undefined;
}

async function assertMayRegister({ metadata }: Issuer, options: LoginOptions): Promise<void> {
  const document = metadata.client_id_metadata_document_supported
    ? ', or the URL of a client ID metadata document'
    : '';
  const otherwise = `give --client-id with a client that it knows${document}`;
  if (!metadata.registration_endpoint) throw new UsageError(`the issuer registers no clients: ${otherwise}`);
  if (!options.settings.register && !(await options.mayRegister(String(metadata.issuer))))
    throw new UsageError(`signing in needs a client: add --register to register one at the issuer, or ${otherwise}`);
}

/** The authorization code flow with PKCE and a loopback redirect. */
export async function logIn(options: LoginOptions): Promise<Login> {
  const { endpoint, settings, ask, say } = options;
  const refusal = await options.knock([]);
  if (!refusal.response) assertAnswered(refusal, endpoint, 'the server');
  const protection = await discoverProtection((url) => ask(Step.resourceMetadata, url), endpoint, refusal);
  if (protection.elsewhere && protection.issuers.length === 0 && !settings.issuer)
    throw new OAuthError(`the server's metadata is at ${protection.elsewhere}, which is not asked: give --issuer`);
  const name = chooseIssuer(protection.issuers, refusal, options);
  const resource = settings.resource ?? protection.resource;
  say(`Issuer:   ${name}`);
  say(`Resource: ${resource}`);

  const issuer = { ask, metadata: await discoverIssuer(ask, name, isOwnIssuer(name, protection)) };
  const wanted = withOfflineAccess({ resource, scope: settings.scope ?? protection.scope }, issuer.metadata);
  if (wanted.scope) say(`Scope:    ${wanted.scope}`);
  const known = await knownClient(name, options);
  if (!known) await assertMayRegister(issuer, options);
  else if (known.redirectUri) say('Client:   the one registered last time; if the issuer has lost it, add --register');
  const callback = await openCallback(known?.redirectUri ?? settings.redirectUri);
  try {
    const { redirectUri } = callback;
    const credentials = known ?? (await register(issuer, redirectUri, wanted));
    const client = new OAuthClient(issuer, credentials);
    const request = await authorizationRequest(client, wanted, redirectUri);
    const token = await client.redeem(await callback.authorize(request, options.browse, options.signal), wanted);
    if ((await options.knock([['Authorization', `Bearer ${token.accessToken}`]])).response?.status === 401)
      throw new OAuthError(`the server answers 401 to the token that ${name} gave for ${resource}`);
    const { clientId, clientSecret } = credentials;
    return { issuer: name, resource, clientId, ...(!settings.clientId && { clientSecret, redirectUri }), ...token };
  } finally {
    await callback.close();
  }
}
