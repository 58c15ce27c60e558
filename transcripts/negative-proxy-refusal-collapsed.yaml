name: negative-proxy-refusal-collapsed
description: The origin refuses correctly, and the proxy puts its own error page in place of the refusal.
era: modern
headers: &headers
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: prompts/list
request: &request
  jsonrpc: "2.0"
  id: 1
  method: tools/list
  params:
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
origin:
  headers: *headers
  request: *request
  responseStatus: 400
  responseHeaders: { Content-Type: application/json }
  responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32020, message: Mcp-Method differs from the body } }
responseStatus: 500
responseHeaders: { Content-Type: text/html }
responseBody: <h1>Internal Server Error</h1>
findings: [header.method-mismatch, proxy.error-collapsed, proxy.status]
