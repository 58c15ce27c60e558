// The weather example on the TypeScript SDK 1.x, with sessions. Usage: node sdk-v1.js <port>|stdio
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { completable } from '@modelcontextprotocol/sdk/server/completable.js';
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

const CELSIUS = new Map([
  ['Lima', 19],
  ['Nairobi', 24],
  ['Oslo', 4],
]);
const CITIES = [...CELSIUS.keys()];
const RESOURCE_NOT_FOUND = -32002;
const annotations = { readOnlyHint: true };
const notes = [];

const say = (text) => ({ content: [{ type: 'text', text }] });
const citiesStarting = (prefix) => CITIES.filter((city) => city.startsWith(prefix));

function weatherServer() {
  const server = new McpServer({ name: 'weather-sdk-v1', version: '1.0.0' });
  server.registerTool('list_cities', { description: 'Names the cities.', annotations }, () => say(CITIES.join(', ')));
  server.registerTool(
    'get_weather',
    {
      description: 'Reads a temperature.',
      inputSchema: { city: z.enum(CITIES) },
      outputSchema: { city: z.string(), celsius: z.number() },
      annotations,
    },
    ({ city }) => {
      const reading = { city, celsius: CELSIUS.get(city) };
      return { ...say(JSON.stringify(reading)), structuredContent: reading };
    },
  );
  server.registerTool(
    'get_alerts',
    { description: 'Lists alerts.', inputSchema: { region: z.string() }, annotations },
    ({ region }) => say(`No alerts in ${region}.`),
  );
  server.registerTool('poll_stations', { description: 'Reports progress.', annotations }, async (extra) => {
    const progressToken = extra._meta?.progressToken;
    for (let progress = 1; progressToken !== undefined && progress <= CITIES.length; progress++) {
      await extra.sendNotification({
        method: 'notifications/progress',
        params: { progressToken, progress, total: CITIES.length },
      });
    }
    return say('Every station answered.');
  });
  server.registerTool('add_note', { description: 'Saves a note.', inputSchema: { text: z.string() } }, ({ text }) =>
    say(`Saved note ${notes.push(text)}.`),
  );
  server.registerTool(
    'delete_notes',
    { description: 'Deletes every note.', annotations: { destructiveHint: true } },
    () => say(`Deleted ${notes.splice(0).length} notes.`),
  );
  server.registerResource('notes', 'weather://notes', { mimeType: 'application/json' }, (uri) => ({
    contents: [{ uri: uri.href, mimeType: 'application/json', text: JSON.stringify(notes) }],
  }));
  server.registerResource(
    'station',
    new ResourceTemplate('weather://stations/{city}', { list: undefined }),
    { mimeType: 'text/plain' },
    (uri, { city }) => {
      if (!CELSIUS.has(city)) throw new McpError(RESOURCE_NOT_FOUND, 'No such station', { uri: uri.href });
      return { contents: [{ uri: uri.href, mimeType: 'text/plain', text: `${CELSIUS.get(city)} °C` }] };
    },
  );
  server.registerPrompt(
    'packing_list',
    { description: 'Asks what to pack.', argsSchema: { city: completable(z.string(), citiesStarting) } },
    ({ city }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `What should I pack for ${city}?` } }],
    }),
  );
  return server;
}

const sessions = new Map();

/** The transport itself refuses a first request that is not `initialize`. */
async function newTransport() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  await weatherServer().connect(transport);
  return transport;
}

async function handle(request, response) {
  const { origin, 'mcp-session-id': id } = request.headers;
  if (origin && !/^https?:\/\/(127\.0\.0\.1|localhost)(:\d+)?$/.test(origin)) return response.writeHead(403).end();
  if (request.url.split('?')[0] !== '/mcp' || (id && !sessions.has(id))) return response.writeHead(404).end();
  const transport = sessions.get(id) ?? (await newTransport());
  await transport.handleRequest(request, response);
}

if (process.argv[2] === 'stdio') {
  await weatherServer().connect(new StdioServerTransport());
} else {
  const listener = createServer(handle).listen(Number(process.argv[2]), '127.0.0.1', () => {
    console.log(`http://127.0.0.1:${listener.address().port}/mcp`);
  });
}
