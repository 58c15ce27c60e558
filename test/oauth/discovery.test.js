import { expect, test } from 'vitest';
import { run } from '../../src/index.ts';

const ORIGIN = 'http://localhost';
const ISSUER = `${ORIGIN}/tenant`;
const METADATA = {
  issuer: ISSUER,
  authorization_endpoint: `${ISSUER}/authorize`,
  token_endpoint: `${ISSUER}/token`,
  registration_endpoint: `${ISSUER}/register`,
  response_types_supported: ['code'],
  code_challenge_methods_supported: ['S256'],
  client_id_metadata_document_supported: true,
};
const ROUTES = [
  '/.well-known/oauth-authorization-server/tenant',
  '/.well-known/openid-configuration/tenant',
  '/tenant/.well-known/openid-configuration',
];

/** Runs without credentials against a server that is its own issuer. Any other path gets a web page. */
async function outside({ path = '/mcp', resource = path, route = ROUTES[0], metadata = METADATA }) {
  const [pointer, asked] = [`/.well-known/oauth-protected-resource${path}`, []];
  const handler = ({ url }) => {
    const { pathname } = new URL(url);
    if (pathname === path)
      return new Response(null, {
        status: 401,
        headers: { 'WWW-Authenticate': `Bearer resource_metadata="${ORIGIN}${pointer}"` },
      });
    if (pathname === pointer) return Response.json({ resource: ORIGIN + resource, authorization_servers: [ISSUER] });
    asked.push(pathname);
    return pathname === route ? Response.json(metadata) : new Response('<p>Welcome');
  };
  const { findings, exercised } = await run(handler, { path });
  return {
    asked,
    exercised,
    found: findings.map(({ severity, rule, boundary }) => `${severity} ${rule}: ${boundary}`),
  };
}

test.for([0, 1, 2])("an issuer on the target's origin is found by route %i, and asked nothing else", async (index) => {
  const { asked, found, exercised } = await outside({ route: ROUTES[index] });
  expect([asked, found]).toEqual([ROUTES.slice(0, index + 1), []]);
  expect(exercised).toContain('oauth.issuer-matches');
});

test('an issuer for machines alone needs no authorization endpoint and no PKCE', async () => {
  const { issuer, token_endpoint } = METADATA;
  const metadata = {
    issuer,
    token_endpoint,
    response_types_supported: [],
    grant_types_supported: ['client_credentials'],
  };
  expect((await outside({ metadata })).found).toEqual([]);
});

test.for([
  ['/second/mcp', '/first/mcp', ['error auth.metadata-resource: resource server']],
  ['/mcp/second', '/mcp', ['warning auth.metadata-resource: resource server']],
  ['/second/mcp', '/second/mcp', []],
])('the metadata of %s names %s', async ([path, resource, found]) => {
  expect((await outside({ path, resource })).found).toEqual(found);
});
