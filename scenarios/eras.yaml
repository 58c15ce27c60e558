# A step that refuses server/discover answers every modern request, so a client may skip discovery.
name: refused-header-mismatch
era: modern
request: { method: server/discover }
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32020
    message: Header mismatch
---
name: refused-missing-capability
era: modern
request: { method: server/discover }
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32021
    message: Missing required client capability
    data: { requiredCapabilities: { sampling: {} } }
---
name: refused-unknown-version
description: The server supports no version that the client can know.
era: modern
request: { method: server/discover }
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32022
    message: Unsupported protocol version
    data: { supported: ["2099-01-01"], requested: "2026-07-28" }
---
name: fallback-method-not-found
era: legacy
request: { method: server/discover }
responseStatus: 200
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32601
    message: Method not found
---
name: fallback-other-error
description: A legacy server that rejects the version header with a code of its own.
era: legacy
request: { method: server/discover }
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: null
  error:
    code: -32000
    message: "Bad Request: Unsupported protocol version"
---
name: fallback-invalid-params
era: legacy
request: { method: server/discover }
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32602
    message: Invalid request parameters
---
name: fallback-plain-json
description: A JSON body that is not JSON-RPC.
era: legacy
request: { method: server/discover }
responseStatus: 400
responseBody: { error: Bad Request, detail: No session }
---
name: fallback-html
era: legacy
request: { method: server/discover }
responseStatus: 400
responseHeaders: { Content-Type: text/html }
responseBody: <h1>Bad Request</h1>
---
name: fallback-empty
era: legacy
request: { method: server/discover }
responseStatus: 400
---
name: fallback-legacy-version
description: A modern error that offers a legacy version.
era: legacy
request: { method: server/discover }
responseStatus: 400
responseBody:
  jsonrpc: "2.0"
  id: 1
  error:
    code: -32022
    message: Unsupported protocol version
    data: { supported: ["2025-11-25"], requested: "2026-07-28" }
---
name: fallback-not-allowlisted
description: A legacy server away from the allowlisted path. Only the hardened profile demands a refusal.
era: legacy
endpoint: /mcp
request: { method: server/discover }
responseStatus: 400
