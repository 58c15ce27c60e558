import { createMcpHandler, localhostAllowedOrigins, originValidationResponse } from '@modelcontextprotocol/server';
import { createServer } from './server.js';

const mcp = createMcpHandler(createServer);

/** Mirrored headers may hold only ASCII, but the SDK accepts other bytes when they happen to match the body. */
async function rawHeaderResponse(request) {
  const raw = [...request.headers].find(([name, value]) => name.startsWith('mcp-') && /[^\t -~]/.test(value));
  if (!raw) return undefined;
  const message = await request.json().catch(() => undefined);
  const error = { code: -32020, message: `${raw[0]} holds characters that must be sent in Base64` };
  return Response.json({ jsonrpc: '2.0', id: message?.id, error }, { status: 400 });
}

/** The specification requires Origin validation too, and the SDK's handler leaves it to us. */
export default async function handle(request) {
  return (
    originValidationResponse(request, localhostAllowedOrigins()) ??
    (await rawHeaderResponse(request)) ??
    mcp.fetch(request)
  );
}
