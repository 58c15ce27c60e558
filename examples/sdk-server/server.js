import { completable, McpServer, ResourceNotFoundError, ResourceTemplate } from '@modelcontextprotocol/server';
import { z } from 'zod';

const CELSIUS = new Map([
  ['Lima', 19],
  ['Nairobi', 24],
  ['Oslo', 4],
]);
const CITIES = [...CELSIUS.keys()];
const READ_ONLY = { readOnlyHint: true };
const notes = [];

const say = (text) => ({ content: [{ type: 'text', text }] });
const citiesStarting = (prefix) => CITIES.filter((city) => city.toLowerCase().startsWith(prefix.toLowerCase()));

/** The SDK calls this once per HTTP request, or once per stdio connection. */
export function createServer() {
  const server = new McpServer({ name: 'weather-example', version: '1.0.0' });

  server.registerTool(
    'list_cities',
    { description: 'Names the cities that have a station.', annotations: READ_ONLY },
    () => say(CITIES.join(', ')),
  );

  server.registerTool(
    'get_weather',
    {
      description: 'Reads the temperature in a city.',
      inputSchema: z.object({ city: z.enum(CITIES) }),
      outputSchema: z.object({ city: z.string(), celsius: z.number() }),
      annotations: READ_ONLY,
    },
    ({ city }) => {
      const reading = { city, celsius: CELSIUS.get(city) };
      return { ...say(JSON.stringify(reading)), structuredContent: reading };
    },
  );

  server.registerTool(
    'get_alerts',
    {
      description: 'Lists the weather alerts of a region.',
      inputSchema: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
      annotations: READ_ONLY,
    },
    ({ region }) => say(`No alerts in ${region}.`),
  );

  server.registerTool(
    'poll_stations',
    { description: 'Checks every station, reporting progress.', annotations: READ_ONLY },
    async ({ mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken;
      if (progressToken !== undefined) {
        for (const [index, city] of CITIES.entries()) {
          const params = { progressToken, progress: index + 1, total: CITIES.length, message: city };
          await mcpReq.notify({ method: 'notifications/progress', params });
        }
      }
      return say(`${CITIES.length} stations answered.`);
    },
  );

  server.registerTool(
    'add_note',
    { description: 'Saves a note.', inputSchema: z.object({ text: z.string() }) },
    ({ text }) => say(`Saved note ${notes.push(text)}.`),
  );

  server.registerTool(
    'delete_notes',
    { description: 'Deletes every note.', annotations: { readOnlyHint: false, destructiveHint: true } },
    () => say(`Deleted ${notes.splice(0).length} notes.`),
  );

  server.registerResource(
    'notes',
    'weather://notes',
    { description: 'The saved notes.', mimeType: 'application/json' },
    (uri) => ({
      contents: [{ uri: uri.href, mimeType: 'application/json', text: JSON.stringify(notes) }],
    }),
  );

  server.registerResource(
    'station',
    new ResourceTemplate('weather://stations/{city}', { list: undefined, complete: { city: citiesStarting } }),
    { description: 'The latest reading of a station.', mimeType: 'text/plain' },
    (uri, { city }) => {
      if (!CELSIUS.has(city)) throw new ResourceNotFoundError(uri.href);
      return { contents: [{ uri: uri.href, mimeType: 'text/plain', text: `${CELSIUS.get(city)} °C` }] };
    },
  );

  server.registerPrompt(
    'packing_list',
    {
      description: 'Asks what to pack for a city.',
      argsSchema: z.object({ city: completable(z.string(), citiesStarting) }),
    },
    ({ city }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `What should I pack for ${city}?` } }],
    }),
  );

  return server;
}
