import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, verify } from '../../src/index.ts';
import { grantRules } from '../../src/jobs/server/rules/grants.ts';
import { issuerRules } from '../../src/jobs/server/rules/issuer.ts';
import { leaksIn } from '../oauth/chain.js';
import { chainFor, oauthFor } from '../oauth/support.js';
import { scratch } from '../support/cli.js';

// Each rule about an authorization server holds for oidc-provider, and is broken by a change to its replies.

const only = [
  'golden-sign-in',
  'golden-issuer-*',
  'golden-registration',
  'golden-authorization-*',
  'negative-foreign-redirect',
  'negative-foreign-audience',
];
const TOKEN = { access_token: 'a-token-that-is-not-due', token_type: 'Bearer' };

const at = (path, change) => ({ after: (context) => context.path.startsWith(path) && change(context) });
const metadata = (change) => at('/.well-known/', ({ body }) => Object.assign(body, change));
const tokens = (grant, change) => at('/token', (context) => context.oidc.body.grant_type === grant && change(context));
const refusal = (error) => ({ status: 400, body: { error } });
const granted = (change) => tokens('client_credentials', (context) => context.status === 200 && change(context));
/** Answers the nth code that the issuer refuses: first the wrong verifier, then the reused code. */
const refusedCode = (nth, reply) => {
  let seen = 0;
  return tokens(
    'authorization_code',
    (context) => context.status === 400 && ++seen === nth && Object.assign(context, reply),
  );
};
const response = (change, advertised = {}) => ({
  after(context) {
    metadata(advertised).after(context);
    const onwards = URL.parse(context.response.get('location') ?? '');
    if (!onwards?.searchParams.has('code')) return;
    change(onwards.searchParams);
    context.redirect(onwards.href);
  },
});
const registered = (change) => at('/reg', (context) => context.status === 201 && change(context));
const UNPROMISED = { authorization_response_iss_parameter_supported: undefined };

const FAULTS = [
  ['oauth.metadata-discoverable', 'error', at('/.well-known/', (context) => Object.assign(context, { status: 404 }))],
  ['oauth.metadata-shape', 'error', metadata({ response_types_supported: undefined })],
  ['oauth.metadata-shape', 'error', metadata({ authorization_endpoint: undefined })],
  ['oauth.issuer-matches', 'error', metadata({ issuer: 'https://another.invalid' })],
  ['oauth.endpoints', 'error', metadata({ token_endpoint: '/token' })],
  ['oauth.endpoints', 'error', metadata({ jwks_uri: 'http://keys.invalid/jwks' })],
  ['oauth.pkce-offered', 'error', metadata({ code_challenge_methods_supported: ['plain'] })],
  ['oauth.client-documents', 'warning', metadata({ client_id_metadata_document_supported: undefined })],
  ['oauth.token-response', 'error', granted((context) => context.remove('cache-control'))],
  ['oauth.token-response', 'error', granted(({ body }) => delete body.token_type)],
  ['oauth.audience-bound', 'warning', { audienceOf: (_, url) => url }],
  ['oauth.registration-response', 'error', registered((context) => Object.assign(context, { status: 200 }))],
  [
    'oauth.registration-response',
    'error',
    registered(({ body }) => Object.assign(body, { client_secret: 'unasked-9' })),
  ],
  [
    'oauth.registration-without-refresh',
    'warning',
    registered(
      (context) => context.body.grant_types.length === 1 && Object.assign(context, refusal('invalid_client_metadata')),
    ),
  ],
  [
    'oauth.redirect-exact',
    'error',
    at(
      '/auth',
      (context) => context.status === 400 && context.redirect(`${context.query.redirect_uri}?error=invalid_request`),
    ),
  ],
  ['oauth.authorization-response', 'error', response((parameters) => parameters.delete('state'))],
  ['oauth.authorization-response', 'error', response((parameters) => parameters.set('iss', 'https://another.invalid'))],
  ['oauth.authorization-response', 'error', response(() => {}, UNPROMISED)],
  ['oauth.iss-sent', 'warning', response((parameters) => parameters.delete('iss'), UNPROMISED)],
  ['oauth.verifier-checked', 'error', refusedCode(1, { status: 200, body: TOKEN })],
  ['oauth.verifier-checked', 'warning', refusedCode(1, { status: 500, body: 'Oops' })],
  ['oauth.code-single-use', 'error', refusedCode(2, { status: 200, body: TOKEN })],
  [
    'oauth.refresh-served',
    'warning',
    tokens('refresh_token', (context) => Object.assign(context, refusal('invalid_grant'))),
  ],
  [
    'oauth.refresh-rotated',
    'error',
    tokens('refresh_token', ({ body, oidc }) => Object.assign(body, { refresh_token: oidc.body.refresh_token })),
  ],
];
const RULES = [...issuerRules.rules, ...grantRules.rules];

