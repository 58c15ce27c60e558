name: golden-legacy-no-result-type
description: In the legacy era a result without resultType is complete.
era: legacy
headers:
  Content-Type: application/json
  Accept: application/json, text/event-stream
  MCP-Protocol-Version: "2025-11-25"
request:
  jsonrpc: "2.0"
  id: 1
  method: tools/list
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  result:
    tools: []
