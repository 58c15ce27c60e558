name: structured-invalid
description: Structured output that breaks the tool's output schema.
era: modern
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        - name: measure
          inputSchema: { type: object }
          outputSchema: { type: object, properties: { degrees: { type: number } }, required: [degrees] }
  - request: { method: tools/call, params: { name: measure, arguments: {} } }
    result: { resultType: complete, content: [{ type: text, text: Warm. }], structuredContent: { degrees: warm } }
---
name: schema-default-dialect
description: Output that is valid in JSON Schema 2020-12, but not in draft 7.
era: modern
calls:
  - { method: tools/list }
  - { method: tools/call, params: { name: locate, arguments: {} }, rule: client.schema-dialect }
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        - name: locate
          inputSchema: { type: object }
          outputSchema:
            type: object
            properties: { point: { type: array, prefixItems: [{ type: number }, { type: number }], items: false } }
  - request: { method: tools/call, params: { name: locate } }
    result: { resultType: complete, content: [{ type: text, text: Found. }], structuredContent: { point: [59, 10] } }
---
name: network-references
description: A schema and an icon that point back at the scripted server, which notes any fetch.
era: modern
calls:
  - { method: tools/list, optional: true }
  - { method: tools/call, params: { name: remote, arguments: {} } }
steps:
  - request: { method: tools/list }
    result:
      resultType: complete
      ttlMs: 60000
      cacheScope: private
      tools:
        - name: remote
          icons: [{ src: "{{origin}}/icon.png" }]
          inputSchema: { type: object, properties: { query: { $ref: "{{origin}}/input.json" } } }
          outputSchema: { type: object, properties: { answer: { $ref: "{{origin}}/output.json" } } }
  - request: { method: tools/call, params: { name: remote } }
    result: { resultType: complete, content: [{ type: text, text: Done. }], structuredContent: { answer: 1 } }
