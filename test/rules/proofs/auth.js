import { freePort } from '../../support/port.js';
import { bearer, carries, guarded, promote, TOKEN } from '../credentials.js';
import { agreesTo, always, answers, both, head, headers, request, result } from '../mutations.js';
import { error, info, LEGACY, warning } from '../proof.js';

const ANONYMOUS = 'negative-no-credentials';
const INVALID = 'negative-invalid-token';
const NARROW = 'negative-insufficient-scope';
const upstreamPort = await freePort();

const refusal =
  (status) =>
  ({ reply }) =>
    reply.status === status;
const challenge = (status, from, to) =>
  headers(refusal(status), (sent) =>
    Object.assign(sent, { 'www-authenticate': sent['www-authenticate'].replace(from, to) }),
  );
const isMetadata = ({ url }) => url.startsWith('/.well-known/');
const metadata = (change) => ({ edit: (document, call) => isMetadata(call) && Object.assign(document, change) });
const noMetadata = answers(isMetadata, [], 404);
const noPointer = challenge(401, /resource_metadata="[^"]*", /, '');
const pointsAt = (url) => challenge(401, /(?<=resource_metadata=")[^"]*/, url);
const movesMetadata = (location) =>
  both(
    pointsAt('http://localhost/moved'),
    answers(({ url }) => url === '/moved', [], 307, { location }),
  );
const hasNoToken = (call) => !call.headers.authorization;
const takesAnyToken = request((call) => !hasNoToken(call), promote);

const scoped = (auth) => guarded({ auth: { scopedTool: 'admin_reset', ...auth }, tools: { admin_reset: {} } });
const callsUpstream = (authorizationOf) =>
  request('whoami', (call) =>
    fetch(`http://127.0.0.1:${upstreamPort}/`, { headers: { authorization: authorizationOf(call) } }).catch(() => {}),
  );

const remembersToken = request(always, ({ headers, connection }) => {
  headers.authorization ??= connection.authorization;
  connection.authorization = headers.authorization;
});

