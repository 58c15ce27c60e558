name: golden-header-names-any-case
era: modern
transport: http
rule: header.names-case-insensitive
request: { method: server/discover }
expect: { reply: result }
steps:
  - { label: lower case, headers: { mcp-protocol-version: "2026-07-28", mcp-method: server/discover } }
  - { label: upper case, headers: { MCP-PROTOCOL-VERSION: "2026-07-28", MCP-METHOD: server/discover } }
---
name: golden-name-header-any-case
era: modern
transport: http
rule: header.names-case-insensitive
each: named-request
headers: { mCP-nAME: "{{item.header}}" }
expect: { reply: result }
---
name: golden-name-base64
era: modern
transport: http
rule: header.name-base64
each: named-request
headers: { Mcp-Name: "=?base64?{{item.base64}}?=" }
expect: { reply: result }
---
name: golden-name-padded
era: modern
transport: http
rule: header.outer-whitespace
each: named-request
headers: { Mcp-Name: "  {{item.header}}  " }
expect: { reply: result }
---
name: golden-name-non-ascii
description: The name is unknown, but its header matches, so the refusal must not be about the header.
era: modern
transport: http
rule: header.name-base64
requires: [tools, calls]
request: { method: tools/call, params: { name: mcp-conform-héllo-世界, arguments: {} } }
expect: { reply: any }
---
name: golden-prompt-name-non-ascii
era: modern
transport: http
rule: header.name-base64
requires: [prompts, no tools]
request: { method: prompts/get, params: { name: mcp-conform-héllo-世界 } }
expect: { reply: any }
---
name: golden-session-id-ignored
era: modern
transport: http
rule: http.session-id-ignored
requires: modern-only
request: { method: server/discover }
headers: { Mcp-Session-Id: mcp-conform-never-issued }
expect: { reply: result }
---
name: golden-last-event-id-ignored
era: modern
transport: http
rule: http.last-event-id-ignored
requires: modern-only
request: { method: server/discover }
headers: { Last-Event-ID: mcp-conform-1 }
expect: { reply: result }
