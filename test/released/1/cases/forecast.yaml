version: 1
name: forecast-needs-a-city
description: A call without its required argument is refused.
era: modern
transport: http
requires: [tools]
request: { method: tools/call, params: { name: forecast, arguments: {} } }
expect: [{ reply: tool-error }, { error: -32602, because: Either form tells the caller. }]
---
name: first-tool-is-called
era: both
steps:
  - label: list
    request: { method: tools/list }
    expect: { status: 200, reply: result }
    capture: { first: "result.tools[0].name" }
  - request: { method: tools/call, params: { name: "{{first}}", arguments: { city: Oslo } } }
    expect: { reply: success, body: { result: { content: [{ text: "Rain in {{*}}" }] } } }
