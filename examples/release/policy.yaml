version: 1
rollback:
  signers:
    - { name: release-team, algorithm: ed25519, keyFile: release.pub }
accept:
  findings:
    - { rule: client.cache-no-retries, reason: The product reads no resource that asks for input. }
    - { rule: client.http-reissue, reason: The server gives its events no ids. }
