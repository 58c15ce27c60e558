# The settings of "mcp-conform run". Flags override them, and ${NAME} reads the environment.
# The server is modern and lists tools: 1, prompts: 1, resources: 0, resourceTemplates: 0.
version: 1

target: "http://127.0.0.1:36331/mcp"

# These tools are marked read-only, so they will be called: "forecast".
# To call no tool at all:
# calls: none

# hardened adds house rules to the specification.
# profile: hardened

# Reports to write beside the evidence, and where.
# format: [html, junit]
# out: reports/mcp

# Known findings, which do not fail the job. Create the file with --update-baseline.
# baseline: mcp-conform.baseline.yaml

# Fail when a tool is added, removed or changed. Create the file with --update-pins.
# pins: mcp-conform.pins.yaml
