# The faults of the TypeScript client that docs/clients.md describes.
version: 1
findings:
  - rule: client.cache-no-retries
    case: cache-after-retry
    subject: resources/read
  - rule: client.http-reissue
    case: sse-cut-short
  - rule: client.oauth-pkce-offered
    case: oauth-no-pkce
  - rule: policy.client-payload-kept
    case: payloads-legacy-values
