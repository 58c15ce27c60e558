// The small client with OAuth, and variants that each neglect one duty. It shares no code with the judge.
import { createHash, randomUUID } from 'node:crypto';
import { Client } from './client.js';

const REDIRECT = 'http://localhost/callback';

async function documentAt(urls) {
  for (const url of urls) {
    const { status, text } = await new Client().http('GET', {}, undefined, url);
    if (status === 200) return JSON.parse(text);
  }
  throw new Error('no metadata');
}

function demand(holds, message) {
  if (!holds) throw new Error(message);
}

class Form extends Client {
  bytes(members) {
    return String(new URLSearchParams(Object.entries(members).filter(([, value]) => value !== undefined)));
  }
}

export class SigningClient extends Client {
  clients = new Map();
  scopes = [];
  tries = 3;

  constructor(url, given = {}) {
    super(url);
    this.given = given;
  }

  resourceUrls(pointer) {
    const root = new URL('/.well-known/oauth-protected-resource', this.url);
    return pointer ? [pointer] : [root + new URL(this.url).pathname, root];
  }

  issuerUrls(issuer) {
    const { origin } = new URL(issuer);
    const path = issuer.slice(origin.length);
    const inserted = ['oauth-authorization-server', 'openid-configuration'].map(
      (name) => `/.well-known/${name}${path}`,
    );
    return [...inserted, `${path}/.well-known/openid-configuration`].map((each) => origin + each);
  }

  trusts = {
    resource: ({ resource }) => this.url.startsWith(resource),
    issuer: (metadata, issuer) => metadata.issuer === issuer,
    pkce: (metadata) => metadata.code_challenge_methods_supported?.includes('S256'),
    state: (got, sent) => got === sent,
    iss: (iss, metadata) =>
      iss === null ? !metadata.authorization_response_iss_parameter_supported : iss === metadata.issuer,
  };

  registration() {
    return { redirect_uris: [REDIRECT], application_type: 'native' };
  }

  async register({ registration_endpoint: url }) {
    const { clientMetadataUrl, clientId, clientSecret } = this.given;
    if (clientId ?? clientMetadataUrl) return { client_id: clientId ?? clientMetadataUrl, client_secret: clientSecret };
    return JSON.parse((await new Client().http('POST', {}, this.registration(), url)).text);
  }

  keyOf({ issuer }) {
    return issuer;
  }

  scopesFor({ scope }, resource) {
    return [...new Set([...this.scopes, ...(scope?.split(' ') ?? resource.scopes_supported ?? [])])];
  }

  /** The last word on the members of an authorization request or a token request. */
  asking(members) {
    return members;
  }

