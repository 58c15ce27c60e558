import { EventEmitter, once } from 'node:events';
import * as oauth from 'oauth4webapi';
import { arrayOf, type JsonObject } from '../model/json.ts';
import { listen } from '../transport/listener.ts';
import { type Authorization, endpointOf, type OAuthClient, type Wanted } from './client.ts';
import { OAuthError } from './http.ts';

/** How long a person has to sign in. */
const PATIENCE_MINUTES = 5;

/** Shows a person an authorization URL. */
export type Browse = (url: URL) => void;

export interface AuthorizationRequest extends Omit<Authorization, 'parameters'> {
  url: URL;
}

/** An OpenID provider gives a refresh token only to those who ask for offline_access. */
export function withOfflineAccess(wanted: Wanted, metadata: JsonObject): Wanted {
  if (!wanted.scope || !arrayOf(metadata.scopes_supported).includes('offline_access')) return wanted;
  return { ...wanted, scope: [...new Set([...wanted.scope.split(' '), 'offline_access'])].join(' ') };
}

export async function authorizationRequest(
  { issuer, credentials }: OAuthClient,
  { resource, scope }: Wanted,
  redirectUri: string,
): Promise<AuthorizationRequest> {
  if (!arrayOf(issuer.metadata.code_challenge_methods_supported).includes('S256'))
    throw new OAuthError('the issuer does not offer PKCE with S256, without which a client must not go on');
  const url = endpointOf(issuer, 'authorization_endpoint');
  const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
  const parameters = {
    response_type: 'code',
    client_id: credentials.clientId,
    redirect_uri: redirectUri,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    resource,
    scope,
    // OpenID Connect ignores offline_access without this.
    prompt: scope?.split(' ').includes('offline_access') ? 'consent' : undefined,
  };
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  return { url, state, verifier, redirectUri };
}

/** Where the browser comes back to. */
export interface Callback {
  redirectUri: string;
  /** Has a person answer the request. */
  authorize(request: AuthorizationRequest, browse: Browse, signal?: AbortSignal): Promise<Authorization>;
  close(): Promise<void>;
}

/** Without a redirect URI, any free port is taken. */
export async function openCallback(redirectUri?: string): Promise<Callback> {
  const { hostname, port, pathname } = new URL(redirectUri ?? 'http://127.0.0.1:0/callback');
  const host = /^[\d[]/.test(hostname) && hostname !== '0.0.0.0' ? hostname.replace(/[[\]]/g, '') : '127.0.0.1';
  const responses = new EventEmitter();
  const listening = await listen({ host, port: Number(port || 80) }, (request, response) => {
    const url = URL.parse(request.url ?? '', 'http://localhost');
    const isResponse = url?.pathname === pathname && ['code', 'error'].some((name) => url.searchParams.has(name));
    response.writeHead(isResponse ? 200 : 404, { 'Content-Type': 'text/plain', 'Cache-Control': 'no-store' });
    if (!isResponse) response.end();
    else
      response.end('mcp-conform has the answer. Close this page, and return to the terminal.\n', () =>
        responses.emit('response', url.searchParams),
      );
  });
  return {
    redirectUri: redirectUri ?? `${listening.origin}${pathname}`,
    async authorize(request, browse, signal) {
      const patience = AbortSignal.timeout(PATIENCE_MINUTES * 60_000);
      const answered = once(responses, 'response', {
        signal: AbortSignal.any([patience, ...(signal ? [signal] : [])]),
      });
      browse(request.url);
      const [parameters] = await answered.catch(() => {
        const cause = `the browser did not come back within ${PATIENCE_MINUTES} minutes`;
        throw new OAuthError(patience.aborted ? cause : 'signing in was interrupted');
      });
      return { ...request, parameters };
    },
    close: () => listening.close(),
  };
}
