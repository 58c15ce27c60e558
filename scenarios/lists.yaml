name: pages
description: Pages of unequal size, one of them empty, with cursors that invite tidying.
era: modern
steps:
  - request: { method: tools/list }
    result:
      <<: &page { resultType: complete, ttlMs: 0, cacheScope: private }
      tools: [{ name: first, inputSchema: { type: object } }, { name: second, inputSchema: { type: object } }]
      nextCursor: " a+b/c%3D=é "
  - request: { method: tools/list, params: { cursor: " a+b/c%3D=é " } }
    result: { <<: *page, tools: [], nextCursor: "007" }
  - request: { method: tools/list, params: { cursor: "007" } }
    result: { <<: *page, tools: [{ name: third, inputSchema: { type: object } }] }
---
name: empty-cursor
era: modern
steps:
  - request: { method: tools/list }
    result:
      <<: &page { resultType: complete, ttlMs: 0, cacheScope: private }
      tools: [{ name: first, inputSchema: { type: object } }]
      nextCursor: next
  - request: { method: tools/list, params: { cursor: next } }
    result: { <<: *page, tools: [{ name: second, inputSchema: { type: object } }], nextCursor: "" }
  - request: { method: tools/list, params: { cursor: "" } }
    result: { <<: *page, tools: [{ name: third, inputSchema: { type: object } }] }
---
name: expired-cursor
description: The second page is refused once.
era: modern
steps:
  - request: { method: tools/list }
    result:
      <<: &page { resultType: complete, ttlMs: 0, cacheScope: private }
      tools: [{ name: first, inputSchema: { type: object } }]
      nextCursor: next
  - request: { method: tools/list, params: { cursor: next } }
    responseBody: { jsonrpc: "2.0", id: 1, error: { code: -32602, message: Invalid cursor } }
  - request: { method: tools/list, params: { cursor: next } }
    result: { <<: *page, tools: [{ name: second, inputSchema: { type: object } }] }
---
name: cache-key
description: Two resources, each of which may be cached.
era: modern
calls:
  - { method: resources/read, params: { uri: "file:///a.txt" } }
  - { method: resources/read, params: { uri: "file:///b.txt" }, rule: client.cache-key }
  - { method: resources/read, params: { uri: "file:///a.txt" }, rule: client.cache-key }
steps:
  - request: { method: resources/read, params: { uri: "file:///a.txt" } }
    result: { resultType: complete, ttlMs: 60000, cacheScope: public, contents: [{ uri: "file:///a.txt", text: A. }] }
  - request: { method: resources/read, params: { uri: "file:///b.txt" } }
    result: { resultType: complete, ttlMs: 60000, cacheScope: public, contents: [{ uri: "file:///b.txt", text: B. }] }
---
name: cache-stale
description: A resource that changes, and may not be cached.
era: modern
steps:
  - request: { method: resources/read, params: { uri: "file:///stale.txt" } }
    result: { resultType: complete, ttlMs: 0, cacheScope: public, contents: [{ uri: "file:///stale.txt", text: Old. }] }
  - request: { method: resources/read, params: { uri: "file:///stale.txt" } }
    result: { resultType: complete, ttlMs: 0, cacheScope: public, contents: [{ uri: "file:///stale.txt", text: New. }] }
---
name: cache-after-retry
description: A result that looks cacheable, but answers a retry.
era: modern
steps:
  - request: { method: resources/read, params: { uri: "file:///retried.txt" } }
    result: { resultType: input_required, requestState: round-one }
  - request: { method: resources/read, params: { uri: "file:///retried.txt", requestState: round-one } }
    result:
      { resultType: complete, ttlMs: 60000, cacheScope: public, contents: [{ uri: "file:///retried.txt", text: Old. }] }
  - request: { method: resources/read, params: { uri: "file:///retried.txt" } }
    result:
      { resultType: complete, ttlMs: 60000, cacheScope: public, contents: [{ uri: "file:///retried.txt", text: New. }] }
