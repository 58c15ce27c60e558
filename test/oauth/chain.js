// A real authorization chain on loopback: oidc-provider, in front of a server built with the 2.x SDK.
import { generateKeyPairSync } from 'node:crypto';
import { toNodeHandler } from '@modelcontextprotocol/node';
import * as sdk from '@modelcontextprotocol/server';
import { createLocalJWKSet, jwtVerify } from 'jose';
import Provider, { errors } from 'oidc-provider';
import { createServer } from '../../examples/sdk-server/server.js';
import { listen } from '../../src/transport/listener.ts';

export const SECRET = 'a secret/with+odd:characters-7Qx';
export const CLIENT = { clientId: 'ci', clientSecret: SECRET };
export const CLIENT_DOCUMENT = 'https://client.invalid/mcp-conform.json';

const keyPair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const jwk = (key, kid) => ({ ...key.export({ format: 'jwk' }), kid });
const [signing, clientKey] = [keyPair(), keyPair()];
export const CLIENT_PEM = clientKey.privateKey.export({ type: 'pkcs8', format: 'pem' });

const machine = { grant_types: ['client_credentials'], response_types: [], redirect_uris: [] };
const native = {
  application_type: 'native',
  token_endpoint_auth_method: 'none',
  grant_types: ['authorization_code', 'refresh_token'],
  redirect_uris: ['http://127.0.0.1/callback'],
};

function providerAt(issuer, url, { seconds = 600, audienceOf = (resource) => resource }) {
  return new Provider(issuer, {
    clients: [
      { ...machine, client_id: 'ci', client_secret: SECRET },
      {
        ...machine,
        client_id: 'keyed',
        token_endpoint_auth_method: 'private_key_jwt',
        jwks: { keys: [jwk(clientKey.publicKey, 'one')] },
      },
      { ...native, client_id: 'desktop' },
    ],
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    jwks: { keys: [jwk(signing.privateKey, 'signing')] },
    cookies: { keys: ['for the tests'] },
    scopes: ['openid', 'offline_access', 'mcp', 'other'],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    renderError: (context, { error }) => Object.assign(context, { body: error }),
    // The only thing that it fetches is the client ID metadata document, which is served from here.
    fetch: async () => Response.json({ ...native, client_id: CLIENT_DOCUMENT, client_name: 'A client' }),
    ttl: {
      AccessToken: seconds,
      ClientCredentials: seconds,
      Interaction: 600,
      Session: 600,
      Grant: 600,
      RefreshToken: 600,
    },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      registration: { enabled: true },
      registrationManagement: { enabled: true },
      clientIdMetadataDocument: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo(_, resource) {
          const audience = audienceOf(resource, url);
          if (!audience) throw new errors.InvalidTarget();
          return { audience, scope: 'mcp other', accessTokenFormat: 'jwt', jwt: { sign: { alg: 'ES256' } } };
        },
      },
    },
  });
}

