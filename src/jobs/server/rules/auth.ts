import { type Check, defineRules, must, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf } from '../../../model/json.ts';
import { bearerChallenge } from '../../../protocol/challenge.ts';
import { headerValue } from '../../../protocol/headers.ts';
import { documentOf } from '../../../protocol/oauth.ts';
import { firstWith, has } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import { checkResourceMetadata, metadataViews } from './resource-metadata.ts';
import { configuredValues, reveals } from './secrets.ts';

const AUTH = 'basic/authorization/index';
const TOKENS = `${AUTH}#token-handling`;
const PRIVILEGE = 'basic/authorization/security-considerations#access-token-privilege-restriction';
const DISCOVERY = 'basic/authorization/authorization-server-discovery';

const pointerOf = ({ exchange }: View): string | undefined =>
  bearerChallenge(exchange.response?.headers)?.get('resource_metadata');

function usesFramework(traffic: Traffic): boolean {
  return (
    traffic.input('oauth') === true ||
    traffic.all.some(pointerOf) ||
    metadataViews(traffic).some(({ exchange }) => documentOf(exchange))
  );
}

/** Other schemes are allowed, so the OAuth MUSTs bind only a server that uses the framework. */
const soften = (traffic: Traffic): 'warning' | undefined => (usesFramework(traffic) ? undefined : 'warning');

const rules = defineRules(
  { era: 'both', transport: 'http', party: 'resource server', soften, needs: 'a server that asks for credentials' },
  {
    'auth.follows-framework': should(
      `${AUTH}#protocol-requirements`,
      'Authorization uses the MCP OAuth framework.',
      'Publish protected resource metadata, or keep your own scheme knowingly.',
    ),
    'auth.credentials-needed': should(
      'basic/transports/streamable-http#security--endpoint',
      'A server for which we were given credentials refuses some request without them, and with made-up ones.',
      'Restore the authentication, or give no credentials for a public server.',
      { needs: "credentials in a header or in the URL's query" },
    ),
    'auth.protected-as-configured': must(
      `${AUTH}#error-handling`,
      'A server that the config says is protected refuses some request without valid credentials.',
      'Restore the authentication, or take auth out of the config.',
      { soften: undefined, needs: 'auth.oauth, or a token under auth' },
    ),
    'auth.missing-token-401': must(
      `${AUTH}#error-handling`,
      'A request without a needed token gets 401.',
      'Answer 401 with a Bearer challenge.',
    ),
    'auth.challenge-header': must(
      TOKENS,
      'A 401 has a WWW-Authenticate header.',
      'Send the header, and check that no gateway renames it.',
    ),
    'auth.metadata-discoverable': must(
      `${DISCOVERY}#protected-resource-metadata-discovery-requirements`,
      'Protected resource metadata can be found.',
      'Serve /.well-known/oauth-protected-resource and name it in the challenge.',
      { since: firstWith('resourceServer') },
    ),
    'auth.metadata-shape': must(
      `${DISCOVERY}#authorization-server-location`,
      'The metadata names the resource, and its authorization servers by URL.',
      "Add resource, and list each issuer's absolute URL in authorization_servers.",
      { since: firstWith('resourceServer') },
    ),
    'auth.metadata-pointer': must(
      `${DISCOVERY}#protected-resource-metadata-discovery-requirements`,
      "The challenge's resource_metadata leads to the metadata.",
      'Give the absolute URL at which the document is served; clients then try no other.',
      { since: firstWith('resourceServer') },
    ),
    'auth.metadata-resource': must(
      `${AUTH}#canonical-server-uri`,
      "The metadata's resource identifies the endpoint that was asked for.",
      "Set resource to the endpoint's public URL, and serve one document for each endpoint.",
      { since: firstWith('resourceServer') },
    ),
    'auth.challenge-scope': should(
      `${AUTH}#scope-selection-strategy`,
      'The challenge names the needed scopes.',
      'Add scope="…" to the challenge.',
      { since: firstWith('scopeChallenges') },
    ),
    'auth.no-offline-access': should(
      `${AUTH}#refresh-tokens`,
      'The resource does not ask for offline_access.',
      'Remove it from the challenge and from scopes_supported.',
      { era: 'modern' },
    ),
    'auth.invalid-token-401': must(
      TOKENS,
      'An invalid or expired token gets 401.',
      'Verify the token, and answer 401 with error="invalid_token" when that fails.',
    ),
    'auth.malformed-400': must(
      `${AUTH}#error-handling`,
      'A malformed Authorization header gets 400 or 401.',
      'Parse the header defensively.',
    ),
    'auth.every-request': must(
      PRIVILEGE,
      'Each request is authorised by itself.',
      'Never remember a token for a connection or session.',
    ),
    'auth.audience': must(TOKENS, 'A token for another resource gets 401.', 'Check the audience.', {
      since: firstWith('resourceServer'),
      needs: 'auth.foreignAudienceToken',
    }),
    'auth.uri-case-tolerated': should(
      `${AUTH}#canonical-server-uri`,
      'An audience with an upper-case scheme or host is recognised.',
      'Normalise scheme and host before comparing.',
      { since: firstWith('resourceServer'), needs: 'auth.upperCaseAudienceToken' },
    ),
    'auth.query-token-ignored': must(
      `${AUTH}#token-requirements`,
      'A token in the query string authorises nothing.',
      'Read the token from the Authorization header only.',
      { needs: 'auth.disposableToken' },
    ),
    'auth.insufficient-scope-403': must(
      `${AUTH}#error-handling`,
      'A token without the needed scope gets 403.',
      'Answer 403 with error="insufficient_scope".',
      { needs: 'auth.narrowToken' },
    ),
    'auth.insufficient-scope-challenge': should(
      `${AUTH}#runtime-insufficient-scope-errors`,
      'That 403 says which scopes are needed.',
      'Send a Bearer challenge with error, scope and resource_metadata.',
      { since: firstWith('scopeChallenges'), needs: 'auth.narrowToken' },
    ),
    'auth.scope-hierarchy': must(
      `${AUTH}#step-up-authorization-flow`,
      'A broader scope covers the narrower ones it implies.',
      'Expand scopes before checking them.',
      { era: 'modern', needs: 'auth.broaderToken' },
    ),
    'auth.no-passthrough': must(
      PRIVILEGE,
      "The caller's token is not sent upstream.",
      'Give the upstream API its own credential.',
      { since: firstWith('resourceServer'), soften: undefined, needs: 'tools.<name>.upstreamPort' },
    ),
    'auth.upstream-credentials-hidden': must(
      'client/elicitation#understanding-the-distinction',
      'Third-party credentials never reach the client.',
      'Keep them on the server.',
      { transport: undefined, party: undefined, soften: undefined, needs: 'auth.upstreamCredentials' },
    ),
  },
);

