import { createPrivateKey, type KeyObject } from 'node:crypto';
import * as oauth from 'oauth4webapi';
import { messageOf, UsageError } from '../model/errors.ts';
import { arrayOf, type JsonObject, jsonText } from '../model/json.ts';
import { TOOL_NAME } from '../model/package.ts';
import type { Trip } from '../model/wire.ts';
import { isLoopbackUrl } from '../protocol/loopback.ts';
import { bodyOf, isSecure, Step, webUrl } from '../protocol/oauth.ts';
import { readText } from '../yaml/files.ts';
import type { Token } from './bearer.ts';
import { type Ask, assertAnswered, OAuthError } from './http.ts';
import { isPem, type OAuthSettings } from './settings.ts';

/** An authorization server, and the way to it. */
export interface Issuer {
  metadata: JsonObject;
  ask: Ask;
}

export interface ClientCredentials {
  clientId: string;
  clientSecret?: string;
  signingKey?: oauth.PrivateKey;
  /** The one that we registered for it. */
  redirectUri?: string;
}

export interface Wanted {
  resource: string;
  scope?: string;
}

/** An authorization response, and the request that it answers. */
export interface Authorization {
  parameters: URLSearchParams;
  state: string;
  verifier: string;
  redirectUri: string;
}

const CURVES: Record<string, string> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

function algorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject) {
  if (type === 'rsa') return { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  return type === 'ec' ? { name: 'ECDSA', namedCurve: CURVES[details?.namedCurve ?? ''] } : { name: 'Ed25519' };
}

async function readSigningKey(given: string, kid?: string): Promise<oauth.PrivateKey> {
  const pem = isPem(given) ? given : readText(given);
  try {
    const key = createPrivateKey(pem);
    const bytes = key.export({ type: 'pkcs8', format: 'der' });
    return { kid, key: await crypto.subtle.importKey('pkcs8', bytes, algorithmOf(key), false, ['sign']) };
  } catch {
    throw new UsageError('oauth.privateKey is not an unencrypted RSA, EC or Ed25519 private key in PEM');
  }
}

export async function configuredClient(settings: Partial<OAuthSettings>): Promise<ClientCredentials | undefined> {
  const { clientId, clientSecret, privateKey, keyId } = settings;
  const signingKey = privateKey === undefined ? undefined : await readSigningKey(privateKey, keyId);
  return clientId === undefined ? undefined : { clientId, clientSecret, signingKey };
}

/** An issuer may send us to another origin, but not to plain HTTP, nor from outside to this machine. */
export function endpointOf({ metadata }: Issuer, name: string, value: unknown = metadata[name]): URL {
  const url = webUrl(value);
  if (!url) throw new OAuthError(`the issuer's metadata has no absolute ${name}`);
  if (isSecure(url) && (!isLoopbackUrl(url.href) || isLoopbackUrl(String(metadata.issuer)))) return url;
  throw new OAuthError(`the issuer's ${name} is at ${url.origin}, which is not a safe place for credentials`);
}

/** `what` must not end in a word like "token", since redaction would take the error code after it for one. */
export function refusalOf(what: string, { error, error_description: why }: JsonObject, status?: number): OAuthError {
  const code = typeof error === 'string' ? error.slice(0, 100) : undefined;
  const said = [code ?? `HTTP ${status}`, typeof why === 'string' && why.length <= 300 && `(${why})`].filter(Boolean);
  return new OAuthError(`${what}: ${said.join(' ')}`, code);
}

/** Has the library make a request to an endpoint, and sends it our way. */
async function send(
  issuer: Issuer,
  name: string,
  label: string,
  make: (server: oauth.AuthorizationServer, options: object) => Promise<Response>,
): Promise<Trip> {
  const url = endpointOf(issuer, name);
  let trip!: Trip;
  await make(issuer.metadata as oauth.AuthorizationServer, {
    [oauth.allowInsecureRequests]: true,
    async [oauth.customFetch](_: string, { method, headers, body }: oauth.CustomFetchOptions<'POST', unknown>) {
      const own = Object.entries(headers).filter(([header]) => header !== 'user-agent');
      trip = await issuer.ask(label, url, { method, headers: own, body: String(body) });
      return new Response();
    },
  });
  assertAnswered(trip, url);
  return trip;
}

/** Registers a public client. `remove` undoes that, where the issuer offers a way. */
export async function register(issuer: Issuer, redirectUri: string, { scope }: Wanted, codeOnly = false) {
  const offered = issuer.metadata.grant_types_supported;
  const refreshes = !codeOnly && (!Array.isArray(offered) || offered.includes('refresh_token'));
  const wish = {
    client_name: TOOL_NAME,
    application_type: 'native',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', ...(refreshes ? ['refresh_token'] : [])],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
    scope,
  };
  const label = codeOnly ? Step.codeOnlyRegistration : Step.registration;
  const trip = await send(issuer, 'registration_endpoint', label, (server, options) =>
    oauth.dynamicClientRegistrationRequest(server, wish, options),
  );
  const [status = 0, body = {}] = [trip.response?.status, bodyOf(trip)];
  const { client_id: clientId, client_secret: secret, registration_access_token: token } = body;
  if (status >= 300 || typeof clientId !== 'string' || clientId === '')
    throw refusalOf('the issuer did not register a client', body, status);
  const isPublic = body.token_endpoint_auth_method === 'none' || typeof secret !== 'string' || secret === '';
  const remove = async (): Promise<void> => {
    const url = webUrl(body.registration_client_uri);
    if (url?.origin !== endpointOf(issuer, 'registration_endpoint').origin || typeof token !== 'string') return;
    await issuer.ask(Step.cleanUp, url, { method: 'DELETE', headers: [['Authorization', `Bearer ${token}`]] });
  };
  return { clientId, clientSecret: isPublic ? undefined : secret, remove };
}

/** Metadata says which ways of sending a secret an issuer knows, but not which of them a client was given. */
function waysToAuthenticate({ metadata }: Issuer, { clientSecret, signingKey }: ClientCredentials): oauth.ClientAuth[] {
  if (signingKey) return [oauth.PrivateKeyJwt(signingKey)];
  if (!clientSecret) return [oauth.None()];
  const known = arrayOf(metadata.token_endpoint_auth_methods_supported);
  const [post, basic] = [oauth.ClientSecretPost(clientSecret), oauth.ClientSecretBasic(clientSecret)];
  if (!known.includes('client_secret_post')) return [basic];
  return known.includes('client_secret_basic') ? [post, basic] : [post];
}

/** Obtains tokens for one client from one issuer. */
export class OAuthClient {
  readonly #client: oauth.Client;
  #ways: oauth.ClientAuth[];

  constructor(
    readonly issuer: Issuer,
    readonly credentials: ClientCredentials,
  ) {
    this.#client = { client_id: credentials.clientId };
    this.#ways = waysToAuthenticate(issuer, credentials);
  }

  clientCredentials({ resource, scope }: Wanted): Promise<Token> {
    return this.#grant(Step.clientCredentials, (server, way, options) =>
      oauth.clientCredentialsGrantRequest(server, this.#client, way, { resource, ...(scope && { scope }) }, options),
    );
  }

  refresh(refreshToken: string, { resource }: Wanted): Promise<Token> {
    const additionalParameters = { resource };
    return this.#grant(Step.refresh, (server, way, options) =>
      oauth.refreshTokenGrantRequest(server, this.#client, way, refreshToken, { ...options, additionalParameters }),
    );
  }

  async redeem(authorization: Authorization, { resource }: Wanted, label: string = Step.code): Promise<Token> {
    const { redirectUri, verifier } = authorization;
    const [parameters, additionalParameters] = [this.assertGranted(authorization), { resource }];
    return this.#grant(label, (server, way, options) =>
      oauth.authorizationCodeGrantRequest(server, this.#client, way, parameters, redirectUri, verifier, {
        ...options,
        additionalParameters,
      }),
    );
  }

  /** Returns the parameters of a response that holds a code, and that answers our request. */
  assertGranted({ parameters, state }: Authorization): URLSearchParams {
    try {
      const server = this.issuer.metadata as oauth.AuthorizationServer;
      const valid = oauth.validateAuthResponse(server, this.#client, parameters, state);
      if (valid.getAll('code').length === 1 && valid.get('code')) return valid;
      throw new Error('it does not hold one code');
    } catch (error) {
      if (!(error instanceof oauth.AuthorizationResponseError))
        throw new OAuthError(`the issuer's authorization response cannot be trusted: ${messageOf(error)}`);
      const what =
        error.error === 'access_denied' ? 'consent was refused' : 'the issuer refused the authorization request';
      throw refusalOf(what, Object.fromEntries(parameters));
    }
  }

  async #grant(
    label: string,
    make: (server: oauth.AuthorizationServer, way: oauth.ClientAuth, options: object) => Promise<Response>,
  ): Promise<Token> {
    const [way, ...others] = this.#ways as [oauth.ClientAuth];
    const askedAt = Date.now();
    const trip = await send(this.issuer, 'token_endpoint', label, (server, options) => make(server, way, options));
    const [status, body = {}] = [trip.response?.status, bodyOf(trip)];
    if (body.error === 'invalid_client' || (status === 401 && body.error === undefined)) {
      this.#ways = others.length > 0 ? others : [way];
      if (others.length > 0) return this.#grant(label, make);
      const { clientId, clientSecret, signingKey } = this.credentials;
      const proof = signingKey ? ' or its key' : clientSecret ? ' or its secret' : '';
      throw refusalOf(`the issuer does not accept the client ${clientId}${proof}`, body, status);
    }
    if (status !== 200 || body.error) throw refusalOf('the issuer refused the token request', body, status);
    this.#ways = [way];
    return this.#tokenIn(body, askedAt);
  }

  async #tokenIn(body: JsonObject, askedAt: number): Promise<Token> {
    // We use no ID token, and some issuers write null for a member that they leave out.
    const used = Object.entries(body).filter(([key, value]) => key !== 'id_token' && value !== null && value !== '');
    const server = this.issuer.metadata as oauth.AuthorizationServer;
    const given = await oauth
      .processGenericTokenEndpointResponse(server, this.#client, new Response(jsonText(Object.fromEntries(used))))
      .catch((error) => {
        throw new OAuthError(`the issuer's token response cannot be used: ${messageOf(error)}`);
      });
    if (given.token_type !== 'bearer' || /[^!-~]/.test(given.access_token))
      throw new OAuthError('the issuer gave a token that cannot be sent as a Bearer token');
    return {
      accessToken: given.access_token,
      refreshToken: given.refresh_token,
      issuedAt: askedAt,
      expiresAt: given.expires_in ? Math.round(askedAt + given.expires_in * 1000) : undefined,
    };
  }
}
