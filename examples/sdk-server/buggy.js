// A server with an ordinary bug in a tool, for `mcp-conform fuzz` to find: it takes the query for a pattern.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

const NOTES = ['Buy tea', 'Call Ann (after 5)', 'Water the plants'];

export default createMcpHandler(() => {
  const server = new McpServer({ name: 'notes-example', version: '1.0.0' });
  server.registerTool(
    'search_notes',
    {
      description: 'Finds the notes that hold some text.',
      inputSchema: z.object({ query: z.string(), limit: z.number().int().min(1).optional() }),
      annotations: { readOnlyHint: true },
    },
    ({ query, limit = 10 }) => {
      const found = NOTES.filter((note) => note.match(query)).slice(0, limit);
      return { content: [{ type: 'text', text: found.join('\n') }] };
    },
  );
  return server;
});
