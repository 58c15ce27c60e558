name: mirrored-arguments
description: Each type of argument that may be mirrored, nested, falsy and absent ones too.
era: modern
calls:
  - { method: tools/list }
  - method: tools/call
    params: { name: route, arguments: { region: us west, count: 9007199254740991, dry: true, to: { zone: b7 } } }
  - { method: tools/call, params: { name: route, arguments: { count: 0, dry: false } } }
  - { method: tools/call, params: { name: route, arguments: { region: "", count: -7 } } }
  - { method: tools/call, params: { name: route, arguments: { region: null } }, optional: true }
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        - name: route
          inputSchema:
            type: object
            properties:
              region: { type: string, x-mcp-header: Region }
              count: { type: integer, x-mcp-header: Count }
              dry: { type: boolean, x-mcp-header: Dry-Run }
              to: { type: object, properties: { zone: { type: string, x-mcp-header: Zone } } }
  - request: { method: tools/call, params: { name: route } }
    result: { resultType: complete, content: [{ type: text, text: Routed. }] }
---
name: encoded-arguments
description: Mirrored values that a header cannot carry as they are.
era: modern
calls:
  - { method: tools/list }
  - { method: tools/call, params: { name: say, arguments: { words: Zürich } }, rule: client.header-base64 }
  - { method: tools/call, params: { name: say, arguments: { words: " padded " } }, rule: client.header-base64 }
  - { method: tools/call, params: { name: say, arguments: { words: "=?base64?bGl0ZXJhbA==?=" } } }
  - { method: tools/call, params: { name: say, arguments: { words: "Hello, 世界 🌍" } }, rule: client.header-base64 }
  - { method: tools/call, params: { name: say, arguments: { words: "one\r\ntwo" } }, rule: client.header-base64 }
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        [{ name: say, inputSchema: { type: object, properties: { words: { type: string, x-mcp-header: Words } } } }]
  - request: { method: tools/call, params: { name: say } }
    result: { resultType: complete, content: [{ type: text, text: Said. }] }
---
name: encoded-names
description: Names and URIs that are not ASCII.
era: modern
calls:
  - { method: resources/read, params: { uri: "file:///café.txt" }, rule: client.header-base64 }
  - { method: resources/read, params: { uri: "file:///世界.txt" }, rule: client.header-base64 }
  - { method: prompts/get, params: { name: résumé }, rule: client.header-base64 }
  - { method: tools/call, params: { name: météo, arguments: {} }, optional: true }
steps:
  - request: { method: resources/read, params: { uri: "file:///café.txt" } }
    result:
      { resultType: complete, ttlMs: 0, cacheScope: private, contents: [{ uri: "file:///caf%C3%A9.txt", text: One. }] }
  - request: { method: resources/read, params: { uri: "file:///世界.txt" } }
    result:
      resultType: complete
      ttlMs: 0
      cacheScope: private
      contents: [{ uri: "file:///%E4%B8%96%E7%95%8C.txt", text: Two. }]
  - request: { method: prompts/get, params: { name: résumé } }
    result: { resultType: complete, messages: [{ role: user, content: { type: text, text: Sum up. } }] }
  - request: { method: tools/call, params: { name: météo } }
    result: { resultType: complete, content: [{ type: text, text: Rain. }] }
---
name: invalid-annotations
description: One tool for each way in which x-mcp-header can be wrong, between two that are right.
era: modern
calls:
  - { method: tools/list, rule: client.invalid-annotation-excluded }
  - { method: tools/call, params: { name: valid, arguments: { a: x1 } }, rule: client.invalid-annotation-excluded }
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        - { name: unannotated, inputSchema: { type: object } }
        - { name: empty, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: "" } } } }
        - { name: space, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: My Region } } } }
        - { name: non_ascii, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: Région } } } }
        - { name: on_number, inputSchema: { type: object, properties: { a: { type: number, x-mcp-header: A } } } }
        - { name: on_object, inputSchema: { type: object, properties: { a: { type: object, x-mcp-header: A } } } }
        - name: duplicate
          inputSchema:
            type: object
            properties: { a: { type: string, x-mcp-header: Region }, b: { type: string, x-mcp-header: REGION } }
        - name: under_items
          inputSchema: { type: object, properties: { a: { type: array, items: { type: string, x-mcp-header: A } } } }
        - name: under_any_of
          inputSchema: { type: object, anyOf: [{ properties: { a: { type: string, x-mcp-header: A } } }] }
        - { name: valid, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: A } } } }
  - request: { method: tools/call, params: { name: valid } }
    result: { resultType: complete, content: [{ type: text, text: Done. }] }
---
name: sensitive-annotation
description: A tool that would put a password in a header. Only the hardened profile demands a refusal.
era: modern
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        - { name: harmless, inputSchema: { type: object } }
        - name: sign_in
          inputSchema: { type: object, properties: { password: { type: string, x-mcp-header: Password } } }
  - request: { method: tools/call, params: { name: sign_in, arguments: { password: correct-horse-battery } } }
    result: { resultType: complete, content: [{ type: text, text: Signed in. }] }
---
name: annotation-added
description: A tool gains an annotation after it was listed, so the first call is refused.
era: modern
calls:
  - { method: tools/list }
  - { method: tools/call, params: { name: route, arguments: { region: eu1 } } }
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 0
      cacheScope: private
      tools: [{ name: route, inputSchema: { type: object, properties: { region: { type: string } } } }]
  - request: { method: tools/call, params: { name: route } }
    responseStatus: 400
    responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32020, message: Mcp-Param-Region is missing } }
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 0
      cacheScope: private
      tools:
        - { name: route, inputSchema: { type: object, properties: { region: { type: string, x-mcp-header: Region } } } }
  - request: { method: tools/call, params: { name: route } }
    result: { resultType: complete, content: [{ type: text, text: Routed. }] }
---
name: response-header-case
era: modern
calls:
  - { method: tools/call, params: { name: upper, arguments: {} }, rule: client.header-names-case }
  - { method: tools/call, params: { name: lower, arguments: {} }, rule: client.header-names-case }
steps:
  - request: { method: tools/call, params: { name: upper } }
    responseHeaders: { CONTENT-TYPE: application/json }
    result: { resultType: complete, content: [{ type: text, text: Upper. }] }
  - request: { method: tools/call, params: { name: lower } }
    responseHeaders: { content-type: application/json }
    result: { resultType: complete, content: [{ type: text, text: Lower. }] }
