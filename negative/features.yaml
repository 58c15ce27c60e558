name: negative-unknown-tool
era: both
rule: tools.unknown-tool
requires: [tools, calls]
request: { method: tools/call, params: { name: mcp-conform-no-such-tool, arguments: {} } }
expect: { error: any }
---
name: negative-call-without-name
era: both
rule: tools.malformed-call
requires: [tools, calls]
request: { method: tools/call, params: { arguments: {} } }
expect: [{ error: any }, { status: 400 }]
---
name: negative-call-malformed-arguments
era: both
rule: tools.malformed-call
each: read-only-call
request: { method: tools/call, params: { name: "{{item.params.name}}", arguments: not an object } }
expect: [{ error: any }, { status: 400 }]
---
name: negative-unknown-prompt
era: both
rule: prompts.unknown-name
requires: prompts
request: { method: prompts/get, params: { name: mcp-conform-no-such-prompt } }
expect: { error: -32602 }
---
name: negative-completion-unsupported
era: both
rule: completion.unsupported
requires: no completions
request:
  method: completion/complete
  params: { ref: { type: ref/prompt, name: mcp-conform-no-such-prompt }, argument: { name: topic, value: "" } }
expect: { error: -32601 }
---
name: negative-completion-invalid
era: both
rule: completion.invalid-params
requires: completions
request:
  method: completion/complete
  params: { ref: { type: ref/prompt, name: mcp-conform-no-such-prompt }, argument: { name: topic, value: "" } }
expect: { error: -32602 }
steps:
  - { label: an unknown prompt }
  - { label: no argument, omit: [params.argument] }
---
name: negative-invalid-cursor
era: both
rule: page.invalid-cursor
each: paged-list
request: { method: "{{item.method}}", params: { cursor: "mcp-conform-%not a cursor%" } }
expect: { error: -32602 }
