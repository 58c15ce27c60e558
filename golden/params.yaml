name: golden-param-name-any-case
era: modern
transport: http
each: mirrored-argument
rule: header.names-case-insensitive
when: { first: true }
label: name in another letter case
headers: { "MCP-PARAM-{{item.otherCaseName}}": "{{item.header}}" }
expect:
  - { reply: any, because: the call may still fail for what it asks }
  - { status: 403, because: a firewall may object to the value }
---
name: golden-param-half-marker
era: modern
transport: http
each: mirrored-argument
rule: header.sentinel-exact
when: { first: true, type: string }
label: form 1
expect:
  - { reply: any, because: the call may still fail for what it asks }
  - { status: 403, because: a firewall may object to the value }
steps:
  - set: { "{{item.path}}": "=?base64?c2FtcGxl" }
    headers: { "Mcp-Param-{{item.name}}": "=?base64?c2FtcGxl" }
  - set: { "{{item.path}}": "=?BASE64?c2FtcGxl?=" }
    headers: { "Mcp-Param-{{item.name}}": "=?BASE64?c2FtcGxl?=" }
---
name: golden-param-integer-form
era: modern
transport: http
each: mirrored-argument
rule: header.param-integer-numeric
when: { first: true, type: number }
label: with a decimal point
headers: { "Mcp-Param-{{item.name}}": "{{item.header}}.0" }
expect:
  - { reply: any, because: the call may still fail for what it asks }
  - { status: 403, because: a firewall may object to the value }
---
name: golden-param-absent
era: modern
transport: http
each: mirrored-argument
rule: header.param-absent-not-expected
expect:
  - { reply: any, because: the call may still fail for what it asks }
  - { status: 403, because: a firewall may object to the value }
steps:
  - { label: absent, omit: ["{{item.path}}"] }
  - { label: "null", set: { "{{item.path}}": null } }
