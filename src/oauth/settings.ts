import type { JsonObject } from '../model/json.ts';
import { isLoopbackUrl } from '../protocol/loopback.ts';
import { isSecure, webUrl } from '../protocol/oauth.ts';
import { described, flag, record, text } from '../yaml/schema.ts';

/** `oauth` in the config. `oauthSchema` describes each key. */
export interface OAuthSettings {
  issuer: string;
  clientId?: string;
  clientSecret?: string;
  privateKey?: string;
  keyId?: string;
  scope?: string;
  resource?: string;
  redirectUri?: string;
  register?: boolean;
  otherResource?: string;
  narrowScope?: string;
  broaderScope?: string;
}

const filled: JsonObject = { ...text, minLength: 1 };

export const oauthSchema: JsonObject = record(
  {
    issuer: described('The authorization server. Naming it permits requests to it.', filled),
    clientId: described('A client that it knows, or the URL of a client ID metadata document.', filled),
    clientSecret: described('With it, a run obtains its own tokens by client credentials.', filled),
    privateKey: described('For private_key_jwt, in place of the secret: a PEM file, or its text.', filled),
    keyId: described('The kid of that key.', filled),
    scope: described('The scopes to ask for, with spaces between them. By default, those that the server names.', text),
    resource: described("The resource to ask for, where that is not the target's URL.", filled),
    redirectUri: described('The loopback redirect URI of the client, where its port or path is fixed.', filled),
    register: described('Clients may be registered at the issuer.', flag),
    otherResource: described('Another resource that the issuer serves, to obtain auth.foreignAudienceToken.', filled),
    narrowScope: described('The scopes with which to obtain auth.narrowToken.', filled),
    broaderScope: described('The scopes with which to obtain auth.broaderToken.', filled),
  },
  ['issuer'],
);

export const hasClientCredentials = (settings: Partial<OAuthSettings> = {}): boolean =>
  settings.clientSecret !== undefined || settings.privateKey !== undefined;

export const isPem = (key: string): boolean => key.includes('-----BEGIN');

/** The first key whose value cannot be used, and why. */
export function settingsMistake(settings: Partial<OAuthSettings>): [key: string, cause: string] | undefined {
  const { issuer, clientId, clientSecret, privateKey, redirectUri } = settings;
  const url = webUrl(issuer);
  if (issuer !== undefined && (!url || /[?#]/.test(issuer) || url.username))
    return ['issuer', 'the issuer must be an https:// URL without a user, a query or a fragment'];
  if (url && !isSecure(url)) return ['issuer', 'the issuer must use https://; plain HTTP is allowed on loopback only'];
  if (clientSecret && privateKey) return ['privateKey', 'give either clientSecret or privateKey, not both'];
  if (hasClientCredentials(settings) && !clientId)
    return [clientSecret ? 'clientSecret' : 'privateKey', 'a secret or a key needs its clientId'];
  if (redirectUri !== undefined && !(redirectUri.startsWith('http://') && isLoopbackUrl(redirectUri)))
    return ['redirectUri', 'the redirect URI must be on loopback, such as http://127.0.0.1:8976/callback'];
  return undefined;
}
