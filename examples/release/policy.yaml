version: 1
rollback:
  signers:
    - { name: release-team, algorithm: ed25519, keyFile: release.pub }
accept:
  findings:
    - { rule: client.cache-no-retries, reason: The product reads no resource that asks for input. }
    - { rule: client.http-reissue, reason: The server gives its events no ids. }
    - { rule: client.oauth-pkce-offered, reason: Our only issuer offers PKCE. }
    - { rule: policy.client-payload-kept, reason: No result has a member named __proto__. }
