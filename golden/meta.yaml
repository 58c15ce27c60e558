name: golden-no-client-info
era: modern
rule: meta.client-info-optional
each: request
meta: { io.modelcontextprotocol/clientInfo: null }
expect: { reply: result }
---
name: golden-unknown-additions
era: modern
rule: capability.unknown-tolerated
each: request
meta:
  com.example/unknown: { nested: [1] }
  traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01
  tracestate: conform=1
  baggage: suite=mcp-conform
set:
  params._meta["io.modelcontextprotocol/clientCapabilities"].futureCapability: {}
  params._meta["io.modelcontextprotocol/clientCapabilities"].extensions["com.example/unknown"]: {}
expect: { reply: result }
