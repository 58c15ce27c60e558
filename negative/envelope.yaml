name: negative-not-json
era: both
rule: rpc.parse-error
body: "{not json}"
headers: { Mcp-Method: server/discover }
expect: { error: -32700 }
---
name: negative-invalid-request
era: both
rule: rpc.invalid-request
each: simplest-request
request: { method: "{{item.method}}" }
expect:
  - error: any
  - { status: 4xx, because: no JSON-RPC body is prescribed }
steps:
  - { label: jsonrpc 1.0, set: { jsonrpc: "1.0" } }
  - { label: no jsonrpc, omit: [jsonrpc] }
  - { label: no method, omit: [method] }
  - { label: a numeric method, set: { method: 42 } }
---
name: negative-unknown-method
era: both
rule: rpc.unknown-method
expect: { error: -32601 }
steps:
  - { label: a numeric id, request: { method: mcp-conform/unknown } }
  - { label: a string id, request: { id: "2", method: tools/mcp-conform-unknown } }
  - { label: a member of every JavaScript object, request: { method: toString } }
---
name: negative-errors-with-other-ids
description: Each kind of refusal may be built in its own place, and lose an id that is falsy or a string.
era: modern
rule: rpc.error-id
request: { method: server/discover }
steps:
  - { label: an unknown method with the id 0, request: { id: 0, method: mcp-conform/unknown } }
  - label: no clientCapabilities with a string id
    set: { id: "3" }
    meta: { io.modelcontextprotocol/clientCapabilities: null }
  - label: an unsupported version with a string id
    set: { id: "4" }
    meta: { io.modelcontextprotocol/protocolVersion: "1999-01-01" }
---
name: negative-wrong-content-type
era: modern
transport: http
rule: policy.content-type
request: { method: server/discover }
headers: { Content-Type: text/plain }
expect: { status: 4xx }
