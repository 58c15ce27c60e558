name: negative-round-other-caller
era: modern
each: input-round
rule: mrtr.state-principal
when: { hasState: true }
identity: secondIdentity
expect: [{ reply: refusal }, { reply: tool-error }, { reply: input-required }]
