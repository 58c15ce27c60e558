name: golden-modern-progress-stream
description: Progress may precede the response on a stream.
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
      progressToken: p1
responseStatus: 200
responseHeaders: { Content-Type: text/event-stream, X-Accel-Buffering: "no" }
responseEvents:
  - { jsonrpc: "2.0", method: notifications/progress, params: { progressToken: p1, progress: 1, total: 2 } }
  - jsonrpc: "2.0"
    id: 1
    result:
      resultType: complete
      content: [{ type: text, text: found }]
      _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
