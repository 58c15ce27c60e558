name: negative-missing-meta
era: modern
rule: meta.missing-meta
each: request
omit: [params._meta]
expect: { status: 400, error: [-32602, -32020] }
---
name: negative-missing-version
era: modern
rule: meta.missing-version
each: request
meta: { io.modelcontextprotocol/protocolVersion: null }
expect: { status: 400, error: [-32602, -32020] }
---
name: negative-missing-capabilities
era: modern
rule: meta.missing-capabilities
each: request
meta: { io.modelcontextprotocol/clientCapabilities: null }
expect: { status: 400, error: -32602 }
---
name: negative-bare-meta-keys
description: A key without its namespace does not count.
era: modern
request: { method: server/discover }
steps:
  - label: protocolVersion
    rule: meta.missing-version
    meta: { io.modelcontextprotocol/protocolVersion: null, protocolVersion: "2026-07-28" }
    expect: { status: 400, error: [-32602, -32020] }
  - label: clientCapabilities
    rule: meta.missing-capabilities
    meta: { io.modelcontextprotocol/clientCapabilities: null, clientCapabilities: {} }
    expect: { status: 400, error: -32602 }
---
name: negative-meta-types
era: modern
rule: policy.meta-types
request: { method: server/discover }
expect: { error: any }
steps:
  - { label: a numeric version, meta: { io.modelcontextprotocol/protocolVersion: 20260728 } }
  - { label: capabilities as a list, meta: { io.modelcontextprotocol/clientCapabilities: [] } }
  - { label: capabilities as text, meta: { io.modelcontextprotocol/clientCapabilities: all } }
---
name: negative-unsupported-version
era: modern
rule: version.unsupported-error
each: request
meta: { io.modelcontextprotocol/protocolVersion: "1999-01-01" }
expect: { status: 400, error: -32022 }
---
name: negative-version-near-miss
era: modern
rule: version.unsupported-error
request: { method: server/discover }
expect: { status: 400, error: -32022 }
steps:
  - { label: a day later, meta: { io.modelcontextprotocol/protocolVersion: "2026-07-29" } }
  - { label: far in the future, meta: { io.modelcontextprotocol/protocolVersion: "2999-01-01" } }
  - { label: with a suffix, meta: { io.modelcontextprotocol/protocolVersion: 2026-07-28-beta } }
  - { label: a prefix, meta: { io.modelcontextprotocol/protocolVersion: 2026-07 } }
---
name: negative-legacy-version-in-meta
era: modern
rule: version.unsupported-error
requires: modern-only
request: { method: server/discover }
meta: { io.modelcontextprotocol/protocolVersion: "2025-11-25" }
expect: { status: 400, error: -32022 }
---
name: negative-invalid-log-level
era: modern
rule: log.invalid-level
requires: logging
request: { method: server/discover }
meta: { io.modelcontextprotocol/logLevel: loud }
expect: { error: -32602 }
---
name: negative-listen-meta
description: A stream is often served by code of its own, ahead of the usual checks.
era: modern
request: { method: subscriptions/listen, params: { notifications: { toolsListChanged: false } } }
steps:
  - label: no clientCapabilities
    rule: meta.missing-capabilities
    meta: { io.modelcontextprotocol/clientCapabilities: null }
    expect: { status: 400, error: -32602 }
  - label: an unsupported version
    rule: version.unsupported-error
    meta: { io.modelcontextprotocol/protocolVersion: "1999-01-01" }
    expect: { status: 400, error: -32022 }
