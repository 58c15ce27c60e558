name: negative-modern-notification-answered
description: A notification is never answered.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: notifications/example
request:
  jsonrpc: "2.0"
  method: notifications/example
  params:
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 200
responseBody: { jsonrpc: "2.0", id: null, result: {} }
findings: [rpc.notification-no-reply, http.notification-accepted]
