name: golden-round-abandoned
era: modern
each: input-round
rule: mrtr.abandon-tolerated
omit: [params.inputResponses, params.requestState]
expect: { reply: result }
---
name: golden-round-extra-answer
era: modern
each: input-round
rule: mrtr.extra-responses-ignored
set:
  params.inputResponses["mcp-conform-unasked"]: { action: decline }
expect: { reply: result }
---
name: golden-round-missing-answer
era: modern
each: input-round
rule: mrtr.missing-response-reasked
when: { hasRequests: true }
set: { params.inputResponses: {} }
expect: { reply: success }
---
name: golden-round-refused
era: modern
each: input-round
rule: elicit.refusal-handled
expect: { reply: any }
steps:
  - set: { "{{item.elicitation}}": { action: decline } }
  - set: { "{{item.elicitation}}": { action: cancel } }
---
name: golden-round-any-connection
era: modern
each: input-round
rule: stateless.any-connection
when: { hasState: true }
steps: [{ connection: new }]
expect: { reply: result }