/** Also shows that the stored form holds no credential, and is judged as the real traffic was. */
async function runAgainst(options, more) {
  const chain = await chainFor(options);
  const evidence = await run(chain.url, { only, oauth: oauthFor(chain, { register: true }), ...more });
  const file = join(scratch(), 'evidence.json');
  writeFileSync(file, JSON.stringify(evidence));
  expect(leaksIn(chain, JSON.stringify(evidence))).toEqual([]);
  expect(evidence.redactionEffects).toEqual([]);
  expect(await verify(file)).toMatchObject({ ok: true, problems: [] });
  return { ...evidence, chain };
}

test('every rule has a fault of its own severity', () => {
  const unproved = RULES.filter(
    (rule) => !FAULTS.some(([id, severity]) => id === rule.id && severity === rule.severity),
  );
  expect(unproved).toEqual([]);
});

test('every rule holds for the real issuer, at which no client is left behind', async () => {
  const { verdict, findings, exercised, chain } = await runAgainst();
  expect([verdict, findings]).toEqual(['pass', []]);
  expect(exercised).toEqual(expect.arrayContaining([...RULES.map(({ id }) => id), 'auth.audience']));
  const count = (verb) =>
    chain.requests.filter(({ method, path }) => method === verb && path.startsWith('/reg')).length;
  expect([count('POST'), count('DELETE')]).toEqual([4, 4]);
});

test.for(FAULTS)('%s is broken as %s (%#)', async ([rule, severity, fault]) => {
  const { findings, verdict } = await runAgainst(fault);
  const distinct = new Set(findings.map((finding) => `${finding.rule} ${finding.severity} ${finding.boundary}`));
  expect([...distinct]).toEqual([`${rule} ${severity} authorization server`]);
  expect(verdict === 'pass').toBe(severity === 'warning');
});

test('a server that does not check the audience is caught with a token that the run obtained', async () => {
  const { findings, verdict } = await runAgainst({ checksAudience: false });
  expect([verdict, ...new Set(findings.map(({ rule }) => rule))]).toEqual(['fail', 'auth.audience']);
});

test('an issuer that refuses an unknown resource is right, and leaves the audience untested', async () => {
  const { findings, exercised } = await runAgainst({ audienceOf: (resource, url) => resource === url && url });
  expect(findings).toEqual([]);
  expect(exercised).not.toContain('auth.audience');
});

test('an outage during a test is no finding, and no pass', async () => {
  expect(await runAgainst(refusedCode(1, { status: 503 }))).toMatchObject({ verdict: 'inconclusive', findings: [] });
});

test('an issuer that needs a person leaves the codes untested, and says how to test them', async () => {
  const { verdict, results } = await runAgainst({ asksPerson: true });
  expect(verdict).toBe('pass');
  expect(results).toContainEqual({
    name: 'golden-authorization-code',
    outcome: 'not-applicable',
    reason: expect.stringContaining('--browser'),
  });
});

test('a token with a narrow scope is obtained', async () => {
  const chain = await chainFor();
  const { results } = await run(chain.url, {
    only: ['negative-insufficient-scope'],
    oauth: oauthFor(chain, { narrowScope: 'other' }),
    auth: { scopedTool: 'get_alerts' },
  });
  expect(results).toContainEqual({ name: 'negative-insufficient-scope', outcome: 'passed' });
  expect(chain.grants('client_credentials').map(({ params }) => params.scope)).toEqual(['mcp', 'other']);
});
