name: golden-modern-capability-required
description: A call that needs an undeclared capability gets 400 and -32021.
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
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32021
    message: Elicitation is required
    data: { requiredCapabilities: { elicitation: {} } }
