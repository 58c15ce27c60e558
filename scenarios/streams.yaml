name: sse-notifications
description: Progress, which is sent only if the client asked for it, and then the response.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseEvents:
  - { jsonrpc: "2.0", method: notifications/progress, params: { progressToken: 1, progress: 1, total: 2 } }
  - { jsonrpc: "2.0", method: notifications/com.example/note, params: { text: Working. } }
  - event: message
    data: { jsonrpc: "2.0", id: 1, result: { resultType: complete, content: [{ type: text, text: Hello. }] } }
---
name: sse-comments
description: Comments, fields that mean nothing here, and no space after the colon.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream }
responseBody: ": ping\n\n:\nretry: 500\nfuture: field\n: inside an event\ndata:{\"jsonrpc\":\"2.0\",\"id\":1,\
  \"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\",\"text\":\"Grüße, 世界 🌍\"}]}}\n\n"
---
name: sse-multiline
description: One message over several data lines.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream }
responseBody: "data: {\"jsonrpc\":\"2.0\",\"id\":1,\ndata:\n\
  data: \"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\",\"text\":\"Grüße, 世界 🌍\"}]}}\n\n"
---
name: sse-crlf
description: Lines that end in CR LF.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream }
responseBody: ": ping\r\n\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\
  \"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\",\"text\":\"Grüße, 世界 🌍\"}]}}\r\n\r\n"
---
name: sse-cr
description: Lines that end in CR alone.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream }
responseBody: "event: message\rdata: {\"jsonrpc\":\"2.0\",\"id\":1,\
  \"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\",\"text\":\"Grüße, 世界 🌍\"}]}}\r\r: end\r"
---
name: sse-bom
description: A byte order mark before the first field.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream }
responseBody: "\uFEFFdata: {\"jsonrpc\":\"2.0\",\"id\":1,\
  \"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\",\"text\":\"Grüße, 世界 🌍\"}]}}\n\n"
---
name: sse-split
description: Pieces that end inside fields, line ends and characters.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: text/event-stream; charset=utf-8 }
responseBody: "event: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\
  \"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\",\"text\":\"Grüße, 世界 🌍\"}]}}\n\n"
chunkBytes: 3
---
name: json-split
description: A JSON reply with a charset, in pieces.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} }, rule: client.http-both-forms }]
request: { method: tools/call, params: { name: echo } }
responseHeaders: { Content-Type: application/json; charset=utf-8 }
result: { resultType: complete, content: [{ type: text, text: "Grüße, 世界 🌍" }] }
chunkBytes: 3
---
name: sse-cut-short
description: A stream that ends before its response, after an event with an id.
era: modern
calls: [{ method: tools/call, params: { name: echo, arguments: {} } }]
steps:
  - request: { method: tools/call, params: { name: echo } }
    responseEvents:
      - { id: "7", retry: 10, data: { jsonrpc: "2.0", method: notifications/com.example/note, params: {} } }
  - request: { method: tools/call, params: { name: echo } }
    result: { resultType: complete, content: [{ type: text, text: Hello. }] }
