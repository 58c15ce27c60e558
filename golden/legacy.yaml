name: golden-legacy-ping
era: legacy
rule: legacy.ping
request: { method: ping }
expect: { reply: result }
---
name: golden-legacy-no-version-header
era: legacy
transport: http
rule: legacy.version-header-absent
request: { method: ping }
headers: { MCP-Protocol-Version: null }
expect:
  - reply: result
  - { status: 400, severity: info, because: a server without 2025-03-26 may refuse it }
---
name: golden-legacy-posted-response
era: legacy
transport: http
request: { id: mcp-conform-never-asked, result: {} }
