name: forecast
era: modern
steps:
  - request: { method: tools/call, params: { name: forecast, arguments: { city: Oslo } } }
    result: { resultType: complete, content: [], structuredContent: { degrees: 4 } }
    chunkBytes: 16
---
name: refused
era: modern
steps:
  - request: { method: prompts/get, params: { name: missing } }
    responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32602, message: No such prompt. } }
