// A probe for @modelcontextprotocol/client 2.x. It uses the SDK that is installed in the current folder.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';

const SDK = '@modelcontextprotocol/client';
const require = createRequire(join(process.cwd(), 'probe.js'));
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = require(SDK);
const { version } = JSON.parse(readFileSync(join(dirname(require.resolve(SDK)), '../package.json'), 'utf8'));

// Without versionNegotiation, the SDK speaks only the legacy protocol.
const client = new Client(
  { name: SDK, version },
  { versionNegotiation: { mode: 'auto' }, capabilities: { elicitation: {} } },
);
client.setRequestHandler('elicitation/create', () => ({ action: 'decline' }));

// The SDK's list calls follow every page.
const methods = {
  'tools/list': 'listTools',
  'tools/call': 'callTool',
  'prompts/list': 'listPrompts',
  'prompts/get': 'getPrompt',
  'resources/list': 'listResources',
  'resources/templates/list': 'listResourceTemplates',
  'resources/read': 'readResource',
  'completion/complete': 'complete',
};

const { calls, oauth = {} } = await json(process.stdin);
const redirectUrl = 'http://localhost/callback';
const saved = {
  client: oauth.clientId && { issuer: oauth.issuer, client_id: oauth.clientId, client_secret: oauth.clientSecret },
};
const saving = (name) => (value) => {
  saved[name] = value;
};
const authProvider = {
  redirectUrl,
  clientMetadataUrl: oauth.clientMetadataUrl,
  clientMetadata: { client_name: SDK, redirect_uris: [redirectUrl] },
  state: () => (saved.state = randomUUID()),
  clientInformation: () => saved.client,
  saveClientInformation: saving('client'),
  tokens: () => saved.tokens,
  saveTokens: saving('tokens'),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: saving('verifier'),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: saving('discovery'),
  // Stands in for the browser: the authorization server redirects at once.
  async redirectToAuthorization(url) {
    const response = await fetch(url, { redirect: 'manual' });
    saved.callback = new URL(response.headers.get('location')).searchParams;
  },
};

let transport;
function connect() {
  transport = new StreamableHTTPClientTransport(new URL(process.argv.at(-1)), { authProvider });
  return client.connect(transport);
}

// The SDK leaves it to the application to compare state, to try again, and to give up.
async function signedIn(act, tries = 3) {
  try {
    return await act();
  } catch (error) {
    if (!(error instanceof UnauthorizedError) || tries === 1) throw error;
    if (saved.callback?.get('state') !== saved.state) throw new Error('the response has another state');
    await transport.finishAuth(saved.callback);
    // A change of issuer shows only to a client that looks again.
    saved.discovery = undefined;
    return signedIn(act, tries - 1);
  }
}

const connected = signedIn(connect);
for (const { method, params } of calls) {
  try {
    await connected;
    // The SDK's own timeout is 60 s, longer than a scenario may take.
    const result = await signedIn(() => client[methods[method]](params, { timeout: 10_000 }));
    console.log(JSON.stringify({ result }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await client.close();
