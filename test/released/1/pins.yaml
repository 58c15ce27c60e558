# Written by mcp-conform --update-pins. The digests decide; the descriptors show what changed.
version: 1
tools:
  - name: forecast
    digest: sha256:587dc1b879cd2f85fcb14d8eb25c758b34d92c08564abdc65573b845d2bfa2c3
    descriptor:
      annotations:
        readOnlyHint: true
      description: The weather in a city.
      inputSchema:
        $schema: https://json-schema.org/draft/2020-12/schema
        properties:
          city:
            type: string
        required:
          - city
        type: object
      name: forecast