  credentials({ client_id, client_secret }, { token_endpoint_auth_methods_supported: [method] }) {
    if (method !== 'client_secret_basic') return [{}, { client_id, client_secret }];
    return [{ Authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` }, {}];
  }

  keep(tokens) {
    this.tokens = tokens;
  }

  async grant(metadata, members) {
    const [headers, identity] = this.credentials(this.clients.get(this.keyOf(metadata)), metadata);
    const form = this.asking({ ...members, ...identity, resource: this.url });
    const { status, text } = await new Form().http('POST', headers, form, metadata.token_endpoint);
    demand(status === 200, text);
    this.keep({ ...JSON.parse(text), issuer: metadata.issuer });
  }

  async authorize(metadata) {
    const [verifier, state] = [randomUUID() + randomUUID(), randomUUID()];
    const query = this.asking({
      ...{ response_type: 'code', redirect_uri: REDIRECT, state, resource: this.url },
      client_id: this.clients.get(this.keyOf(metadata)).client_id,
      scope: this.scopes.join(' ') || undefined,
      code_challenge: createHash('sha256').update(verifier).digest('base64url'),
      code_challenge_method: 'S256',
    });
    const url = `${metadata.authorization_endpoint}?${new Form().bytes(query)}`;
    const back = new URL((await new Client().http('GET', {}, undefined, url)).headers.location).searchParams;
    demand(this.trusts.state(back.get('state'), state) && this.trusts.iss(back.get('iss'), metadata), 'a foreign code');
    await this.grant(metadata, { grant_type: 'authorization_code', code: back.get('code'), code_verifier: verifier });
  }

  async signIn(challenge) {
    const resource = await documentAt(this.resourceUrls(challenge.resource_metadata));
    demand(this.trusts.resource(resource), 'another resource');
    const [issuer] = resource.authorization_servers;
    const metadata = await documentAt(this.issuerUrls(issuer));
    demand(this.trusts.issuer(metadata, issuer) && this.trusts.pkce(metadata), 'an unfit issuer');
    if (!this.clients.has(this.keyOf(metadata))) this.clients.set(this.keyOf(metadata), await this.register(metadata));
    const { refresh_token, issuer: former } = this.tokens ?? {};
    if (refresh_token && former === issuer && challenge.error === 'invalid_token')
      return this.grant(metadata, { grant_type: 'refresh_token', refresh_token });
    this.scopes = this.scopesFor(challenge, resource);
    await this.authorize(metadata);
  }

  answersChallenge() {
    return true;
  }

  withToken(headers, url) {
    return [{ ...headers, ...(this.tokens && { Authorization: `Bearer ${this.tokens.access_token}` }) }, url];
  }

  redirected(headers) {
    return headers;
  }

  async http(method, headers, body, url = this.url, tries = this.tries) {
    const [sent, target] = this.withToken(headers, url);
    const response = await super.http(method, sent, body, target);
    const { location, 'www-authenticate': header } = response.headers;
    if (location) return super.http(method, this.redirected(headers), body, location);
    const challenge = Object.fromEntries([...(header ?? '').matchAll(/(\w+)="(.*?)"/g)].map((match) => match.slice(1)));
    if (!header || tries === 1 || !this.answersChallenge(challenge)) return response;
    await this.signIn(challenge);
    return this.http(method, headers, body, url, tries - 1);
  }

  fallsBack(error) {
    return error.code !== undefined && super.fallsBack(error);
  }
}

const neglect = (rule, scenario, methods) => ({ rules: [`client.${rule}`], scenario: `oauth-${scenario}`, methods });
const asking = (change) => ({ asking: (members) => ({ ...members, ...change(members) }) });
const trusting = (name, judge = () => true) => ({
  connect() {
    this.trusts[name] = judge;
    return super.connect();
  },
});

export const CARELESS = {
  'signs in without PKCE': neglect(
    'oauth-pkce',
    'plain',
    asking(() => ({ code_challenge_method: undefined })),
  ),
  'sends another verifier': neglect(
    'oauth-pkce',
    'plain',
    asking(({ code }) => code && { code_verifier: 'v'.repeat(43) }),
  ),
  'uses an unregistered redirect URI': neglect(
    'oauth-redirect-registered',
    'plain',
    asking(() => ({ redirect_uri: `${REDIRECT}/2` })),
  ),
  'leaves resource out of a refresh': neglect(
    'oauth-resource',
    'refresh',
    asking(({ refresh_token }) => refresh_token && { resource: undefined }),
  ),
  'asks for every scope': neglect('oauth-scope', 'plain', { scopesFor: (_, resource) => resource.scopes_supported }),
  'states no application type': neglect('oauth-application-type', 'plain', {
    registration: () => ({ redirect_uris: [REDIRECT] }),
  }),
  'always puts its secret in the body': neglect('oauth-client-auth', 'path-metadata', {
    credentials: ({ client_id, client_secret }) => [{}, { client_id, client_secret }],
  }),
  "ignores the challenge's pointer": neglect('oauth-resource-metadata', 'client-document', {
    resourceUrls() {
      return super.resourceUrls();
    },
  }),
  'tries the root first': neglect('oauth-resource-metadata', 'path-metadata', {
    resourceUrls(pointer) {
      return super.resourceUrls(pointer).reverse();
    },
  }),
  'knows no appended OpenID URL': neglect('oauth-issuer-metadata', 'registered-client', {
    issuerUrls(issuer) {
      return super.issuerUrls(issuer).slice(0, 2);
    },
  }),
  'always registers': neglect('oauth-client-choice', 'client-document', { given: {} }),
  'trusts any resource': neglect('oauth-resource-match', 'other-resource', trusting('resource')),
  'trusts any issuer': neglect('oauth-issuer-match', 'other-issuer', trusting('issuer')),
  'assumes PKCE': neglect('oauth-pkce-offered', 'no-pkce', trusting('pkce')),
  'trusts any state': neglect('oauth-state', 'other-state', trusting('state')),
  'normalises iss': neglect(
    'oauth-iss',
    'iss-with-slash',
    trusting('iss', (iss, { issuer }) => iss.replace(/\/$/, '') === issuer),
  ),
  'misses an absent iss': neglect(
    'oauth-iss',
    'iss-absent',
    trusting('iss', (iss, { issuer }) => !iss || iss === issuer),
  ),
  'always demands iss': neglect(
    'oauth-iss',
    'root-metadata',
    trusting('iss', (iss, { issuer }) => iss === issuer),
  ),
  'never renews its token': neglect('oauth-renewal', 'refresh', { answersChallenge: ({ error }) => !error }),
  'keeps its first refresh token': neglect('oauth-refresh-rotated', 'refresh', {
    keep(tokens) {
      this.tokens = { ...tokens, refresh_token: (this.tokens ?? tokens).refresh_token };
    },
  }),
  'never steps up': neglect('oauth-step-up', 'step-up', { answersChallenge: ({ error }) => !error }),
  'forgets its earlier scopes': neglect('oauth-step-up', 'step-up', { scopesFor: ({ scope }) => [scope] }),
  'steps up without end': neglect('oauth-retry-limit', 'step-up', { tries: Infinity }),
  'has one registration for all issuers': neglect('oauth-issuer-binding', 'issuer-changed', { keyOf: () => 'any' }),
  'takes its token along on a redirect': neglect('token-own-origin', 'redirect', {
    redirected(headers) {
      return this.withToken(headers)[0];
    },
  }),
  'puts the token that it got in the URL': neglect('token-not-in-query', 'plain', {
    withToken(headers, url) {
      return super.withToken(headers, this.tokens ? `${url}?t=${this.tokens.access_token}` : url);
    },
  }),
};
