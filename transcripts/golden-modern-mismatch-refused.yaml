name: golden-modern-mismatch-refused
description: A mismatch gets 400, -32020 and the id of the request.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: prompts/list
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/list
  params:
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32020
    message: Header mismatch
