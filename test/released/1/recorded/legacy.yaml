version: 1
name: recorded-2026-12-29T104800-12020-legacy-1
era: legacy
steps:
  - headers:
      host: 127.0.0.1:23417
      content-type: application/json
      accept: application/json, text/event-stream
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    request:
      method: initialize
      params:
        protocolVersion: 2025-11-25
        capabilities: {}
        clientInfo:
          name: legacy
          version: 1.0.0
      jsonrpc: "2.0"
      id: 0
    responseStatus: 200
    responseHeaders:
      cache-control: no-cache, no-transform
      content-type: text/event-stream
      x-accel-buffering: no
    responseEvents:
      - at: 6
        data:
          result:
            protocolVersion: 2025-11-25
            capabilities:
              tools:
                listChanged: true
              prompts:
                listChanged: true
            serverInfo:
              name: weather
              version: 1.0.0
          jsonrpc: "2.0"
          id: 0
        event: message
    sentAt: 0
    endedAt: 10.5
  - headers:
      host: 127.0.0.1:23417
      mcp-protocol-version: 2025-11-25
      content-type: application/json
      accept: application/json, text/event-stream
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    request:
      method: notifications/initialized
      jsonrpc: "2.0"
    responseStatus: 202
    responseHeaders: {}
    sentAt: 38.6
    endedAt: 42.6
  - httpMethod: GET
    headers:
      host: 127.0.0.1:23417
      mcp-protocol-version: 2025-11-25
      Accept: text/event-stream
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    responseStatus: 405
    responseHeaders:
      allow: POST
      content-type: application/json
    responseBody:
      jsonrpc: "2.0"
      error:
        code: -32000
        message: Method not allowed.
      id: null
    sentAt: 45.8
    endedAt: 54.6
  - headers:
      host: 127.0.0.1:23417
      mcp-protocol-version: 2025-11-25
      content-type: application/json
      accept: application/json, text/event-stream
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    request:
      method: tools/call
      params:
        name: forecast
        arguments:
          city: Lima
      jsonrpc: "2.0"
      id: 1
    responseStatus: 200
    responseHeaders:
      cache-control: no-cache, no-transform
      content-type: text/event-stream
      x-accel-buffering: no
    responseEvents:
      - at: 62.6
        data:
          result:
            content:
              - type: text
                text: Rain in Lima.
          jsonrpc: "2.0"
          id: 1
        event: message
    sentAt: 55.2
    endedAt: 65.8
