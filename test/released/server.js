// The server that the stored pins, baseline and transcripts describe, so its tool and prompt must not change.
// As a program it serves HTTP: node server.js <port>
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

const text = (words) => ({ type: 'text', text: words });

const mcp = createMcpHandler(() => {
  const server = new McpServer({ name: 'weather', version: '1.0.0' });
  server.registerTool(
    'forecast',
    {
      description: 'The weather in a city.',
      inputSchema: z.object({ city: z.string() }),
      annotations: { readOnlyHint: true },
    },
    ({ city }) => ({ content: [text(`Rain in ${city}.`)] }),
  );
  server.registerPrompt('greet', { description: 'Greets the user.' }, () => ({
    messages: [{ role: 'user', content: text('Hello.') }],
  }));
  return server;
});

export const good = (request) => mcp.fetch(request);

/** Its prompt list has no resultType. */
export async function faulty(request) {
  const response = await good(request);
  if (request.headers.get('Mcp-Method') !== 'prompts/list' || !response.ok) return response;
  const message = await response.json();
  delete message.result?.resultType;
  return Response.json(message);
}

export const listenerOf = (fetch) => toNodeHandler({ fetch });

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  createServer(listenerOf(faulty)).listen(Number(process.argv[2]), '127.0.0.1');
}
