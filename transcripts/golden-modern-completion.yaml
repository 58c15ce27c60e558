name: golden-modern-completion
description: A completion holds string values.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: completion/complete
request:
  jsonrpc: "2.0"
  id: 1
  method: completion/complete
  params:
    ref: { type: ref/prompt, name: explain }
    argument: { name: topic, value: s }
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    resultType: complete
    completion: { values: [streams, sessions], total: 2, hasMore: false }
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
