name: golden-modern-name-base64
description: A name that is not ASCII travels in the marker form.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2026-07-28"
  Mcp-Method: tools/call
  Mcp-Name: =?base64?c8O4aw==?=
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/call
  params:
    name: søk
    arguments: {}
    _meta:
      io.modelcontextprotocol/protocolVersion: "2026-07-28"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    resultType: complete
    content: [{ type: text, text: found }]
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
