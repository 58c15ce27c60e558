version: 1
auth:
  issuer: https://login.example.com
  audience: http://127.0.0.1:3000/mcp
  keys: keys.json
  rolesClaim: groups
sealKey: ${GATEWAY_SEAL_KEY}
backends:
  weather:
    server: server.json
    admission: admission.yaml
    credential:
      token: ${BACKEND_TOKEN}
      issuer: https://login.example.com
      resource: http://127.0.0.1:3001/mcp
policy:
  version: "1"
  roles:
    reader:
      - tools: ["weather.*"]
        except: [weather.delete_*]
        arguments:
          city: { enum: [Lima, Oslo] }
      - prompts: [weather.greet]
        resources: ["weather+*"]
limits: [{ tools: [weather.forecast], calls: 10, perMs: 60000 }]
legacyAllowlist: []
allowedHosts: [gateway.example.com]
timeoutMs: 30000
roundLifetimeMs: 60000
