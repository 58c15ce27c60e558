name: negative-modern-method-mismatch-served
description: The header names another method than the body.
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
findings: [header.method-mismatch]
