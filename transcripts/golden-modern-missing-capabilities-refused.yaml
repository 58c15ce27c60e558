name: golden-modern-missing-capabilities-refused
description: Missing request metadata gets 400 and -32602.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: tools/list
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/list
  params:
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32602
    message: Missing clientCapabilities
