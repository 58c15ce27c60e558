import { createMcpHandler, localhostAllowedOrigins, originValidationResponse } from '@modelcontextprotocol/server';
import { createServer } from './server.js';

const mcp = createMcpHandler(createServer);

/** The specification requires Origin validation, and the SDK's handler leaves it to us. */
export default async function handle(request) {
  return originValidationResponse(request, localhostAllowedOrigins()) ?? mcp.fetch(request);
}
