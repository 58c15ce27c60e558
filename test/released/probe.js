// A probe written from the contract in docs/clients.md alone: the URL is the last argument, the calls come on stdin,
// and each call gets one line of JSON on stdout.
import { json } from 'node:stream/consumers';

const VERSION = '2026-07-28';
const _meta = {
  'io.modelcontextprotocol/protocolVersion': VERSION,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': { name: 'plain', version: '1.0.0' },
};

const { calls } = await json(process.stdin);
for (const [id, { method, params }] of calls.entries()) {
  const name = params?.name ?? params?.uri;
  const response = await fetch(process.argv.at(-1), {
    method: 'POST',
    headers: {
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
      'MCP-Protocol-Version': VERSION,
      'Mcp-Method': method,
      ...(name && { 'Mcp-Name': name }),
    },
    body: JSON.stringify({ jsonrpc: '2.0', id, method, params: { ...params, _meta } }),
  });
  const { result, error } = await response.json();
  console.log(JSON.stringify(error ? { error: error.message } : { result }));
}
