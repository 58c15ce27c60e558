name: negative-modern-input-required-empty
description: input_required needs requests or state.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: tools/call
  Mcp-Name: search
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/call
  params:
    name: search
    arguments: {}
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    resultType: input_required
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
findings: [mrtr.result-shape]
