import { createLocalJWKSet, jwtVerify } from 'jose';
import type { JsonObject } from '../../model/json.ts';
import { Refusal } from '../front/errors.ts';
import type { GatewayConfig } from './config.ts';
import type { Parts } from './parts.ts';

type Auth = GatewayConfig['auth'];

export function authenticator(auth: Auth): Parts['authenticate'] {
  const keys = createLocalJWKSet(auth.keys);
  const audience = new URL(auth.audience).href;
  const challenge = (status: number, message: string, error?: string): Refusal =>
    new Refusal(status, message, {
      'WWW-Authenticate': `Bearer ${error ? `error="${error}", ` : ''}resource_metadata="${metadataUrl(auth)}"`,
    });

  return async ({ headersDistinct }) => {
    const [credentials = '', ...repeats] = headersDistinct.authorization ?? [];
    if (!/^Bearer(\s|$)/i.test(credentials)) throw challenge(401, 'A bearer token is needed');
    const token = /^Bearer +(\S+)$/i.exec(credentials)?.[1];
    if (!token || repeats.length > 0) throw challenge(400, 'The Authorization header is malformed', 'invalid_request');

    const invalid = (why: string): Refusal => challenge(401, `The token is not valid: ${why}`, 'invalid_token');
    const { payload } = await jwtVerify(token, keys, { issuer: auth.issuer, requiredClaims: ['exp'] }).catch(
      (error) => {
        throw invalid(error.claim ? `see its ${error.claim} claim` : 'it is no JWT signed by the issuer');
      },
    );
    // jose would compare exactly, but the scheme and host of an audience may come in upper case.
    if (![payload.aud].flat().some((name) => URL.parse(String(name))?.href === audience))
      throw invalid('see its aud claim');
    if (typeof payload.sub !== 'string' || !payload.sub) throw invalid('see its sub claim');
    const roles = payload[auth.rolesClaim ?? 'roles'];
    return {
      principal: payload.sub,
      roles: typeof roles === 'string' ? roles.split(' ') : [roles].flat().filter((role) => typeof role === 'string'),
      expires: Number(payload.exp) * 1000,
    };
  };
}

export function resourceMetadata(auth: Auth, path: string): JsonObject | undefined {
  if (path !== metadataUrl(auth).pathname) return undefined;
  return { resource: auth.audience, authorization_servers: [auth.issuer], bearer_methods_supported: ['header'] };
}

function metadataUrl({ audience }: Auth): URL {
  return new URL(`/.well-known/oauth-protected-resource${new URL(audience).pathname.replace(/\/$/, '')}`, audience);
}
