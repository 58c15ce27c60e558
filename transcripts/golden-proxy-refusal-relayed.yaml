name: golden-proxy-refusal-relayed
description: The proxy passes on the refusal of the origin, and adds only a Via header.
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
responseStatus: 400
responseHeaders: { Content-Type: application/json, Via: 1.1 edge }
responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32020, message: Mcp-Method differs from the body } }
findings: []
