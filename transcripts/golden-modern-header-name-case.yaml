name: golden-modern-header-name-case
description: Header names work in any letter case.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  mcp-protocol-version: "2026-07-28"
  MCP-METHOD: tools/list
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
    tools: []
    ttlMs: 0
    cacheScope: private
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
