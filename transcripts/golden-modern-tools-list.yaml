name: golden-modern-tools-list
description: A list page has a result type and cache hints.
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
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    resultType: complete
    tools: [{ name: search, description: Finds pages., inputSchema: { type: object } }]
    ttlMs: 0
    cacheScope: private
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