function checkChallenge(view: View, check: Check, traffic: Traffic): void {
  const headers = view.exchange.response?.headers;
  const challenge = bearerChallenge(headers);
  if (view.status === 401 && headers?.length) {
    check(
      'auth.challenge-header',
      Boolean(headerValue(headers, 'www-authenticate')),
      'the 401 has no WWW-Authenticate header',
    );
    const hasScopes = metadataViews(traffic).some(
      (metadata) => arrayOf(documentOf(metadata.exchange)?.scopes_supported).length > 0,
    );
    if (challenge && hasScopes && view.exchange.identity === 'anonymous')
      check('auth.challenge-scope', challenge.has('scope'), 'the challenge names no scope');
    if (has(view.revision, 'metadataInChallenge') && usesFramework(traffic))
      check('legacy.challenge-metadata', pointerOf(view) !== undefined, 'the challenge has no resource_metadata');
  }
  if (challenge)
    check(
      'auth.no-offline-access',
      !challenge.get('scope')?.split(' ').includes('offline_access'),
      'the challenge asks for offline_access',
    );
  if (view.status === 403 && view.exchange.expect?.rule === 'auth.insufficient-scope-403') {
    const explains =
      challenge?.get('error') === 'insufficient_scope' && challenge.has('scope') && challenge.has('resource_metadata');
    check('auth.insufficient-scope-challenge', explains, {
      message: 'the 403 does not say what is needed',
      actual: headerValue(headers, 'www-authenticate'),
    });
  }
}

/** The rules that a server breaks by serving callers without credentials. */
export const SERVES_ANYONE = ['auth.credentials-needed', 'auth.protected-as-configured'];

/** Some methods may be public, so only a server that refuses nothing has lost its authentication. */
function checkProtection(traffic: Traffic, reporter: Reporter): void {
  const sentAs = (identity: string, rule: string): View[] =>
    traffic.views.filter(({ exchange }) => exchange.identity === identity && exchange.expect?.rule === rule);
  const twinOf = ({ exchange }: View) => traffic.all.find((view) => view.exchange.id === exchange.twin);
  const isRefused = (view: View): boolean =>
    !view.result || (view.result.isError === true && twinOf(view)?.result?.isError !== true);
  // Within the framework, a made-up token that is served is an error already.
  const forged = usesFramework(traffic) ? [] : sentAs('invalid', 'auth.invalid-token-401');
  const takesAnyToken = forged.length > 0 && !forged.some(isRefused);
  const tried = takesAnyToken ? forged : sentAs('anonymous', 'auth.missing-token-401');
  if (!tried[0]) return;
  const isChallenged = traffic.views.some(
    ({ exchange, status }) => exchange.identity === 'anonymous' && status === 401,
  );
  const holds = !takesAnyToken && (tried.some(isRefused) || isChallenged);
  const check = reporter.on(tried[0]);
  const message = `every request is also served ${takesAnyToken ? 'with made-up' : 'without'} credentials`;
  if (traffic.observations('configuredAsProtected').length === 0) {
    check('auth.credentials-needed', holds, message);
    return;
  }
  // The protection may begin at a tool that the caller without credentials did not try.
  const mayGuardTools =
    (traffic.advertises('tools') && !tried.some(({ method }) => method === 'tools/call')) ||
    traffic.views.some(({ exchange, status }) => exchange.identity === 'narrowToken' && status === 403);
  check('auth.protected-as-configured', holds, { message, severity: mayGuardTools ? 'warning' : undefined });
}

export const auth: RuleSet = {
  rules,
  readsCredentials: ['auth.*', 'http.authenticates', '*.session-*', '*no-secrets'],
  exchange(view, check, traffic) {
    const credentials = configuredValues(traffic, 'upstreamCredentials');
    if (credentials.length > 0)
      check(
        'auth.upstream-credentials-hidden',
        !reveals(view.messages, credentials),
        'the reply holds a third-party credential',
      );
    if (view.http) checkChallenge(view, check, traffic);
  },
  traffic(traffic, reporter) {
    checkResourceMetadata(traffic, reporter, usesFramework(traffic));
    checkProtection(traffic, reporter);
    for (const [name, passed] of traffic.observations('tokenReachedUpstream')) {
      reporter.on(name)('auth.no-passthrough', passed === false, "the caller's token reached the upstream API");
    }
  },
};
