name: negative-param-missing
era: modern
transport: http
each: mirrored-argument
rule: header.param-missing
description: A server that asks whether the argument is truthy lets 0 and false through.
headers: { "Mcp-Param-{{item.name}}": null }
expect: { status: 400, error: -32020 }
steps:
  - { label: missing }
  - label: missing for a falsy value
    when: { first: true, type: number, falsy: false }
    set: { "{{item.path}}": 0 }
  - label: missing for a falsy value
    when: { first: true, type: boolean, falsy: false }
    set: { "{{item.path}}": false }
---
name: negative-param-case
era: modern
transport: http
each: mirrored-argument
rule: header.values-case-sensitive
label: other letter case
headers: { "Mcp-Param-{{item.name}}": "{{item.otherCase}}" }
expect: { status: 400, error: -32020 }
---
name: negative-param-whitespace
era: modern
transport: http
each: mirrored-argument
rule: header.outer-whitespace
when: { first: true, type: string }
label: form 1
set: { "{{item.path}}": " padded " }
headers: { "Mcp-Param-{{item.name}}": " padded " }
expect: { status: 400, error: -32020 }
---
name: negative-param-bad-base64
era: modern
transport: http
each: mirrored-argument
rule: header.base64-malformed
when: { first: true, type: string }
set: { "{{item.path}}": sample! }
expect: { status: 400, error: -32020 }
steps:
  - { label: form 1, headers: { "Mcp-Param-{{item.name}}": "=?base64?c2Ft*cGxlIQ==?=" } }
  - { label: form 2, headers: { "Mcp-Param-{{item.name}}": "=?base64?c2FtcGxlIQ?=" } }
---
name: negative-param-raw-bytes
era: modern
transport: http
each: mirrored-argument
rule: header.invalid-characters
description: The bytes of é read as é in UTF-8, and as Ã© in Latin-1.
when: { first: true, type: string }
label: form 1
headers: { "Mcp-Param-{{item.name}}": café }
expect: { status: 400, error: -32020 }
steps:
  - { set: { "{{item.path}}": café } }
  - { set: { "{{item.path}}": cafÃ© } }
---
name: negative-param-invalid-utf8
era: modern
transport: http
each: mirrored-argument
rule: policy.base64-utf8
when: { first: true, type: string }
label: form 1
set: { "{{item.path}}": "\ufffd" }
headers: { "Mcp-Param-{{item.name}}": "=?base64?/w==?=" }
expect: { status: 400, error: -32020 }
---
name: negative-param-duplicate
era: modern
transport: http
each: mirrored-argument
rule: policy.duplicate-header
when: { first: true }
expect: { status: 400, error: -32020 }
steps:
  - { label: sent twice 1, headers: { "Mcp-Param-{{item.name}}": ["{{item.header}}", "{{item.header}}"] } }
  - { label: sent twice 2, headers: { "Mcp-Param-{{item.name}}": ["{{item.header}}", other] } }
  - { label: sent twice 3, headers: { "Mcp-Param-{{item.name}}": [other, "{{item.header}}"] } }
---
name: negative-param-unexpected
era: modern
transport: http
each: mirrored-argument
rule: policy.unexpected-param
label: without its argument
omit: ["{{item.path}}"]
headers: { "Mcp-Param-{{item.name}}": "{{item.header}}" }
expect: { status: 400, error: -32020 }
