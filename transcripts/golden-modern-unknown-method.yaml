name: golden-modern-unknown-method
description: An unknown method gets 404 and -32601.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: tools/juggle
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/juggle
  params:
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 404
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32601
    message: Method not found