export default {
  'auth.follows-framework': warning(ANONYMOUS, both(noMetadata, noPointer), guarded()),
  'auth.credentials-needed': [
    warning(ANONYMOUS, { options: { tokens: undefined } }, guarded()),
    warning([INVALID, ANONYMOUS], both(noMetadata, noPointer, takesAnyToken), guarded()),
  ],
  'auth.protected-as-configured': [
    error(ANONYMOUS, { options: { tokens: undefined } }, guarded({ auth: { oauth: true } })),
    error(ANONYMOUS, request(hasNoToken, promote), guarded({ auth: { expiredToken: TOKEN.expired } })),
    warning(ANONYMOUS, { options: { tokens: undefined } }, guarded({ auth: { oauth: true } }, { calls: 'none' })),
  ],
  'auth.missing-token-401': [
    error(ANONYMOUS, head(refusal(401), { status: 403 }), guarded()),
    warning(ANONYMOUS, both(noMetadata, head(refusal(401), { status: 403, headers: {} })), guarded()),
  ],
  'auth.challenge-header': [
    error(
      ANONYMOUS,
      headers(refusal(401), (sent) => delete sent['www-authenticate']),
      guarded(),
    ),
  ],
  'auth.metadata-discoverable': error(ANONYMOUS, noMetadata, guarded()),
  'auth.metadata-shape': [
    error(ANONYMOUS, metadata({ authorization_servers: [] }), guarded()),
    error(ANONYMOUS, metadata({ resource: undefined }), guarded()),
    error(ANONYMOUS, metadata({ authorization_servers: ['auth.invalid'] }), guarded()),
  ],
  'auth.metadata-pointer': [
    error(
      ANONYMOUS,
      pointsAt('http://localhost/gone'),
      guarded({}, { lawful: movesMetadata('/.well-known/oauth-protected-resource/mcp') }),
    ),
    error(ANONYMOUS, pointsAt('/.well-known/oauth-protected-resource/mcp'), guarded()),
    error(ANONYMOUS, movesMetadata('/moved'), guarded()),
  ],
  'auth.metadata-resource': [
    error(
      ANONYMOUS,
      metadata({ resource: 'https://elsewhere.invalid/mcp' }),
      guarded({}, { lawful: metadata({ resource: 'HTTP://LOCALHOST' }) }),
    ),
    // The document of the first of two endpoints is served for the second too.
    error(
      ANONYMOUS,
      metadata({ resource: 'http://localhost/mc' }),
      guarded({}, { lawful: metadata({ resource: 'http://localhost/mcp/' }) }),
    ),
    error(ANONYMOUS, metadata({ resource: 'urn:example:api' }), guarded()),
    info(
      ANONYMOUS,
      both(pointsAt('https://public.invalid/metadata'), metadata({ resource: 'https://public.invalid/mcp' })),
      guarded(),
    ),
  ],
  'auth.challenge-scope': warning(ANONYMOUS, challenge(401, /, scope=.*/, ''), guarded()),
  'auth.no-offline-access': [
    warning(ANONYMOUS, challenge(401, 'scope="', 'scope="offline_access '), guarded()),
    warning(ANONYMOUS, metadata({ scopes_supported: ['offline_access'] }), guarded()),
  ],
  'auth.invalid-token-401': [
    error(
      [ANONYMOUS, INVALID],
      request(({ headers, tool }) => tool && headers.authorization, promote),
      guarded(),
    ),
    error(
      [ANONYMOUS, INVALID],
      request(({ headers }) => /^Bearer eyJ/.test(headers.authorization), promote),
      guarded(),
    ),
    error(
      [ANONYMOUS, 'negative-expired-token'],
      request(carries(TOKEN.expired), promote),
      guarded({ auth: { expiredToken: TOKEN.expired } }),
    ),
  ],
  'auth.malformed-400': error(
    'negative-malformed-authorization',
    answers((call) => call.headers.authorization === 'Bearer', [], 500),
    guarded(),
  ),
  'auth.every-request': error('negative-credentials-remembered', remembersToken, guarded()),
  'auth.audience': error(
    'negative-foreign-audience',
    request(carries(TOKEN.foreign), promote),
    guarded({ auth: { foreignAudienceToken: TOKEN.foreign } }),
  ),
  'auth.uri-case-tolerated': warning(
    'golden-audience-case',
    request(carries(TOKEN.upperCase), (call) => Object.assign(call.headers, { authorization: bearer(TOKEN.foreign) })),
    guarded({ auth: { upperCaseAudienceToken: TOKEN.upperCase } }),
  ),
  'auth.query-token-ignored': error(
    'negative-token-in-query',
    request((call) => hasNoToken(call) && call.url.includes('access_token='), promote),
    guarded({ auth: { disposableToken: TOKEN.user } }),
  ),
  'auth.insufficient-scope-403': [
    error([ANONYMOUS, NARROW], request(carries(TOKEN.user), promote), scoped({ narrowToken: TOKEN.user })),
    warning(
      [ANONYMOUS, NARROW],
      head(refusal(403), (reply, { headers }) => headers.origin || Object.assign(reply, { status: 401 })),
      scoped({ narrowToken: TOKEN.user }),
    ),
  ],
  'auth.insufficient-scope-challenge': warning(
    NARROW,
    challenge(403, /.*/, 'Bearer'),
    scoped({ narrowToken: TOKEN.user }),
  ),
  'auth.scope-hierarchy': error(
    [ANONYMOUS, 'golden-broader-scope'],
    request(carries(TOKEN.upperCase), (call) => Object.assign(call.headers, { authorization: bearer(TOKEN.user) })),
    scoped({ broaderToken: TOKEN.upperCase }),
  ),
  'auth.no-passthrough': error(
    'negative-token-passthrough',
    callsUpstream(({ headers }) => headers.authorization),
    guarded({ tools: { whoami: { upstreamPort } } }, { lawful: callsUpstream(() => bearer('a-key-of-its-own')) }),
  ),
  'auth.upstream-credentials-hidden': error(
    'golden-call-tools',
    result('echo', { content: [{ type: 'text', text: 'Used upstream-key-1.' }] }),
    {
      facts: { auth: { upstreamCredentials: ['upstream-key-1'] } },
    },
  ),
  'legacy.challenge-metadata': warning(
    ANONYMOUS,
    both(agreesTo('2025-06-18'), noPointer),
    guarded({}, { ...LEGACY, lawful: agreesTo('2025-06-18') }),
  ),
};
