import type { IncomingMessage } from 'node:http';
import type { JsonObject } from '../../model/json.ts';
import { Refusal } from '../front/errors.ts';
import { ENDPOINT } from '../front/index.ts';

export interface Grant {
  principal: string;
  scopes: string[];
  /** The resource the token was issued for. Left out, it is this server. */
  audience?: string;
  expired?: boolean;
}

export interface Caller {
  principal: string;
  scopes: string[];
  /** Where this caller can read the protected-resource metadata. */
  metadataUrl?: string;
}

const BASE_SCOPE = 'mcp';
const ADMIN_SCOPE = 'admin';
const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** The caller of a server that asks for no token. */
export const ANYONE: Caller = { principal: 'anonymous', scopes: [ADMIN_SCOPE] };

export function isAdmin({ scopes }: Caller): boolean {
  return scopes.includes(ADMIN_SCOPE);
}

export function requireAdmin(caller: Caller): void {
  if (!isAdmin(caller)) throw challenge(403, caller.metadataUrl, ADMIN_SCOPE, 'insufficient_scope');
}

export function authenticate(request: IncomingMessage, tokens: Record<string, Grant>): Caller {
  const origin = originOf(request);
  const metadataUrl = `${origin}${METADATA_PATH}${ENDPOINT}`;
  const [credentials = '', ...repeats] = request.headersDistinct.authorization ?? [];
  if (!/^Bearer(\s|$)/i.test(credentials)) throw challenge(401, metadataUrl, BASE_SCOPE);
  const token = /^Bearer +(\S+)$/i.exec(credentials)?.[1];
  if (token === undefined || repeats.length > 0) throw challenge(400, metadataUrl, BASE_SCOPE, 'invalid_request');

  const grant = Object.hasOwn(tokens, token) ? tokens[token] : undefined;
  const foreign = grant?.audience !== undefined && URL.parse(grant.audience)?.href !== `${origin}${ENDPOINT}`;
  if (!grant || grant.expired || foreign) throw challenge(401, metadataUrl, BASE_SCOPE, 'invalid_token');
  return { principal: grant.principal, scopes: grant.scopes, metadataUrl };
}

export function resourceMetadata(path: string, request: IncomingMessage): JsonObject | undefined {
  if (path !== METADATA_PATH && path !== `${METADATA_PATH}${ENDPOINT}`) return undefined;
  const origin = originOf(request);
  return {
    // RFC 9728 ties the resource to the address of its document.
    resource: `${origin}${path.slice(METADATA_PATH.length)}`,
    // Tokens come from the options, so the issuer has a name that leads nowhere.
    authorization_servers: ['https://issuer.invalid'],
    scopes_supported: [BASE_SCOPE, ADMIN_SCOPE],
    bearer_methods_supported: ['header'],
  };
}

function originOf({ headers, socket }: IncomingMessage): string {
  const origin = URL.parse(`${'encrypted' in socket ? 'https' : 'http'}://${headers.host}`)?.origin;
  if (origin === undefined || origin.includes('"')) throw new Refusal(400, 'The Host header is malformed');
  return origin;
}

function challenge(status: number, metadataUrl: string | undefined, scope: string, error?: string): Refusal {
  const parameters = Object.entries({ error, resource_metadata: metadataUrl, scope })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}="${value}"`);
  return new Refusal(status, `A valid bearer token with scope ${scope} is needed`, {
    'WWW-Authenticate': `Bearer ${parameters.join(', ')}`,
  });
}
