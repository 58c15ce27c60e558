import type { Call } from '../observed.ts';
import { ENDPOINT, type Setup, Tool, WELL_KNOWN } from './setup.ts';

export interface OAuthScenario {
  name: string;
  /** The client chooses it. */
  era?: undefined;
  setup: Setup;
  calls: Call[];
}

const USUAL: Setup = {
  resourceMetadata: WELL_KNOWN + ENDPOINT,
  pointer: true,
  tenant: '',
  route: 0,
  challengeScope: 'notes:read',
  scopesSupported: ['notes:list', 'notes:admin'],
  clientAuth: 'none',
  iss: 'right',
  announcesIss: true,
};

function scenario(name: string, setup: Partial<Setup>, ...tools: string[]): OAuthScenario {
  const calls = [Tool.read, ...tools].map((tool) => ({ method: 'tools/call', params: { name: tool, arguments: {} } }));
  return { name: `oauth-${name}`, setup: { ...USUAL, ...setup }, calls };
}

/** The easiest way in. It shows whether a probe can sign in at all, and is the twin of those that it must refuse. */
export const PLAIN_SIGN_IN = scenario('plain', {});

// Each start of a probe is slow, so one scenario varies several steps. The rules see which of them the client reached.
export const OAUTH_SCENARIOS: OAuthScenario[] = [
  PLAIN_SIGN_IN,
  scenario('path-metadata', { pointer: false, route: 1, challengeScope: undefined, clientAuth: 'client_secret_basic' }),
  scenario('root-metadata', {
    ...{ resourceMetadata: WELL_KNOWN, pointer: false, tenant: '/tenant', clientAuth: 'client_secret_post' },
    ...{ challengeScope: undefined, scopesSupported: undefined, iss: 'absent', announcesIss: false },
  }),
  scenario('client-document', { resourceMetadata: '/about/mcp.json', tenant: '/tenant', route: 1, given: 'document' }),
  scenario('registered-client', {
    tenant: '/tenant',
    route: 2,
    given: 'registered',
    clientAuth: 'client_secret_basic',
  }),
  scenario('refresh', { refreshTokens: true }, Tool.expire, Tool.read, Tool.expire),
  scenario('step-up', { refreshTokens: true }, Tool.write, Tool.forbidden),
  scenario('issuer-changed', { clientAuth: 'client_secret_post' }, Tool.move),
  scenario('redirect', {}, Tool.redirect),
  scenario('other-resource', { flaw: 'other resource' }),
  scenario('other-issuer', { flaw: 'other issuer' }),
  scenario('no-pkce', { flaw: 'no PKCE' }),
  scenario('other-state', { flaw: 'other state' }),
  scenario('iss-absent', { iss: 'absent' }),
  scenario('iss-with-slash', { iss: 'with a slash' }),
  scenario('iss-unannounced', { iss: 'other', announcesIss: false }),
];
