# Traefik in front of an MCP server: clients reach port 8080, the server listens on 9000.
# Try it with: traefik --entryPoints.web.address=127.0.0.1:8080 --providers.file.filename=traefik.yml
# Leave out the buffering and errors middlewares, and keep respondingTimeouts.writeTimeout at 0.
http:
  routers:
    mcp:
      rule: PathPrefix(`/`)
      service: mcp
  services:
    mcp:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:9000
