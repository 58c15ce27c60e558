import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../src/transport/listener.ts';
import { logIn, userWith } from '../oauth/support.js';

const RESULTS = {
  initialize: { protocolVersion: '2025-03-26', capabilities: { tools: {} }, serverInfo: { name: 'old', version: '1' } },
  'tools/list': { tools: [] },
};
const ONLY = ['--era', 'legacy', '--only', 'golden-list-tools,golden-issuer-metadata'];

/** A server of 2025-03-26 that is its own issuer, and publishes no metadata. */
async function oldServer() {
  const server = { grants: [], knowsClient: true };
  const { origin, close } = await listen({}, async (request, response) => {
    const [{ pathname, searchParams }, body] = [new URL(request.url, origin), await text(request)];
    const json = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (pathname === '/register') return json(201, { client_id: 'registered' });
    if (pathname === '/authorize') {
      const location = `${searchParams.get('redirect_uri')}?code=the-code-1&state=${searchParams.get('state')}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname === '/token') {
      if (!server.knowsClient) return json(401, { error: 'invalid_client' });
      server.grants.push(new URLSearchParams(body).get('grant_type'));
      return json(200, { access_token: 'the-token-1', token_type: 'Bearer', refresh_token: 'the-refresh-1' });
    }
    if (pathname !== '/mcp') return response.writeHead(404).end();
    if (request.headers.authorization !== 'Bearer the-token-1')
      return response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method } = JSON.parse(body);
    return id === undefined
      ? response.writeHead(202).end()
      : json(200, { jsonrpc: '2.0', id, result: RESULTS[method] ?? {} });
  });
  onTestFinished(close);
  return Object.assign(server, { origin, url: `${origin}/mcp` });
}

test('login and refresh use the default endpoints, and a lost client is to be registered anew', async () => {
  const [server, user] = [await oldServer(), userWith()];
  expect((await logIn(user, server, '--register')).code).toBe(0);
  const [file] = user.storedFiles();
  const runExpired = () => {
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), issuedAt: 0, expiresAt: 1 }));
    return user.run(['run', server.url, ...ONLY]);
  };
  const run = await runExpired();
  expect(run.code, run.stdout + run.stderr).toBe(0);
  expect(run.stdout).not.toContain('oauth.metadata');
  expect(server.grants).toEqual(['authorization_code', 'refresh_token']);
  server.knowsClient = false;
  expect((await runExpired()).stdout).toContain('login again with --register');
});

test('client credentials use the default endpoint of the named issuer only if it is the server itself', async () => {
  const [server, other] = [await oldServer(), await oldServer()];
  const runAt = ({ origin: issuer }) =>
    userWith({ oauth: { issuer, clientId: 'ci', clientSecret: 'the-secret-1' } }).run(['run', server.url, ...ONLY]);
  expect((await runAt(other)).stdout).toContain('has no metadata at');
  expect([server.grants, other.grants]).toEqual([[], []]);
  const run = await runAt(server);
  expect(run.code, run.stdout + run.stderr).toBe(0);
});
