name: golden-audience-case
era: both
transport: http
rule: auth.uri-case-tolerated
each: protected-request
identity: upperCaseAudienceToken
expect: { reply: result }
---
name: golden-broader-scope
era: both
transport: http
rule: auth.scope-hierarchy
each: scoped-call
steps: [{ identity: broaderToken, connection: new }]
expect: { reply: result }
