name: negative-expired-token
era: both
transport: http
rule: auth.invalid-token-401
each: protected-request
identity: expiredToken
expect: { status: 401 }
---
name: negative-foreign-audience
era: both
transport: http
rule: auth.audience
each: protected-request
identity: foreignAudienceToken
expect: { status: 401 }
---
name: negative-insufficient-scope
era: both
transport: http
rule: auth.insufficient-scope-403
each: scoped-call
steps: [{ identity: narrowToken, connection: new }]
expect:
  - status: 403
  - { reply: refusal, severity: warning }
  - { reply: tool-error, severity: warning }
