// A probe for @modelcontextprotocol/client 2.x. It uses the SDK that is installed in the current folder.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';

const SDK = '@modelcontextprotocol/client';
const require = createRequire(join(process.cwd(), 'probe.js'));
const { Client, StreamableHTTPClientTransport } = require(SDK);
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

const { calls } = await json(process.stdin);
const connected = client.connect(new StreamableHTTPClientTransport(new URL(process.argv.at(-1))));
for (const { method, params } of calls) {
  try {
    await connected;
    // The SDK's own timeout is 60 s, longer than a scenario may take.
    console.log(JSON.stringify({ result: await client[methods[method]](params, { timeout: 10_000 }) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await client.close();
