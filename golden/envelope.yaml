name: golden-request-ids
description: An id comes back with its value and its JSON type, whatever it is.
era: both
rule: rpc.result-id
each: simplest-request
expect: { reply: result }
steps:
  - { label: zero, request: { id: 0, method: "{{item.method}}" } }
  - { label: negative, request: { id: -7, method: "{{item.method}}" } }
  - { label: largest safe integer, request: { id: 9007199254740991, method: "{{item.method}}" } }
  - { label: digit as a string, request: { id: "1", method: "{{item.method}}" } }
  - { label: empty string, request: { id: "", method: "{{item.method}}" } }
  - { label: non-ASCII string, request: { id: "id-é-世界", method: "{{item.method}}" } }
---
name: golden-string-id-each-method
era: both
rule: rpc.result-id
each: request
request: { id: "id of {{item.method}}", method: "{{item.method}}", params: "{{item.params}}" }
expect: { reply: result }
---
name: golden-notification-unanswered
era: both
steps:
  - label: an unknown notification
    request: { method: notifications/mcp-conform/unknown }
  - label: a cancellation of an unknown request
    request: { method: notifications/cancelled, params: { requestId: mcp-conform-never-sent } }
---
name: golden-cancellation-malformed
description: On stdio every notification is followed by a request, which shows whether the process lives.
era: both
transport: stdio
request: { method: notifications/cancelled, params: { reason: no requestId } }
---
name: golden-cancellation-invalid
era: both
transport: http
each: simplest-request
steps:
  - request: { method: notifications/cancelled, params: { requestId: mcp-conform-unknown } }
  - request: { method: notifications/cancelled, params: { reason: no requestId } }
  - label: a request after invalid cancellations
    rule: cancel.invalid-ignored
    request: { method: "{{item.method}}" }
    expect: { reply: result }
---
name: golden-cancellation-late
era: both
each: simplest-request
steps:
  - request: { id: mcp-conform-finished, method: "{{item.method}}" }
  - request: { method: notifications/cancelled, params: { requestId: mcp-conform-finished } }
  - label: a request after a late cancellation
    rule: cancel.race-tolerated
    request: { method: "{{item.method}}" }
    expect: { reply: result }