/** Signs in and consents in one step: at once, or when a person has chosen. */
async function interact(provider, request, response, asksPerson) {
  const { params } = await provider.interactionDetails(request, response);
  const choice = asksPerson ? new URL(request.url, provider.issuer).searchParams.get('choice') : 'allow';
  if (!choice) {
    const page =
      '<form><button name=choice value=allow>Allow</button><button name=choice value=deny>Deny</button></form>';
    return response.writeHead(200, { 'content-type': 'text/html' }).end(page);
  }
  if (choice === 'deny') return provider.interactionFinished(request, response, { error: 'access_denied' });
  const grant = new provider.Grant({ accountId: 'ada', clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId: 'ada' }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

function resourceServer(url, issuer, chain, { checksAudience = true, onRequest }) {
  const keys = createLocalJWKSet({ keys: [jwk(signing.publicKey, 'signing')] });
  const verifyAccessToken = async (token) => {
    const { payload } = await jwtVerify(token, keys, { issuer }).catch(() => ({}));
    const isOurs = payload && (!checksAudience || URL.parse(payload.aud)?.href === url);
    if (!isOurs || chain.revoked.has(token)) throw new sdk.OAuthError(sdk.OAuthErrorCode.InvalidToken, 'Not valid');
    return { token, clientId: payload.client_id, scopes: payload.scope?.split(' ') ?? [], expiresAt: payload.exp };
  };
  const resourceServerUrl = new URL(url);
  const authorize = sdk.requireBearerAuth({
    verifier: { verifyAccessToken },
    requiredScopes: ['mcp'],
    resourceMetadataUrl: sdk.getOAuthProtectedResourceMetadataUrl(resourceServerUrl),
  });
  const mcp = sdk.createMcpHandler(createServer);
  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/.well-known/oauth-protected-resource/mcp')
      return Response.json({
        resource: url,
        authorization_servers: [issuer],
        scopes_supported: ['mcp'],
        ...chain.claims,
      });
    if (pathname !== '/mcp') return new Response(null, { status: 404 });
    const refusal =
      (await onRequest?.(request, chain)) ?? sdk.originValidationResponse(request, sdk.localhostAllowedOrigins());
    const authInfo = refusal ?? (await authorize(request));
    return authInfo instanceof Response ? authInfo : mcp.fetch(request, { authInfo });
  };
}

const SECRET_NAMES = /^(code|code_verifier|client_assertion|client_secret|\w+_token)$/;

/**
 * Every option may be left out:
 *
 *   seconds                 how long a token lives
 *   asksPerson              consent takes a click
 *   audienceOf(resource, url)   the audience of a token, or nothing for a resource that is refused
 *   checksAudience          false for a server that does not
 *   onRequest(request, chain)   sees each MCP request first, and may answer it
 *   after(context)          edits the issuer's reply, as Koa has it
 *
 * The chain has the server's `url`, the `issuer`, the issuer's `requests`, every one of the `credentials` that passed
 * through it, and two things to change: the `revoked` tokens, and further `claims` of the resource metadata.
 */
export async function startChain(options = {}) {
  const handlers = {};
  const [front, back] = await Promise.all(
    ['mcp', 'issuer'].map((name) => listen({}, (...given) => handlers[name](...given))),
  );
  const [url, issuer] = [`${front.origin}/mcp`, back.origin];
  const chain = { url, issuer, requests: [], credentials: new Set([SECRET]), revoked: new Set(), claims: {} };
  const provider = providerAt(issuer, url, options);
  provider.use(async (context, next) => {
    const request = { method: context.method, path: context.path, headers: context.headers };
    chain.requests.push(request);
    await next();
    request.params = { ...context.oidc?.body };
    options.after?.(context);
    const onwards = URL.parse(context.response.get('location') ?? '')?.searchParams ?? [];
    const body = context.body?.constructor === Object ? context.body : {};
    for (const [name, value] of [...Object.entries({ ...request.params, ...body }), ...onwards])
      if (SECRET_NAMES.test(name) && value) chain.credentials.add(value);
  });
  const callback = provider.callback();
  handlers.issuer = (request, response) =>
    request.url.startsWith('/interaction/')
      ? interact(provider, request, response, options.asksPerson)
      : callback(request, response);
  handlers.mcp = toNodeHandler({ fetch: resourceServer(url, issuer, chain, options) });
  return Object.assign(chain, {
    grants: (type) => chain.requests.filter(({ params }) => params?.grant_type === type),
    close: () => Promise.all([front.close(), back.close()]),
  });
}

/** The credentials of a chain that are in any of these texts, however they are encoded. */
export function leaksIn({ credentials }, ...texts) {
  const forms = (secret) => [secret, encodeURIComponent(secret), String(new URLSearchParams({ '': secret })).slice(1)];
  return [...credentials].filter((secret) => forms(secret).some((form) => texts.some((text) => text.includes(form))));
}
