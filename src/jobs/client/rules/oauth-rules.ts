import { defineRules, must, type Rule, should } from '../../../judge/define.ts';
import { firstWith } from '../../../protocol/revisions.ts';

const AUTH = 'basic/authorization/index';
const DISCOVERY = 'basic/authorization/authorization-server-discovery';
const REGISTRATION = 'basic/authorization/client-registration';
const SECURITY = 'basic/authorization/security-considerations';
const shared = { transport: 'http', needs: 'a probe that signs in' } as const;

export const oauthRules: Rule[] = [
  ...defineRules(
    { ...shared, era: 'both' },
    {
      'client.oauth-pkce': must(
        `${SECURITY}#authorization-code-protection`,
        'A client uses PKCE with S256.',
        'Send the SHA-256 of a verifier of 43 to 128 characters, and then that verifier with the code.',
      ),
      'client.oauth-redirect-registered': must(
        `${SECURITY}#open-redirection`,
        'A client uses a redirect URI that it registered.',
        'List it in redirect_uris.',
      ),
      'client.oauth-client-auth': must(
        `${AUTH}#standards-compliance`,
        'A client identifies itself at the token endpoint in the way that it is registered for.',
        'Follow token_endpoint_auth_method in the registration response.',
      ),
      'client.oauth-issuer-match': must(
        `${DISCOVERY}#authorization-server-metadata-discovery`,
        'A client does not use metadata that names another issuer.',
        'Compare issuer with the identifier from which the URL was made.',
      ),
      'client.oauth-renewal': should(
        `${AUTH}#token-handling`,
        'A client whose token is refused gets another, and sends the request again.',
        'After a 401, use the refresh token or authorize again.',
      ),
      'client.oauth-refresh-rotated': must(
        `${SECURITY}#token-theft`,
        'A client discards a refresh token that has been replaced.',
        'Store the refresh_token of every token response.',
      ),
    },
  ),
  ...defineRules(
    { ...shared, era: 'both', since: firstWith('resourceServer') },
    {
      'client.oauth-resource-metadata': must(
        `${DISCOVERY}#protected-resource-metadata-discovery-requirements`,
        'A client finds the resource metadata by the challenge, or else at the well-known URLs in order.',
        "Use resource_metadata if it is given. Otherwise try the endpoint's path, and then the root.",
      ),
      'client.oauth-resource-match': must(
        `${AUTH}#overview`,
        'A client does not use resource metadata that describes another resource.',
        "Compare resource with the server's URL, as RFC 9728 demands.",
      ),
      'client.oauth-resource': must(
        `${AUTH}#resource-parameter-implementation`,
        'Every authorization request and token request names the server in resource.',
        "Send the server's canonical URL, when refreshing too.",
      ),
      'client.oauth-state': should(
        `${SECURITY}#open-redirection`,
        'A client sends state, and discards a response with another.',
        'Send a random state, and compare it before using the code.',
      ),
      'client.token-own-origin': must(
        `${AUTH}#token-handling`,
        'An access token goes only to the server that it was issued for.',
        'Drop the Authorization header on a redirect to another origin, and on requests to the authorization server.',
      ),
    },
  ),
  ...defineRules(
    { ...shared, era: 'both', since: firstWith('scopeChallenges') },
    {
      'client.oauth-issuer-metadata': must(
        `${DISCOVERY}#authorization-server-metadata-discovery`,
        "A client tries each well-known URL of the issuer's metadata, in order.",
        'Try OAuth and then OpenID Connect with the path inserted, and last OpenID Connect with it appended.',
      ),
      'client.oauth-pkce-offered': must(
        `${SECURITY}#authorization-code-protection`,
        'A client stops if the issuer does not offer PKCE.',
        'Refuse metadata without code_challenge_methods_supported.',
      ),
      'client.oauth-client-choice': should(
        REGISTRATION,
        'A client uses the registration or the metadata document that it has, before it registers anew.',
        'Prefer given credentials, then a client ID metadata document, then dynamic registration.',
      ),
      'client.oauth-scope': should(
        `${AUTH}#scope-selection-strategy`,
        'A client first asks for the scope of the challenge, or else for scopes_supported, or else for none.',
        'Ask for no more. Add offline_access only if the issuer lists it.',
      ),
      'client.oauth-step-up': should(
        `${AUTH}#step-up-authorization-flow`,
        'After insufficient_scope, a client authorizes again with the scope that is lacking.',
        'Ask for the scopes of the challenge together with the earlier ones, and send the request again.',
      ),
      'client.oauth-retry-limit': should(
        `${AUTH}#step-up-authorization-flow`,
        'A client gives up after a few authorizations for one request.',
        'Count the attempts, and then fail the call.',
      ),
    },
  ),
  ...defineRules(
    { ...shared, era: 'modern' },
    {
      'client.oauth-iss': must(
        `${AUTH}#authorization-response-validation`,
        'A client uses a code only if iss is exactly the issuer, or is absent and was not announced.',
        'Compare the strings as they are, before the token request.',
      ),
      'client.oauth-application-type': must(
        `${REGISTRATION}#application-type-and-redirect-uri-constraints`,
        'A client that registers states its application_type.',
        'Send "native" or "web".',
      ),
      'client.oauth-issuer-binding': must(
        `${REGISTRATION}#authorization-server-binding`,
        "A client registers anew when the server's issuer changes, and sends it nothing from the former one.",
        'Read the resource metadata again after a 401, and keep credentials by issuer.',
      ),
    },
  ),
];
