name: golden-modern-input-required
description: A call may ask for input that the request declared.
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
      io.modelcontextprotocol/clientCapabilities: { elicitation: {} }
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    resultType: input_required
    requestState: opaque
    inputRequests:
      confirm:
        method: elicitation/create
        params:
          message: Search the archive too?
          requestedSchema: { type: object, properties: { archive: { type: boolean } } }
    _meta: { io.modelcontextprotocol/serverInfo: { name: example, version: 1.0.0 } }
