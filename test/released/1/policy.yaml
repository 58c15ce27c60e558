version: 1
evidence:
  maxAge: 24h
  signers: [{ name: ci, keyFile: signing.pub }]
health: { maxAge: 1h, samples: 4, maxErrorRate: 0.05, percentile: 95, maxLatency: 10s, maxResources: { cpu: 0.8 } }
rollback:
  attestation: attestation.json
  maxAge: 1h
  signers: [{ name: release-team, algorithm: ed25519, keyFile: signing.pub }]
require: [{ job: run, transport: http, count: 1 }]
waive:
  - { source: proxy, reason: Clients connect directly., expires: 2027-06-30 }
  - { source: sdk, reason: We ship no client. }
accept:
  differences: [{ path: "*futureHint", kind: dropped, reason: No caller reads it. }]
  findings: [{ rule: client.http-reissue, reason: The server gives its events no ids., expires: 2027-06-30 }]
  skipped: [{ name: negative-foreign-origin, reason: The edge checks Origin. }]
