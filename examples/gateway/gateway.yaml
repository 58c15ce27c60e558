version: 1
auth:
  issuer: https://login.example.com
  audience: http://127.0.0.1:3000/mcp
  keys: keys.json
sealKey: ${GATEWAY_SEAL_KEY}
backends:
  weather:
    server: weather.server.json
    admission: weather.admission.yaml
policy:
  version: example-1
  roles:
    admin:
      - tools: ["*"]
        prompts: ["*"]
        resources: ["*"]
    reader:
      - tools: [weather.list_cities, weather.get_alerts]
        resources: ["weather+weather://stations/*"]
      - tools: [weather.get_weather]
        prompts: [weather.packing_list]
        arguments:
          city: { enum: [Lima, Oslo] }
limits:
  - { tools: [weather.add_note], calls: 10, perMs: 60000 }
