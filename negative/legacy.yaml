name: negative-legacy-foreign-origin
era: legacy
transport: http
rule: legacy.origin-refused
requires: "2025-11-25"
each: foreign-origin
headers: { Origin: "{{item.origin}}" }
expect: { status: [403, 401] }
---
name: negative-legacy-foreign-origin-any-status
description: Before 2025-11-25 no status is fixed.
era: legacy
transport: http
rule: legacy.origin-refused
requires: no 2025-11-25
each: foreign-origin
headers: { Origin: "{{item.origin}}" }
expect: { reply: refusal }
---
name: negative-legacy-version-header
era: legacy
transport: http
rule: legacy.version-header-invalid
requires: no 2025-03-26
request: { method: ping }
expect: { status: 400 }
steps:
  - { label: unsupported, headers: { MCP-Protocol-Version: "1999-01-01" } }
  - { label: not a version, headers: { MCP-Protocol-Version: latest } }
---
name: negative-legacy-no-session
era: legacy
transport: http
rule: legacy.session-missing-400
requires: session
request: { method: ping }
headers: { Mcp-Session-Id: null }
expect:
  - status: 400
  - { reply: result, because: a server may issue ids without requiring them }
---
name: negative-legacy-unknown-session
description: An id that was never issued is not addressed, so nothing here is an error.
era: legacy
transport: http
rule: legacy.session-ended-404
requires: session
request: { method: ping }
headers: { Mcp-Session-Id: 00000000-0000-4000-8000-000000000000 }
expect:
  - status: 404
  - { status: 400, severity: info, because: only 404 tells a client to start a new session }
  - { reply: refusal, severity: warning }
  - { reply: result, severity: warning }
