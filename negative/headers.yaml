name: negative-version-header-missing
era: modern
transport: http
rule: header.version-missing
each: request
expect: { status: 400, error: -32020 }
headers: { MCP-Protocol-Version: null }
---
name: negative-version-header-mismatch
era: modern
transport: http
rule: header.version-mismatch
each: request
expect: { status: 400, error: -32020 }
headers: { MCP-Protocol-Version: "2025-11-25" }
---
name: negative-version-header-near-miss
era: modern
transport: http
rule: header.version-mismatch
request: { method: server/discover }
expect: { status: 400, error: -32020 }
steps:
  - { label: a day later, headers: { MCP-Protocol-Version: "2026-07-29" } }
  - { label: with a suffix, headers: { MCP-Protocol-Version: 2026-07-28x } }
  - label: an older version in the body
    meta: { io.modelcontextprotocol/protocolVersion: "2025-11-25" }
    headers: { MCP-Protocol-Version: "2026-07-28" }
---
name: negative-method-header-missing
era: modern
transport: http
rule: header.method-missing
each: request
expect: { status: 400, error: -32020 }
headers: { Mcp-Method: null }
---
name: negative-method-header-mismatch
era: modern
transport: http
rule: header.method-mismatch
each: request
expect: { status: 400, error: -32020 }
headers: { Mcp-Method: "{{item.otherMethod}}" }
---
name: negative-method-header-near-miss
era: modern
transport: http
rule: header.method-mismatch
request: { method: server/discover }
expect: { status: 400, error: -32020 }
steps:
  - { label: longer, headers: { Mcp-Method: server/discoverx }, set: { id: "5" } }
  - { label: shorter, headers: { Mcp-Method: server/discove }, set: { id: 0 } }
  - { label: empty, headers: { Mcp-Method: "" } }
---
name: negative-method-header-case
era: modern
transport: http
rule: header.values-case-sensitive
each: request
expect: { status: 400, error: -32020 }
headers: { Mcp-Method: "{{item.otherCaseMethod}}" }
---
name: negative-name-header-missing
era: modern
transport: http
rule: header.name-missing
each: named-request
expect: { status: 400, error: -32020 }
headers: { Mcp-Name: null }
---
name: negative-name-header-mismatch
era: modern
transport: http
rule: header.name-mismatch
each: named-request
expect: { status: 400, error: -32020 }
steps:
  - { label: an unknown name, headers: { Mcp-Name: mcp-conform-other } }
  - { label: another listed name, headers: { Mcp-Name: "{{item.sibling}}" } }
  - { label: longer, headers: { Mcp-Name: "{{item.header}}x" } }
  - { label: shorter, headers: { Mcp-Name: "{{item.shorter}}" } }
  - { label: empty, headers: { Mcp-Name: "" } }
  - { label: another name in Base64, headers: { Mcp-Name: "=?base64?bWNwLWNvbmZvcm0tb3RoZXI=?=" } }
---
name: negative-name-header-case
era: modern
transport: http
rule: header.values-case-sensitive
each: named-request
expect: { status: 400, error: -32020 }
headers: { Mcp-Name: "{{item.otherCase}}" }
---
name: negative-name-inexact-marker
description: Without both lower-case markers a value is literal text, and so differs from the name.
era: modern
transport: http
rule: header.sentinel-exact
each: named-request
expect: { status: 400, error: -32020 }
steps:
  - { label: upper-case marker, headers: { Mcp-Name: "=?BASE64?{{item.base64}}?=" } }
  - { label: no closing marker, headers: { Mcp-Name: "=?base64?{{item.base64}}" } }
  - { label: no markers, headers: { Mcp-Name: "{{item.base64}}" } }
---
name: negative-name-malformed-base64
description: A lenient decoder reads the first two as the right name.
era: modern
transport: http
rule: header.base64-malformed
each: named-request
expect: { status: 400, error: -32020 }
steps:
  - { label: a character outside the alphabet, headers: { Mcp-Name: "=?base64?****{{item.base64}}?=" } }
  - { label: no padding, headers: { Mcp-Name: "=?base64?{{item.unpadded}}?=" } }
  - { label: invalid UTF-8, headers: { Mcp-Name: "=?base64?/w==?=" } }
---
name: negative-name-raw-bytes
era: modern
transport: http
rule: header.invalid-characters
each: named-request
expect: { status: 400, error: -32020 }
steps:
  - { label: a control character, headers: { Mcp-Name: "{{item.header}}\x01" } }
  - { label: unencoded UTF-8, headers: { Mcp-Name: "{{item.nonAscii}}" } }
---
name: negative-duplicate-headers-none-right
era: modern
transport: http
rule: header.method-mismatch
request: { method: server/discover }
expect: { status: 400, error: -32020 }
headers: { Mcp-Method: [tools/list, prompts/list] }
---
name: negative-duplicate-headers
era: modern
transport: http
rule: policy.duplicate-header
request: { method: server/discover }
expect: { status: 400, error: -32020 }
steps:
  - { label: the right method first, headers: { Mcp-Method: [server/discover, tools/list] } }
  - { label: the right method last, headers: { Mcp-Method: [tools/list, server/discover] } }
  - { label: two versions, headers: { MCP-Protocol-Version: ["2026-07-28", "2025-11-25"] } }
---
name: negative-duplicate-name-header
era: modern
transport: http
rule: policy.duplicate-header
each: named-request
expect: { status: 400, error: -32020 }
steps:
  - { label: the right name first, headers: { Mcp-Name: ["{{item.header}}", mcp-conform-other] } }
  - { label: the right name last, headers: { Mcp-Name: [mcp-conform-other, "{{item.header}}"] } }
---
name: negative-header-after-good-request
description: A check that runs once for each connection misses the second request.
era: modern
transport: http
request: { method: server/discover }
steps:
  - label: a good request
  - label: a mismatch after it
    rule: header.method-mismatch
    headers: { Mcp-Method: prompts/list }
    expect: { status: 400, error: -32020 }
  - label: no method header after it
    rule: header.method-missing
    headers: { Mcp-Method: null }
    expect: { status: 400, error: -32020 }
---
name: negative-two-faults
era: modern
transport: http
rule: policy.validation-order
request: { method: server/discover }
headers: { Mcp-Method: prompts/list }
steps:
  - label: no capabilities and a mismatch
    meta: { io.modelcontextprotocol/clientCapabilities: null }
    expect: { status: 400, error: -32602 }
  - label: a mismatch and an unsupported version
    meta: { io.modelcontextprotocol/protocolVersion: "1999-01-01" }
    expect: { status: 400, error: -32020 }
---
name: negative-listen-headers
description: A stream is often served by code of its own, ahead of the usual checks.
era: modern
transport: http
request: { method: subscriptions/listen, params: { notifications: { toolsListChanged: true } } }
expect: { status: 400, error: -32020 }
steps:
  - { label: no method header, rule: header.method-missing, headers: { Mcp-Method: null } }
  - { label: another method header, rule: header.method-mismatch, headers: { Mcp-Method: tools/list } }
  - { label: another version header, rule: header.version-mismatch, headers: { MCP-Protocol-Version: "2026-07-29" } }
