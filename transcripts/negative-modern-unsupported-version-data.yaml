name: negative-modern-unsupported-version-data
description: -32022 says which versions there are.
era: modern
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "1999-01-01"
  Mcp-Method: tools/list
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/list
  params:
    _meta:
      io.modelcontextprotocol/protocolVersion: "1999-01-01"
      io.modelcontextprotocol/clientCapabilities: {}
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32022
    message: Unsupported protocol version
findings: [version.unsupported-data]
