version: 1
name: recorded-2026-12-29T104800-12020-modern
era: modern
steps:
  - headers:
      host: 127.0.0.1:23417
      Content-Type: application/json
      Accept: application/json, text/event-stream
      MCP-Protocol-Version: 2026-07-28
      Mcp-Method: server/discover
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    request:
      jsonrpc: "2.0"
      id: 0
      method: server/discover
      params:
        _meta:
          io.modelcontextprotocol/protocolVersion: 2026-07-28
          io.modelcontextprotocol/clientCapabilities: {}
          io.modelcontextprotocol/clientInfo:
            name: plain
            version: 1.0.0
    responseStatus: 200
    responseHeaders:
      content-type: application/json
    responseBody:
      result:
        supportedVersions:
          - 2026-07-28
        capabilities:
          tools:
            listChanged: true
          prompts:
            listChanged: true
        resultType: complete
        ttlMs: 0
        cacheScope: private
        _meta:
          io.modelcontextprotocol/serverInfo:
            name: weather
            version: 1.0.0
      jsonrpc: "2.0"
      id: 0
    sentAt: 0
    endedAt: 11.4
  - headers:
      host: 127.0.0.1:23417
      Content-Type: application/json
      Accept: application/json, text/event-stream
      MCP-Protocol-Version: 2026-07-28
      Mcp-Method: tools/list
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    request:
      jsonrpc: "2.0"
      id: 1
      method: tools/list
      params:
        _meta:
          io.modelcontextprotocol/protocolVersion: 2026-07-28
          io.modelcontextprotocol/clientCapabilities: {}
          io.modelcontextprotocol/clientInfo:
            name: plain
            version: 1.0.0
    responseStatus: 200
    responseHeaders:
      content-type: application/json
    responseBody:
      result:
        tools:
          - name: forecast
            description: The weather in a city.
            inputSchema:
              type: object
              $schema: https://json-schema.org/draft/2020-12/schema
              properties:
                city:
                  type: string
              required:
                - city
            annotations:
              readOnlyHint: true
        resultType: complete
        ttlMs: 0
        cacheScope: private
        _meta:
          io.modelcontextprotocol/serverInfo:
            name: weather
            version: 1.0.0
      jsonrpc: "2.0"
      id: 1
    sentAt: 24.4
    endedAt: 33.6
  - headers:
      host: 127.0.0.1:23417
      Content-Type: application/json
      Accept: application/json, text/event-stream
      MCP-Protocol-Version: 2026-07-28
      Mcp-Method: tools/call
      Mcp-Name: forecast
      accept-language: "*"
      sec-fetch-mode: cors
      user-agent: node
      accept-encoding: gzip, deflate
    request:
      jsonrpc: "2.0"
      id: 2
      method: tools/call
      params:
        name: forecast
        arguments:
          city: Oslo
        _meta:
          io.modelcontextprotocol/protocolVersion: 2026-07-28
          io.modelcontextprotocol/clientCapabilities: {}
          io.modelcontextprotocol/clientInfo:
            name: plain
            version: 1.0.0
    responseStatus: 200
    responseHeaders:
      content-type: application/json
    responseBody:
      result:
        content:
          - type: text
            text: Rain in Oslo.
        resultType: complete
        _meta:
          io.modelcontextprotocol/serverInfo:
            name: weather
            version: 1.0.0
      jsonrpc: "2.0"
      id: 2
    sentAt: 36.7
    endedAt: 44.9
