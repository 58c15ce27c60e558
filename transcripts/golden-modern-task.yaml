name: golden-modern-task
description: A request that declares the Tasks extension may get a task.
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
      io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } }
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    resultType: task
    taskId: 7d1c9e52-64b0-4a6f-9f0e-0c2b5a8d3e41
    status: working
    createdAt: "2026-08-01T10:00:00Z"
    lastUpdatedAt: "2026-08-01T10:00:00Z"
    ttlMs: 60000
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
