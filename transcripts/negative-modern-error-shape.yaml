name: negative-modern-error-shape
description: An error code is an integer.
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
  error:
    code: "-32602"
    message: Unknown tool
findings: [rpc.error-shape]
