name: legacy-plain
description: Pages, structured output and an additive member in a legacy session.
era: legacy
steps:
  - request: { method: tools/list }
    result: { tools: [{ name: first, inputSchema: { type: object }, futureHint: on a tool }], nextCursor: a+b= }
  - request: { method: tools/list, params: { cursor: a+b= } }
    result:
      tools:
        - name: measure
          inputSchema: { type: object }
          outputSchema: { type: object, properties: { degrees: { type: number } } }
  - request: { method: tools/call, params: { name: measure, arguments: {} } }
    result: { content: [{ type: text, text: Cold. }], structuredContent: { degrees: -1.5 } }
  - request: { method: tools/call, params: { name: first, arguments: {} } }
    responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32603, message: Internal error } }
---
name: legacy-sse
description: A stream with a comment, CR LF and several data lines.
era: legacy
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream }
responseBody: ": ping\r\n\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\r\n\
  data: \"result\":{\"content\":[{\"type\":\"text\",\"text\":\"Hello.\"}]}}\r\n\r\n"
