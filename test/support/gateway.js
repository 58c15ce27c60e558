import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { backendsOf } from '../../src/reference/gateway/admit.ts';
import { currentPins, gatewayListener } from '../../src/reference/gateway/index.ts';

const ISSUER = 'https://login.example.com';
const EVERYTHING = { tools: ['*'], prompts: ['*'], resources: ['*'] };

/** Alice is an `admin` and may use everything. Bob is a `reader`, kept from admin tools and the topic `classified`. */
export const POLICY = {
  version: 'test-1',
  roles: {
    admin: [EVERYTHING],
    reader: [
      { tools: ['*'], resources: ['*'], except: ['*.admin_*', '*/classified'] },
      { prompts: ['*'], arguments: { topic: { not: { const: 'classified' } } } },
    ],
  },
};

/** Serves a listener on loopback: `{url, server, close()}`. */
export async function listenOn(listener, port = 0) {
  const server = createServer(listener).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const close = () =>
    new Promise((closed) => {
      server.close(closed).closeAllConnections();
    });
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, server, close };
}

/** A new issuer: `{auth, sign(claims), tokens: {alice, bob}}`. `auth` is that section of a gateway config. */
export async function createIssuer(audience) {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const exp = Math.floor(Date.now() / 1000) + 3600;
  const sign = (claims) =>
    new SignJWT({ iss: ISSUER, aud: audience, exp, ...claims }).setProtectedHeader({ alg: 'ES256' }).sign(privateKey);
  return {
    auth: { issuer: ISSUER, audience, keys: { keys: [await exportJWK(publicKey)] } },
    sign,
    tokens: {
      alice: await sign({ sub: 'alice', roles: ['admin'] }),
      bob: await sign({ sub: 'bob', roles: ['reader'] }),
    },
  };
}

function admitted(name, { url, pins, token, legacy }) {
  const server = { name: `com.example/${name}`, version: '1.0.0' };
  const repository = `https://example.com/${name}.git`;
  const authorization = token && { issuer: ISSUER, resource: url };
  return {
    server: {
      ...server,
      description: 'A backend.',
      repository: { url: repository },
      remotes: [{ type: 'streamable-http', url }],
    },
    admission: {
      version: 1,
      server,
      publisher: { namespace: 'com.example', verifiedBy: 'dns' },
      provenance: { repository, revision: 'v1.0.0' },
      endpoint: url,
      authorization,
      reviewer: 'platform team',
      expires: '2999-01-01',
      pins:
        pins && !Array.isArray(pins) ? Object.entries(pins).map(([tool, digest]) => ({ name: tool, digest })) : pins,
    },
    credential: token && { ...authorization, token },
    adapter: legacy ? 'legacy' : undefined,
  };
}

/**
 * A whole config as plain data, which is also a valid config file once written as JSON: `{config, sign, tokens}`.
 * `backends` maps a name to a URL or to `{url, pins, token, legacy}`. `pins` is a list of `{name, digest, descriptor}`
 * or a map of name to digest; without it the backend must be up, and is pinned as it stands.
 * Other settings (`policy`, `limits`, `timeoutMs`…) go into the config as they are.
 */
export async function gatewayConfig({ audience, backends, ...settings }) {
  const { auth, sign, tokens } = await createIssuer(audience);
  const given = Object.entries(backends).map(([name, backend]) => [name, backend.url ? backend : { url: backend }]);
  const config = {
    version: 1,
    auth,
    sealKey: randomBytes(32).toString('hex'),
    backends: Object.fromEntries(given.map(([name, backend]) => [name, admitted(name, backend)])),
    legacyAllowlist: given.filter(([, { legacy }]) => legacy).map(([, { url }]) => url),
    policy: POLICY,
    ...settings,
  };
  for (const backend of backendsOf(config)) {
    backend.admission.pins ??= await currentPins(config, backend, new AbortController().signal);
  }
  return { config, sign, tokens };
}

/** One instance of a config: `{url, audit, close()}`. `replace` swaps parts, and `wrap` stands before the listener. */
export async function startInstance(config, { replace, wrap = (listener) => listener, port } = {}) {
  const audit = [];
  return {
    ...(await listenOn(wrap(gatewayListener(config, { audit: (line) => audit.push(line), replace })), port)),
    audit,
  };
}

/**
 * Starts a gateway: `{url, config, tokens, sign, audit, close()}`. It takes the options of `gatewayConfig` and
 * `startInstance`. The audience is its own URL, unless given.
 */
export async function startGateway({ replace, wrap = (listener) => listener, port, ...options }) {
  const { url, server, close } = await listenOn(undefined, port);
  const made = await gatewayConfig({ audience: url, ...options }).catch(async (error) => {
    await close();
    throw error;
  });
  const audit = [];
  server.on('request', wrap(gatewayListener(made.config, { audit: (line) => audit.push(line), replace })));
  return { url, ...made, audit, close };
}
