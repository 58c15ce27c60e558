version: 1
server: { name: com.example/weather, version: 1.0.0 }
publisher: { namespace: com.example, verifiedBy: DNS record }
provenance: { repository: "https://git.example.com/weather", revision: v1.0.0 }
endpoint: http://127.0.0.1:3001/mcp
authorization: { issuer: "https://login.example.com", resource: "http://127.0.0.1:3001/mcp" }
pins: pins.json
reviewer: platform team
expires: 2027-06-30
