name: golden-modern-discover
description: Discovery names the versions and capabilities.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: server/discover
request:
  jsonrpc: "2.0"
  id: 1
  method: server/discover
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
    supportedVersions: ["2026-07-28"]
    capabilities: { tools: {} }
    ttlMs: 0
    cacheScope: private
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
