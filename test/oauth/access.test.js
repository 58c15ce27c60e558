import { describe, expect, onTestFinished, test } from 'vitest';
import { checkOptions } from '../../src/config/read.ts';
import { run } from '../../src/index.ts';
import { configuredClient } from '../../src/oauth/client.ts';
import { planSignIn } from '../../src/replay/sign-in.ts';
import { listen } from '../../src/transport/listener.ts';
import { freePort } from '../support/port.js';
import { CLIENT_PEM, leaksIn } from './chain.js';
import { chainFor, oauthFor } from './support.js';

const LISTING = { only: ['golden-list-tools'] };
const outcomeOf = ({ results }, name) => results.find((result) => result.name === name);
const tokenOf = (request) => request.headers.get('authorization')?.slice('Bearer '.length);

async function bystander() {
  const requests = [];
  const { origin, close } = await listen({}, (request, response) => requests.push(request.url) && response.end());
  onTestFinished(close);
  return { origin, requests };
}

describe('consent', () => {
  test.for([{}, { Authorization: 'Bearer given-by-hand' }])(
    'an unnamed issuer gets no request (%o)',
    async (headers) => {
      const chain = await chainFor();
      const evidence = await run(chain.url, { headers });
      expect(chain.requests).toEqual([]);
      expect(evidence.verdict).toBe('inconclusive');
      expect(evidence.reason).toMatch(/set oauth in the config .* mcp-conform login/);
      expect(evidence.exercised).toEqual(expect.arrayContaining(['auth.metadata-pointer', 'auth.metadata-resource']));
      expect(outcomeOf(evidence, 'golden-issuer-metadata').reason).toContain(
        `${chain.issuer} is asked only if you name it`,
      );
    },
  );

  test('what the target claims moves neither the secret nor the audience', async () => {
    const [chain, other] = [await chainFor(), await bystander()];
    chain.claims = { authorization_servers: [other.origin], resource: `${other.origin}/api` };
    const only = ['golden-issuer-metadata', 'golden-registration', 'golden-authorization-code'];
    const evidence = await run(chain.url, { only, oauth: oauthFor(chain), headers: { 'X-Team': 'blue-team' } });
    expect(other.requests).toEqual([]);
    expect(chain.grants('client_credentials').map(({ params }) => params.resource)).toEqual([chain.url]);
    expect(evidence.notes.join()).toContain(`does not list ${chain.issuer}`);
    expect(chain.requests.filter(({ path, headers }) => /^\/(reg|auth)/.test(path) || headers['x-team'])).toEqual([]);
  });

  test("an issuer's redirect to another origin is not followed", async () => {
    const other = await bystander();
    const chain = await chainFor({ after: (context) => context.redirect(other.origin) });
    expect((await run(chain.url, { oauth: oauthFor(chain) })).reason).toContain('has no metadata at');
    expect(other.requests).toEqual([]);
  });
});

describe('client credentials', () => {
  test('may be a private key', async () => {
    const chain = await chainFor();
    const oauth = { issuer: chain.issuer, clientId: 'keyed', privateKey: CLIENT_PEM, keyId: 'one' };
    const evidence = await run(chain.url, { ...LISTING, oauth });
    expect(evidence.verdict).toBe('pass');
    expect(chain.grants('client_credentials')).toMatchObject([
      { params: { client_assertion: expect.any(String), resource: chain.url, scope: 'mcp' } },
    ]);
    expect(leaksIn(chain, JSON.stringify(evidence))).toEqual([]);
  });

  test("the issuer's error code is not taken for a credential", async () => {
    const refusal = { status: 400, body: { error: 'unsupported_grant_type' } };
    const chain = await chainFor({ after: (context) => context.path === '/token' && Object.assign(context, refusal) });
    expect((await run(chain.url, { oauth: oauthFor(chain) })).reason).toContain('unsupported_grant_type');
  });

  test('a wrong secret and an unreachable issuer are named', async () => {
    const chain = await chainFor();
    const wrong = await run(chain.url, { oauth: oauthFor(chain, { clientSecret: 'not-the-secret-1' }) });
    expect(wrong.verdict).toBe('inconclusive');
    expect(wrong.reason).toMatch(/^signing in failed: .*client ci or its secret: invalid_client/);
    expect(JSON.stringify(wrong)).not.toContain('not-the-secret-1');
    const issuer = `http://127.0.0.1:${await freePort()}`;
    const away = await run(chain.url, { oauth: oauthFor({ issuer }) });
    expect(away.verdict).toBe('inconclusive');
    expect(away.reason).toMatch(new RegExp(`the issuer cannot be reached at ${issuer}: .*refused`));
  });

  test.for([
    [{ issuer: 'http://auth.invalid' }, 'plain HTTP is allowed on loopback only'],
    [{ issuer: 'auth.invalid' }, 'must be an https:// URL'],
    [{ issuer: 'http://127.0.0.1', clientSecret: 'secret' }, 'needs its clientId'],
  ])('%o is refused', ([oauth, cause]) => {
    expect(() => checkOptions({ oauth })).toThrow(cause);
  });

  test('are not used for a remote target without TLS', async () => {
    const [target, oauth] = [{ kind: 'http', url: 'http://mcp.invalid/mcp' }, oauthFor({ issuer: 'http://127.0.0.1' })];
    await expect(planSignIn({ target, headers: [], settings: {}, facts: { oauth } })).rejects.toThrow(
      'on loopback only',
    );
  });

  test('a key that is none is refused', async () => {
    await expect(configuredClient({ clientId: 'a', privateKey: '-----BEGIN X' })).rejects.toThrow('private key in PEM');
  });
});

describe('a token that is refused during a run', () => {
  const revokesAtFirstList = (request, { revoked }) => {
    if (revoked.size === 0 && request.headers.get('mcp-method')?.endsWith('/list')) revoked.add(tokenOf(request));
  };

  test('is renewed once for all the requests, but not for one that is meant to be refused', async () => {
    const chain = await chainFor({ onRequest: revokesAtFirstList });
    const only = ['golden-list-*', 'negative-no-credentials', 'negative-invalid-token'];
    const evidence = await run(chain.url, { only, oauth: oauthFor(chain) });
    expect([evidence.verdict, evidence.findings]).toEqual(['pass', []]);
    const repeated = evidence.exchanges.filter(({ retried }) => retried);
    expect(repeated.length).toBeGreaterThan(1);
    expect(repeated.filter(({ identity }) => identity)).toEqual([]);
    expect(chain.grants('client_credentials')).toHaveLength(2);
  });

  test('gives no verdict if it cannot be renewed', async () => {
    const chain = await chainFor({
      onRequest: revokesAtFirstList,
      after: (context) => chain.revoked.size > 0 && Object.assign(context, { status: 400, body: { error: 'no_more' } }),
    });
    const evidence = await run(chain.url, { oauth: oauthFor(chain) });
    expect(evidence).toMatchObject({ verdict: 'inconclusive', findings: [] });
    expect(evidence.reason).toBe('the token could not be renewed: the issuer refused the token request: no_more');
  });

  test('is not renewed for ever by a server that refuses every token', async () => {
    const chain = await chainFor({ audienceOf: () => 'https://elsewhere.invalid' });
    const evidence = await run(chain.url, { oauth: oauthFor(chain) });
    expect(evidence.reason).toContain(`it refuses the token that ${chain.issuer} gave for ${chain.url}`);
    expect(chain.grants('client_credentials')).toHaveLength(2);
  });
});
