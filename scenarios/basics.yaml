name: plain
description: Ordinary results of each kind of call.
era: modern
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 0
      cacheScope: private
      _meta: { io.modelcontextprotocol/serverInfo: { name: weather, version: 1.0.0 } }
      tools:
        - name: forecast
          description: The weather in a city.
          inputSchema: { type: object, properties: { city: { type: string } }, required: [city] }
  - request: { method: tools/call, params: { name: forecast, arguments: { city: Oslo } } }
    result: { resultType: complete, content: [{ type: text, text: Rain. }] }
  - request: { method: resources/read, params: { uri: "file:///notes.txt" } }
    result:
      { resultType: complete, ttlMs: 0, cacheScope: private, contents: [{ uri: "file:///notes.txt", text: Notes. }] }
  - request: { method: prompts/get, params: { name: greet, arguments: { who: Ada } } }
    result: { resultType: complete, messages: [{ role: user, content: { type: text, text: Greet Ada. } }] }
---
name: structured-content
description: Structured output with values that are easily lost, beside several kinds of content.
era: modern
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 0
      cacheScope: private
      tools:
        - name: measure
          title: Measure
          annotations: { readOnlyHint: true }
          inputSchema: { type: object }
          outputSchema: { type: object, properties: { degrees: { type: number } }, required: [degrees] }
  - request: { method: tools/call, params: { name: measure, arguments: {} } }
    result:
      resultType: complete
      structuredContent: { degrees: -1.5, wind: 0, sunny: false, note: "", gusts: [], nested: { unit_name: °C } }
      content:
        - { type: text, text: Cold. }
        - { type: image, mimeType: image/png, data: iVBORw0KGgo= }
        - { type: resource_link, uri: "file:///log.txt", name: log }
        - { type: resource, resource: { uri: "file:///raw.txt", text: "-1.5" } }
---
name: additive-fields
description: Members that a later revision might add, at each level of a result.
era: modern
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 0
      cacheScope: private
      tools: [{ name: echo, inputSchema: { type: object }, futureHint: on a tool }]
  - request: { method: tools/call, params: { name: echo, arguments: {} } }
    result:
      resultType: complete
      futureHint: on a result
      content: [{ type: text, text: Hello., futureHint: on a content block }]
---
name: failures
description: A tool that fails, and a request that fails.
era: modern
steps:
  - request: { method: tools/call, params: { name: failing, arguments: {} } }
    result: { resultType: complete, isError: true, content: [{ type: text, text: No such city. }] }
  - request: { method: tools/call, params: { name: refused, arguments: {} } }
    responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32603, message: Internal error } }
---
name: result-type-absent
era: modern
request: { method: tools/call, params: { name: echo, arguments: {} } }
result: { content: [{ type: text, text: Hello. }] }
---
name: result-type-unknown
era: modern
steps:
  - request: { method: tools/call, params: { name: echo, arguments: {} } }
    result: { resultType: deferred, content: [{ type: text, text: Not the answer. }] }
  - request: { method: resources/list }
    result: { resultType: partial, ttlMs: 0, cacheScope: private, resources: [{ uri: "file:///a.txt", name: a }] }
